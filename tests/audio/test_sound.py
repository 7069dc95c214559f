import base64
import io
import pickle

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from plain_hearing import tone
from scipy.fft import next_fast_len

import glimpsekit as gk
from glimpsekit.audio.spectrum import energy_spectrum, fast_length, padded


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros(100, np.int16), 16000, "int16, whose scale is unknown"),
        (np.zeros((1000, 2)), 16000, r"\(time, audio channels\)"),
        (np.zeros((1000, 1)), 16000, r"samples\.T"),
        (np.zeros((2, 2, 100)), 16000, "1-D or"),
        (np.zeros(100, complex), 16000, "real floats"),
        ("speech.wav", 16000, "real floats"),
        (np.zeros(0), 16000, "no samples"),
        ([0.0, np.nan], 16000, "NaN or infinite"),
        ([0.0, -np.inf], 16000, "NaN or infinite"),
        ([0.0, 1e20], 16000, "full scale is 1"),
        (np.zeros((65, 100)), 16000, "65 audio channels"),
        (np.broadcast_to(0.0, 10**9 + 1), 16000, r"limit is 10\^9"),
        (np.zeros(100), 0, "rate_hz is 0"),
        (np.zeros(100), 192_001, "rate_hz is 192001"),
        (np.zeros(100), 16000.5, "whole number"),
        (np.zeros(100), None, "rate_hz is None"),
    ],
)
def test_bad_samples_and_rates_are_refused_by_name(samples, rate, cause):
    with pytest.raises(gk.InputError, match=cause):
        gk.Sound(samples, rate)


@pytest.mark.parametrize(
    "call",
    [
        gk.ratemap,
        gk.rms_db,
        gk.active_level_db,
        gk.trim_silence,
        gk.glimpses,
        gk.sii,
        gk.measure,
        gk.measures.hegp,
        gk.measures.glimpse_shapes,
        lambda x: gk.stoi(x, x),
        lambda x: gk.Scene(x, x),
        lambda x: gk.mix(x, x, snr_db=0),
        lambda x: gk.resynthesize(x, x),
        lambda x: gk.measures.estimate_delay_s(x, x),
        lambda x: gk.babble(x, talkers=2, duration_s=1),
        lambda x: gk.speech_shaped_noise([x], duration_s=1),
    ],
)
@pytest.mark.parametrize("value", [np.ones(1000), "speech.wav"], ids=["array", "path"])
def test_an_array_or_a_path_in_place_of_a_value_is_named(call, value):
    with pytest.raises(gk.InputError, match=f"of type {type(value).__name__}; give"):
        call(value)


def test_any_memory_layout_gives_the_same_ratemap(speech):
    x = speech.samples[:4000]
    read_only = np.frombuffer(x.tobytes(), np.float32)
    for form in (read_only, np.repeat(x, 2)[::2], x.astype(">f4"), x[None], x.tolist()):
        found = gk.ratemap(gk.Sound(form, np.float64(16000)))
        np.testing.assert_array_equal(found.db, gk.ratemap(gk.Sound(x, 16000)).db)


def test_audio_channels_are_picked_and_never_downmixed():
    sound = gk.Sound(np.arange(20.0).reshape(2, 10), 8000)
    assert sound.audio_channel(1).samples.tolist() == list(range(10, 20))
    assert repr(sound) == "Sound(0.00 s, 8000 Hz, 2 audio channels)"
    with pytest.raises(gk.InputError, match="2 audio channels where one is needed"):
        sound.mono()
    with pytest.raises(gk.InputError, match="from 0 to 1"):
        sound.audio_channel(2)


def test_cut_and_gain():
    sound = gk.Sound(np.arange(100.0), 100)
    assert sound.cut(0.1, 0.13).gained(20).samples.tolist() == [100, 110, 120]
    assert sound.cut(0.5, 7).length == 50
    with pytest.raises(gk.InputError, match="no sample lies from 1 to 2 s"):
        sound.cut(1, 2)


@pytest.mark.parametrize("rate", [8000, 19_980, 44_100, 192_000])
def test_resampling_keeps_level_and_timing(rate):
    both = np.stack([tone(440, 0.5, 16000), tone(3000, 0.5, 16000)])
    found = gk.Sound(both, 16000).resampled(rate).samples
    expected = np.stack([tone(440, 0.5, rate), tone(3000, 0.5, rate)])
    assert np.abs(found - expected)[:, rate // 10 : -rate // 10].max() < 1e-3


def test_a_loud_sound_plays_in_a_notebook_without_clipping():
    sound = pickle.loads(pickle.dumps(gk.Sound(tone(100, 0.1, 8000, 3), 8000)))
    data = sound._repr_html_().split("base64,")[1].split('"')[0]
    played, _ = soundfile.read(io.BytesIO(base64.b64decode(data)))
    np.testing.assert_allclose(played, sound.samples / 3, atol=1e-4)


@given(st.integers(-30, 30), st.integers(0, 40))
def test_padded_is_a_slice_of_an_endless_silence(start, length):
    x = np.arange(1.0, 11)
    np.testing.assert_array_equal(padded(x, start, length), np.pad(x, 99)[99 + start :][:length])


@given(st.integers(1, 10**6))
def test_fast_lengths_are_even_smooth_and_close(least):
    found = fast_length(least)
    assert found % 2 == 0 and found == next_fast_len(found, real=True)
    assert least <= found <= 1.15 * least + 2


@pytest.mark.parametrize("length", [1, 700, 300_000])
def test_the_energy_spectrum_obeys_parseval(length):
    x = np.random.default_rng(length).standard_normal(length)
    energy = energy_spectrum(x, 512)
    assert 2 * energy.sum() - energy[0] - energy[-1] == pytest.approx(x @ x, rel=1e-5)
