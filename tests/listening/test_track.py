import pytest
from hypothesis import given
from hypothesis import strategies as st

from glimpsekit.listening.settings import TrackSettings
from glimpsekit.listening.track import Track


def run(answers, **rules):
    track = Track(TrackSettings(**rules), max_snr_db=6, snr_db=0)
    for share in answers:
        if not track.end:
            track = track.after(share)
    return track


def test_a_worked_track_takes_the_new_step_at_the_reversal():
    track = run([1, 1, 0, 1, 1, 0, 0, 1], steps_db=(4, 2), trials=8)
    assert track.presented_db == (0, -4, -8, -6, -8, -10, -8, -6)
    assert track.reversals == (2, 3, 5, 7)
    assert (track.end, track.srt_db) == ("trials", pytest.approx((-8 - 10 - 8 - 6 - 8) / 5))


def test_two_down_needs_two_right_in_a_row():
    track = run([1, 1, 1, 0, 1, 1], down=2, steps_db=(2,))
    assert (*track.presented_db, track.snr_db) == (0, 0, -2, -2, 0, 0, -2)


def test_half_right_holds_the_level():
    assert run([0.5, 0.5]).snr_db == 0


@pytest.mark.parametrize(
    ("answers", "rules", "end"),
    [
        ([0] * 24, {}, "upper limit"),
        ([1] * 24, {}, "lower limit"),
        ([1] * 5, {"trials": 5}, "too few reversals"),
        ([1, 0] * 12, {"reversals": 6}, "reversals"),
    ],
)
def test_a_track_says_why_it_stopped(answers, rules, end):
    track = run(answers, **rules)
    assert track.end == end
    assert (track.srt_db is None) == (end != "reversals")


@given(st.lists(st.sampled_from([0, 0.5, 1]), min_size=24, max_size=24))
def test_any_track_ends_and_keeps_within_its_limits(answers):
    track = run(answers, steps_db=(10,))
    assert track.end
    assert all(-30 <= snr_db <= 6 for snr_db in track.presented_db)
