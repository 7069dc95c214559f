import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import glimpsekit as gk
from glimpsekit.enhancement import EnhancerStream, enhance_single, useful_microphones
from glimpsekit.scenes.hrtf import kemar

RATE = 16_000


@pytest.fixture(scope="module")
def talk():
    sounds = [u.sound.samples for u in gk.corpus.read(gk.corpus.shipped("sentences"))[:4]]
    return gk.Sound(np.concatenate(sounds)[: 7 * RATE], RATE)


@pytest.fixture(scope="module")
def scene(talk, noise):
    return hissing(gk.spatialize(talk, noise, target_deg=0, masker_deg=60, snr_db=-6))


def hissing(scene):
    """With each microphone's own noise, 30 dB down."""
    hiss = np.random.default_rng(0).standard_normal(scene.masker.samples.shape, np.float32)
    masker = scene.masker.samples + hiss * scene.mixture.samples.std() * 10**-1.5
    return gk.Scene(scene.target, gk.Sound(masker, RATE))


def estoi_gain(scene, output=None, start_s=3.0, end_s=None):
    def estoi(clean, heard):
        return gk.stoi(clean.cut(start_s, end_s), heard.cut(start_s, end_s), extended=True)

    output, ears = output or gk.enhance(scene.mixture), scene.split()
    before = max(estoi(ear.target, ear.mixture) for ear in ears)
    return max(estoi(ear.target, output) for ear in ears) - before


@pytest.mark.parametrize(("target_deg", "masker_deg"), [(0, 60), (-90, 0), (30, -45)])
def test_one_noise_apart_from_the_speech_is_cancelled(talk, noise, target_deg, masker_deg):
    places = {"target_deg": target_deg, "masker_deg": masker_deg}
    assert estoi_gain(hissing(gk.spatialize(talk, noise, snr_db=-6, **places))) > 0.35


def test_a_noise_that_moves_is_followed(talk, noise):
    left, right = (gk.spatialize(talk, noise, masker_deg=deg, snr_db=-6) for deg in (60, -60))
    jumped = np.where(
        np.arange(talk.length) < 2.5 * RATE, left.masker.samples, right.masker.samples
    )
    assert estoi_gain(hissing(gk.Scene(left.target, gk.Sound(jumped, RATE))), start_s=5) > 0.35


def test_three_microphones_cancel_two_noises(talk, noise):
    noises = [np.roll(noise.samples, shift)[: talk.length] for shift in (0, RATE)]

    def heard(samples, delay):
        return np.stack([np.roll(samples, delay * step) for step in range(3)])

    masker = gk.Sound(heard(noises[0], 3) + heard(noises[1], -4), RATE)
    assert estoi_gain(hissing(gk.Scene(gk.Sound(heard(talk.samples, 0), RATE), masker))) > 0.3


def test_diffuse_noise_and_clean_speech_are_not_made_worse(talk, noise):
    around = range(5, 360, 30)
    assert estoi_gain(gk.spatialize(talk, noise, target_deg=30, masker_deg=around, snr_db=0)) > 0
    placed = kemar().place(talk, -50)
    assert estoi_gain(gk.Scene(placed, placed.gained(-200)), start_s=1) > -0.02


def test_priming_helps_the_first_second(scene):
    primed = gk.enhance(scene.mixture, prime=True)
    assert estoi_gain(scene, primed, 0, 1) > estoi_gain(scene, None, 0, 1) + 0.05


def test_output_is_aligned_and_looks_under_10_ms_ahead(scene):
    output = gk.enhance(scene.mixture)
    assert (output.length, output.audio_channels) == (scene.mixture.length, 1)
    assert gk.measures.estimate_delay_s(scene.target.audio_channel(0), output) == 0
    for cut in (2.0, 2.048, 2.0551):
        early = gk.enhance(scene.mixture.cut(0, cut)).samples[: round((cut - 0.01) * RATE)]
        assert np.array_equal(early, output.samples[: len(early)])


