import numpy as np
import plain_hearing
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_hearing import tone

import glimpsekit as gk


def test_p56_at_its_check_values():
    steady = tone(1000, 10, 16000, 0.1)
    gated = steady * (np.arange(160_000) // 16000 % 2 == 0)
    levels = gk.active_level_db(gk.Sound(np.stack([steady, gated]), 16000))
    assert levels[0] == pytest.approx(-23.00, abs=0.01)
    assert levels[1] == pytest.approx(-24.08, abs=0.05)


@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_p56_equals_the_plain_definition(speech, rate):
    x = np.pad(speech.resampled(rate).samples, rate)
    sound = gk.Sound(np.concatenate([x, x / 3]) / np.abs(x).max(), rate)
    expected = plain_hearing.active_level_db(sound.samples, rate)
    assert gk.active_level_db(sound) == pytest.approx(expected, abs=0.001)


@given(st.floats(-120, 90))
def test_levels_follow_gain(speech, gain_db):
    for level in (gk.rms_db, gk.active_level_db):
        assert level(speech.gained(gain_db)) - level(speech) == pytest.approx(gain_db, abs=1e-3)


def test_pauses_lower_the_rms_but_not_the_active_level(speech):
    short, long = (gk.Sound(np.pad(speech.samples, 16000 * s), 16000) for s in (1, 60))
    assert gk.rms_db(long) < gk.rms_db(short) - 10
    assert gk.active_level_db(long) == pytest.approx(gk.active_level_db(short), abs=0.001)


def test_rms_is_summed_in_float64():
    sound = gk.Sound(np.full(2**22, 0.1, np.float32), 16000)
    assert gk.rms_db(sound) == pytest.approx(-20, abs=1e-6)
    assert gk.rms_db(sound.gained(-400).gained(-100)) == pytest.approx(-520, abs=1e-5)


def test_silence_and_a_click_have_no_active_level():
    silence = gk.Sound(np.zeros(8000), 8000)
    assert gk.rms_db(silence) == -np.inf
    for call in (gk.active_level_db, gk.trim_silence):
        with pytest.raises(gk.UndefinedError, match="silent"):
            call(silence)
    with pytest.raises(gk.UndefinedError, match="too brief"):
        gk.active_level_db(gk.Sound(np.ones(3), 8000))


def test_trimming_cuts_the_ends_and_keeps_inner_pauses_and_every_audio_channel():
    x = np.random.default_rng(0).normal(0, 1e-4, (2, 8000))
    x[0, 1600:2400] = x[1, 4000:4800] = 0.5
    trimmed = gk.trim_silence(gk.Sound(x, 8000))
    np.testing.assert_array_equal(trimmed.samples, x[:, 1600:4800])
    assert gk.trim_silence(gk.Sound(x, 8000), below_db=90).length == 8000
