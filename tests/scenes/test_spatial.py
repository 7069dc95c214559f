import numpy as np
import pytest
from scipy import signal

from glimpsekit.audio import Sound, rms_db
from glimpsekit.errors import InputError
from glimpsekit.scenes import spatialize
from glimpsekit.scenes.hrtf import kemar


def white(length, rate_hz=16_000, seed=0, scale=0.1):
    return Sound(np.random.default_rng(seed).normal(scale=scale, size=length), rate_hz)


def target_at(azimuth_deg):
    return spatialize(white(8000), white(8000, seed=1), target_deg=azimuth_deg, snr_db=0).target


@pytest.mark.parametrize(("azimuth_deg", "near"), [(90, 0), (-90, 1), (270, 1)])
def test_the_near_ear_is_louder_and_earlier(azimuth_deg, near):
    target = target_at(azimuth_deg)
    levels, ears = rms_db(target), target.samples
    assert levels[near] > levels[1 - near] + 5
    lag = signal.correlate(ears[1 - near], ears[near]).argmax() - (target.length - 1)
    assert 0.0006 < lag / 16_000 < 0.0008


def test_front_and_behind_are_symmetric_but_differ():
    front, behind = target_at(0).samples, target_at(180).samples
    np.testing.assert_allclose(front[0], front[1], atol=1e-6)
    np.testing.assert_allclose(behind[0], behind[1], atol=1e-6)
    assert np.std(front - behind) > 0.3 * np.std(front)


def test_the_snr_holds_where_it_is_asked_for():
    def scene(**options):
        return spatialize(white(9000), white(20_000, seed=1, scale=3), snr_db=-6, **options)

    assert scene().snr_db == pytest.approx(-6, abs=0.3)  # one place, so one filter for both
    assert scene(target_deg=-90, snr_at="ears").snr_db == pytest.approx(-6)
    better = scene(target_deg=-90, snr_at="better_ear")
    left, right = (ear.snr_db for ear in better.split())
    assert right == pytest.approx(-6)
    assert better.recipe["left_snr_db"] == pytest.approx(left)
    assert f"{left:+.1f} and -6.0 dB" in better.notes[-1]


def test_several_maskers_sum_at_equal_source_levels():
    speech, noises = white(8000), [white(8000, seed=1), white(8000, seed=2, scale=5)]
    scene = spatialize(speech, noises, masker_deg=[60, -30], snr_db=3)
    units = [noise.gained(-rms_db(noise)) for noise in noises]
    total = Sound(units[0].samples + units[1].samples, 16_000)
    heard = kemar().place(units[0], 60).samples + kemar().place(units[1], -30).samples
    gain = 10 ** ((rms_db(speech) - 3 - rms_db(total)) / 20)
    np.testing.assert_allclose(scene.masker.samples, heard * gain, atol=1e-6)


def test_one_noise_in_two_places_plays_different_stretches():
    masker = spatialize(white(8000), white(8000, seed=1), masker_deg=[90, -90], snr_db=0).masker
    near, far = kemar().place(Sound(np.eye(1, 400, 100), 16_000), 90).samples
    independent = 2 * (near @ far) / (near @ near + far @ far)  # the same stretch would give 1
    assert np.corrcoef(masker.samples)[0, 1] == pytest.approx(independent, abs=0.05)


def test_an_unmeasured_azimuth_is_noted():
    assert (
        "that at 30 was used" in spatialize(white(99), white(99), target_deg=31, snr_db=0).notes[0]
    )


@pytest.mark.parametrize(
    ("noise", "options"),
    [([white(99)] * 2, {}), (white(99), {"masker_deg": []}), (white(99), {"target_deg": np.nan})],
)
def test_bad_layouts_are_refused(noise, options):
    with pytest.raises(InputError):
        spatialize(white(99), noise, snr_db=0, **options)