@given(st.lists(st.integers(0, 20_000), max_size=30))
def test_any_blocks_give_the_same_samples(scene, cuts):
    rows = scene.mixture.samples[:, :20_000]
    stream = EnhancerStream(RATE)
    parts = [stream.process(block) for block in np.split(rows, sorted(cuts), axis=1)]
    assert np.array_equal(np.concatenate(parts), EnhancerStream(RATE).process(rows))


@pytest.mark.parametrize("gain_db", [-100, 60])
def test_gain_only_scales_the_output(scene, gain_db):
    expected = gk.enhance(scene.mixture).samples
    scaled = gk.enhance(scene.mixture.gained(gain_db)).gained(-gain_db).samples
    assert np.std(scaled - expected) < 0.01 * expected.std()


@pytest.mark.parametrize("rate_hz", [8000, 44_100, 96_000])
def test_other_rates_do_as_well(scene, rate_hz):
    assert EnhancerStream(rate_hz).latency_s <= 0.01
    assert estoi_gain(scene, gk.enhance(scene.mixture.resampled(rate_hz)).resampled(RATE)) > 0.35


def second_microphones(x):
    hiss = np.random.default_rng(1).standard_normal(len(x), np.float32) * x.std() / 30
    return {"copy": x, "rounded": np.round(-x * 2**14) / 2**15, "zero": 0 * x, "hiss": hiss}


@pytest.mark.parametrize("kind", ["copy", "rounded", "zero", "hiss"])
def test_a_file_with_one_real_microphone_takes_the_other_enhancer(scene, kind):
    ear = scene.mixture.audio_channel(0).cut(0, 2)
    rows = np.stack([second_microphones(ear.samples)[kind], ear.samples])
    assert np.array_equal(gk.enhance(gk.Sound(rows, RATE)).samples, enhance_single(ear).samples)


@pytest.mark.parametrize("suffix", ["mp3", "ogg"])
def test_a_codecs_noise_is_not_taken_for_a_second_source(talk, noise, tmp_path, suffix):
    mono = 0.4 * gk.mix(talk, noise, snr_db=10).mixture.samples
    soundfile.write(tmp_path / f"panned.{suffix}", np.stack([mono, 0.7 * mono], axis=1), RATE)
    panned, stream = gk.load(tmp_path / f"panned.{suffix}"), EnhancerStream(RATE)
    assert useful_microphones(panned) == [0]
    streamed = np.concatenate([stream.process(panned), stream.flush()])[-panned.length :]
    assert np.corrcoef(streamed[RATE:], panned.samples[0, RATE:])[0, 1] > 0.95


def test_a_quiet_microphone_that_hears_the_scene_is_used(scene):
    left, right = scene.mixture.samples
    assert useful_microphones(gk.Sound(np.stack([left, 0 * left, right / 100]), RATE)) == [0, 2]


@pytest.mark.parametrize("kind", ["copy", "zero", "hiss"])
def test_a_stream_with_one_real_microphone_passes_its_speech(talk, kind):
    stream = EnhancerStream(RATE)
    rows = np.stack([second_microphones(talk.samples)[kind], talk.samples])
    output = np.concatenate([stream.process(rows), stream.flush()])[-talk.length :]
    assert np.corrcoef(output[RATE:], talk.samples[RATE:])[0, 1] > 0.98


def test_digital_silence_stays_silent_and_the_stream_recovers(scene):
    stream, silence = EnhancerStream(RATE), np.zeros((2, 3 * RATE), np.float32)
    assert not stream.process(silence).any()
    stream.process(scene.mixture)
    assert not stream.process(silence)[-RATE:].any()
    output = np.concatenate([stream.process(scene.mixture), stream.flush()])
    assert estoi_gain(scene, gk.Sound(output[-scene.mixture.length :], RATE), start_s=0) > 0.35


def test_no_sample_passes_the_ceiling(scene):
    output = EnhancerStream(RATE, ceiling_db=-12).process(scene.mixture.gained(40))
    assert 0.24 < np.abs(output).max() <= np.float32(10 ** (-12 / 20))
