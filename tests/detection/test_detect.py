import itertools
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import glimpsekit as gk
from glimpsekit.detection.detector import SHIPPED
from glimpsekit.storage import load_model, save_model

STORED = Path(__file__).parents[1] / "stored" / "detector-1.npz"


@pytest.fixture(scope="module")
def sentences():
    return [utterance.sound for utterance in gk.corpus.read(gk.corpus.shipped("sentences"))]


@pytest.fixture(scope="module")
def steady(sentences):
    return gk.speech_shaped_noise(sentences, duration_s=40, rng=2)


@pytest.fixture(scope="module")
def scene(speech, steady):
    return gk.mix(speech, steady, snr_db=0)


def agreement(scene):
    return gk.stats.auc(gk.detect(scene.mixture).values, gk.glimpses(scene).values)


def test_finds_the_true_glimpses_better_than_level_does(scene):
    by_level = gk.stats.auc(gk.ratemap(scene.mixture).db, gk.glimpses(scene).values)
    assert agreement(scene) > max(0.96, by_level + 0.03)


def test_the_estimate_rises_with_snr_from_noise_alone_to_clean_speech(speech, steady):
    scenes = [gk.mix(speech, steady, snr_db=snr_db) for snr_db in range(-10, 41, 5)]
    sounds = [scenes[0].masker, *(scene.mixture for scene in scenes), speech]
    estimates = [gk.detect(sound).proportion for sound in sounds]
    assert estimates[0] < 0.02
    assert all(low < high for low, high in itertools.pairwise(estimates))
    assert estimates[-1] > 0.9


@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_white_pink_and_brown_noise_hold_no_glimpses(slope):
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(48000))
    samples = np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 60) ** slope)
    assert gk.detect(gk.Sound(samples, 16000)).proportion < 0.02


@given(gain_db=st.floats(-120, 120))
def test_gain_changes_nothing(scene, gain_db):
    louder = gk.detect(scene.mixture.gained(gain_db))
    np.testing.assert_allclose(louder.values, gk.detect(scene.mixture).values, atol=2e-3)


@pytest.mark.parametrize("rate_hz", [22050, 25000, 44100, 96000])
def test_a_higher_rate_gives_the_same_estimate(scene, rate_hz):
    estimate = gk.detect(scene.mixture.resampled(rate_hz)).proportion
    assert estimate == pytest.approx(gk.detect(scene.mixture).proportion, abs=0.005)


@given(
    rate_hz=st.sampled_from([6000, 8000, 11025, 16000, 22050, 48000]),
    duration_s=st.one_of(st.floats(0, 0.05), st.floats(0, 9)),
    tracks=st.integers(1, 2),
)
def test_the_mask_is_laid_out_as_the_ratemap(rate_hz, duration_s, tracks):
    shape = (tracks, max(2, round(duration_s * rate_hz)))
    sound = gk.Sound(np.random.default_rng(0).standard_normal(shape), rate_hz)
    mask, cells = gk.Detector.load(STORED).detect(sound), gk.ratemap(sound)
    assert (mask.values.shape, mask.hop_s) == (cells.db.shape, cells.hop_s)
    np.testing.assert_array_equal(mask.centres_hz, cells.centres_hz)


def test_telephone_audio_and_half_second_tokens_work(scene):
    narrow = gk.Scene(scene.target.resampled(8000), scene.masker.resampled(8000))
    short = gk.Scene(scene.target.cut(0.2, 0.7), scene.masker.cut(0.2, 0.7))
    assert min(agreement(narrow), agreement(short)) > 0.94


@pytest.mark.parametrize("rate_hz", [16000, 22050])
def test_a_long_recording_stays_aligned_to_its_end(sentences, steady, rate_hz):
    talk = gk.Sound(np.concatenate([s.samples for s in sentences * 2]), 16000).resampled(rate_hz)
    scene = gk.mix(talk, steady, snr_db=0)
    found, truth = gk.detect(scene.mixture).values, gk.glimpses(scene).values
    shifted = [np.roll(found, shift, axis=1)[:, -1000:] for shift in (-1, 0, 1)]
    early, aligned, late = (gk.stats.auc(values, truth[:, -1000:]) for values in shifted)
    assert aligned > max(0.96, early, late)


def test_memory_beyond_the_output_does_not_grow_with_length():
    tiny, extra = gk.Detector.load(STORED), []
    for duration_s in (60, 600):
        sound = gk.Sound(np.random.default_rng(0).random(8000 * duration_s, np.float32), 8000)
        tracemalloc.start()
        size = tiny.detect(sound).values.nbytes
        extra.append(tracemalloc.get_traced_memory()[1] - size)
        tracemalloc.stop()
    assert extra[1] < extra[0] + size / 3


def test_each_audio_channel_gets_its_own_answer(scene):
    tracks = [scene.mixture, scene.masker]
    both = gk.detect(gk.Sound(np.stack([track.samples for track in tracks]), 16000))
    np.testing.assert_array_equal(both.values, [gk.detect(track).values for track in tracks])


def test_digital_silence_holds_no_glimpses(scene):
    assert gk.detect(gk.Sound(np.zeros(8000), 16000)).proportion == 0
    padded = gk.detect(gk.Sound(np.pad(scene.mixture.samples, 16000), 16000)).values
    assert max(padded[:, :95].mean(), padded[:, -85:].mean()) < 0.01
    assert padded[:, 100:-100].mean() == pytest.approx(gk.glimpses(scene).proportion, abs=0.05)


def test_what_is_no_recording_is_refused(scene):
    with pytest.raises(gk.InputError, match=r"Scene; give .*\.mixture"):
        gk.detect(scene)
    with pytest.raises(gk.InputError, match=r"1000 Hz.*6000 Hz or more"):
        gk.detect(scene.mixture.resampled(1000))


def test_the_shipped_weights_fit_in_five_megabytes_and_survive_saving(scene, tmp_path):
    assert SHIPPED.stat().st_size <= 5e6
    gk.Detector.shipped().save(tmp_path / "copy")
    again = gk.detect(scene.mixture, detector=tmp_path / "copy")
    np.testing.assert_array_equal(again.values, gk.detect(scene.mixture).values)


@pytest.mark.parametrize(
    "damage", [{"gate0": np.zeros(3)}, {"output": np.zeros((4, 4))}, {"now0": np.full(4, np.nan)}]
)
def test_damaged_weights_are_refused(tmp_path, damage):
    _, arrays = load_model(STORED, kind="glimpse detector", version=1)
    path = tmp_path / "damaged.npz"
    save_model(path, kind="glimpse detector", version=1, header={}, arrays=arrays | damage)
    with pytest.raises(gk.InputError, match="damaged weights"):
        gk.Detector.load(path)
