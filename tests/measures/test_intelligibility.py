import numpy as np
import pystoi
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glimpsekit as gk
from glimpsekit.audio.spectrum import padded
from glimpsekit.measures import envelopes, estimate_delay_s


def assert_equals_pystoi(clean, degraded):
    for extended in (False, True):
        x, y = clean.samples.astype(float), degraded.samples.astype(float)
        expected = pystoi.stoi(x, y, clean.rate_hz, extended)
        assert gk.stoi(clean, degraded, extended=extended) == pytest.approx(expected, abs=1e-5)


def delayed(sound, samples):
    return gk.Sound(padded(sound.samples, -samples, sound.length), sound.rate_hz)


@pytest.mark.parametrize("rate", [8000, 10_000, 16_000, 19_980, 22_050, 44_100, 192_000])
def test_both_equal_pystoi_at_any_rate(speech, noise, rate):
    scene = gk.mix(speech.cut(0, 1.5).resampled(rate), noise, snr_db=-3)
    assert_equals_pystoi(scene.target, scene.mixture)


def test_both_equal_pystoi_on_real_and_on_processed_speech(data):
    babble = gk.load(data / "noise" / "canteen_babble.flac")
    for folder, snr_db in (("grid/s1", -10), ("arctic/bdl", 5)):
        scene = gk.mix(gk.corpus.read(data / folder)[0].recording, babble, snr_db=snr_db)
        assert_equals_pystoi(scene.target, scene.mixture)
        squashed = gk.Sound(np.tanh(20 * scene.mixture.samples), scene.mixture.rate_hz)
        assert_equals_pystoi(scene.target, squashed)


def test_long_speech_with_pauses_is_the_same_when_it_is_not_held(speech, noise, monkeypatch):
    talk = gk.Sound(np.tile(np.pad(speech.samples, 5000), 14), 16000)
    scene = gk.mix(talk, noise, snr_db=0)
    expected = pystoi.stoi(talk.samples.astype(float), scene.mixture.samples.astype(float), 16000)
    monkeypatch.setattr(envelopes, "_HELD_SAMPLES", 0)
    assert gk.measure(scene, names="stoi")["stoi"] == pytest.approx(expected, abs=1e-5)
    assert gk.stoi(talk, scene.mixture) == pytest.approx(expected, abs=1e-5)


@given(st.sampled_from([8000, 10_000, 44_100]), st.integers(0, 8000), st.integers(0, 2000))
def test_a_slice_at_10_khz_equals_that_part_of_the_whole(speech, rate, start, length):
    sound, span = gk.Sound(speech.samples, rate), slice(start, start + length)
    np.testing.assert_array_equal(
        envelopes.Resampled(sound)[span], envelopes.at_10_khz(sound)[span]
    )


@pytest.mark.parametrize("extended", [False, True])
def test_perfect_silent_and_rescaled_signals(speech, noise, extended):
    mixture = gk.mix(speech, noise, snr_db=0).mixture
    clean = gk.Sound(np.tile(speech.samples * 1e-5, (4, 1)), 16000)
    rows = [speech.samples, speech.samples * 0, mixture.samples * 1e-6, mixture.samples * 1e6]
    middle = gk.stoi(speech, mixture, extended=extended)
    found = gk.stoi(clean, gk.Sound(np.stack(rows), 16000), extended=extended)
    assert found == pytest.approx([1, 0, middle, middle], abs=1e-6)


def test_digital_silence_gives_the_same_value_every_time(speech):
    gated = gk.Sound(speech.samples * (np.arange(speech.length) // 12000 % 2), 16000)
    (value,) = {gk.stoi(speech, gated, extended=True) for _ in range(3)}
    assert 0 < value < 0.8


def test_too_little_speech_is_undefined(speech):
    token = speech.cut(0.3, 0.6)
    for short in (token, speech.cut(0.3, 0.301), gk.Sound(np.pad(token.samples, 9000), 16000)):
        with pytest.raises(gk.UndefinedError, match=r"STOI needs 0\.4 s"):
            gk.stoi(short, short)
    with pytest.raises(gk.UndefinedError, match="silent"):
        gk.stoi(gk.Sound(speech.samples * 0, 16000), speech)
    with pytest.raises(gk.InputError, match="one length"):
        gk.stoi(speech, speech.cut(0, 1))


def test_a_delay_is_taken_out_and_reported(speech, caplog):
    late = delayed(speech, 160)
    assert gk.stoi(speech, late, align=False) < 0.92 and not caplog.text
    assert gk.stoi(speech, late) > 0.9999
    assert "delay of 10.0 ms" in caplog.text


@given(st.integers(20, 7000), st.sampled_from([-1, 1]), st.sampled_from([-1, 1]))
def test_a_delay_is_found_in_noise_either_way_and_at_either_polarity(speech, noise, n, way, sign):
    mixture = gk.mix(speech, noise, snr_db=0).mixture
    late = delayed(gk.Sound(sign * mixture.samples, 16000), way * n)
    assert estimate_delay_s(speech, late) == pytest.approx(way * n / 16000, abs=1e-4)


@given(st.floats(-40, 20), st.integers(1, 11), st.integers(0, 99))
def test_another_voice_or_a_noise_never_invents_a_delay(speech, noise, snr_db, other, seed):
    voice = gk.corpus.read(gk.corpus.shipped("sentences"))[other].sound
    for masker in (voice, noise):
        scene = gk.mix(speech, masker, snr_db=snr_db, rng=seed)
        assert estimate_delay_s(speech, scene.mixture) == 0
