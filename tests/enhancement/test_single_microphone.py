import numpy as np
import pystoi
import pytest

import glimpsekit as gk
from glimpsekit.enhancement.single import enhance_single


def estoi(clean, degraded):
    return pystoi.stoi(clean.samples, degraded.samples, clean.rate_hz, extended=True)


def test_real_speech_of_unheard_talkers_gains_intelligibility(data):
    noise = gk.load(data / "confusions" / "maskers" / "SSN.flac")
    rises = []
    for utterance in gk.corpus.read([data / "grid" / "s11", data / "lombard_grid" / "s39"])[::4]:
        scene = gk.mix(utterance.sound, noise, snr_db=-5)
        before = estoi(scene.target, scene.mixture)
        rises.append(estoi(scene.target, enhance_single(scene.mixture)) - before)
    assert np.mean(rises) > 0.07


@pytest.mark.parametrize("rate_hz", [8000, 16000, 44100])
def test_the_output_is_aligned_and_nearer_to_the_speech(speech, noise, rate_hz):
    scene = gk.mix(speech.resampled(rate_hz), noise, snr_db=0)
    error = enhance_single(scene.mixture).samples - scene.target.samples
    assert gk.rms_db(gk.Sound(error, rate_hz)) < gk.rms_db(scene.masker) - 4


def test_clean_speech_is_left_alone(speech):
    enhanced = enhance_single(speech)
    assert estoi(speech, enhanced) > 0.97
    assert gk.rms_db(enhanced) == pytest.approx(gk.rms_db(speech), abs=0.3)


def test_the_floor_limits_how_far_noise_falls(noise):
    fall_db = gk.rms_db(enhance_single(noise, floor_db=-10)) - gk.rms_db(noise)
    assert fall_db == pytest.approx(-10, abs=0.3)
    np.testing.assert_allclose(enhance_single(noise, floor_db=0).samples, noise.samples, atol=1e-5)
    with pytest.raises(gk.InputError, match="floor_db is 6"):
        enhance_single(noise, floor_db=6)
