import functools
import math

import numpy as np
import pytest
from plain_hearing import tone
from scipy import signal, stats

import glimpsekit as gk

MAKERS = [
    gk.speech_shaped_noise,
    functools.partial(gk.babble, talkers=3),
    functools.partial(gk.modulated_noise, talkers=3),
]


@pytest.fixture(scope="module")
def sentences():
    return [utterance.sound for utterance in gk.corpus.read(gk.corpus.shipped("sentences"))]


def third_octaves_db(samples):
    hz, power = signal.welch(samples, 16000, nperseg=4096, noverlap=3072)
    bands, _ = np.histogram(hz, 112 * 2 ** (np.arange(19) / 3), weights=power)
    return 10 * np.log10(bands / bands.sum())


def test_shaped_noise_is_steady_gaussian_with_the_speechs_spectrum(sentences):
    x = gk.speech_shaped_noise(sentences, duration_s=40).samples
    speech = np.concatenate([s.samples / s.samples.std() for s in sentences])
    error_db = np.abs(third_octaves_db(x) - third_octaves_db(speech))
    # The lowest bands are hardly wider than the 64 ms analysis resolves.
    assert error_db[:2].max() < 1.5 and error_db[2:].max() < 0.3
    assert abs(stats.kurtosis(x)) < 0.03
    # No ripple at the period of the synthesis windows, and no gap between blocks.
    folded = np.diff(x)[: 300 * 2048].reshape(300, 16, 128)
    assert np.ptp(10 * np.log10((folded**2).mean(axis=(0, 2)))) < 0.4
    assert np.ptp(10 * np.log10((folded**2).mean(axis=(1, 2)))) < 3


def test_the_streams_of_a_babble_have_equal_levels():
    tones = [gk.Sound(tone(hz, 200, 2000, a), 2000) for hz, a in ((100, 1), (300, 0.1), (700, 5))]
    spectrum = np.abs(np.fft.rfft(gk.babble(tones, talkers=3, duration_s=1).samples))
    assert spectrum[[300, 700]] == pytest.approx(spectrum[100], rel=0.01)


def test_sounds_are_joined_without_a_click():
    steady = gk.Sound(np.ones(1000), 16000)
    assert np.abs(np.diff(gk.babble(steady, talkers=1, duration_s=1).samples)).max() < 0.04


@pytest.mark.parametrize("make", [gk.babble, gk.modulated_noise])
def test_more_talkers_fill_the_gaps(sentences, make):
    maskers = [make(sentences, talkers=n, duration_s=20) for n in (1, 4, 32)]
    one, four, many = (stats.kurtosis(masker.samples) for masker in maskers)
    assert one > 2 * four > 2 * many > -0.2


def test_modulation_is_the_babbles_rectified_and_smoothed_envelope(sentences):
    random = np.random.default_rng(3)  # long enough to cross a block's edge
    carrier = gk.speech_shaped_noise(sentences, duration_s=17, rng=random).samples
    voices = gk.babble(sentences, talkers=2, duration_s=17, rng=random).samples
    expected = (carrier * np.convolve(np.abs(voices), np.ones(115), "same"))[99:-99]
    found = gk.modulated_noise(sentences, talkers=2, duration_s=17, rng=3).samples[99:-99]
    np.testing.assert_allclose(found / found.std(), expected / expected.std(), atol=1e-3)


def test_infinitely_many_talkers_are_the_plain_noise(speech):
    endless = gk.modulated_noise(speech, talkers=math.inf, duration_s=1)
    assert np.array_equal(endless.samples, gk.speech_shaped_noise(speech, duration_s=1).samples)


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize(("duration_s", "rate"), [(0.001, None), (0.5, 8000), (3, 44_100)])
def test_length_rate_level_and_seed(speech, make, duration_s, rate):
    before = speech.samples.copy()
    sounds = [speech, speech.resampled(22_050)]
    one, again, other = (
        make(sounds, duration_s=duration_s, rate_hz=rate, rng=n) for n in (1, 1, 2)
    )
    assert (one.rate_hz, one.length) == (rate or 16000, round(duration_s * one.rate_hz))
    assert gk.rms_db(one) == pytest.approx(gk.rms_db(speech.resampled(one.rate_hz)), abs=0.01)
    assert np.array_equal(one.samples, again.samples)
    assert not np.array_equal(one.samples, other.samples)
    assert np.array_equal(speech.samples, before)


@pytest.mark.parametrize("make", MAKERS)
def test_bad_speech_and_sizes_are_refused(speech, make):
    for sounds, duration_s, cause in (
        ([], 1, "no speech"),
        ([gk.Sound(np.zeros(99), 16000)], 1, "sound 1 is silent"),
        ([gk.Sound(np.ones((2, 99)), 16000)], 1, "2 audio channels"),
        (iter([speech]), 1, "a list of them"),
        (speech, 0, "duration_s is 0"),
        (speech, 1e6, r"limit is 10\^9"),
    ):
        with pytest.raises(gk.InputError, match=cause):
            make(sounds, duration_s=duration_s)
    with pytest.raises(gk.InputError, match="talkers is 0"):
        gk.babble(speech, talkers=0, duration_s=1)
