import numpy as np
import pytest

import glimpsekit as gk
from glimpsekit.errors import InputError
from glimpsekit.listening.stimuli import Recipe

TRIPLET = ("one.flac", "six.flac", "nine.flac")


def level_db(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


def loudest_db(sound):
    """The loudest 0.4 s, wherever it starts."""
    width = round(0.4 * sound.rate_hz)
    sums = np.cumsum(np.pad(sound.samples, (1, width)).astype(float) ** 2)
    return 10 * np.log10((sums[width:] - sums[:-width]).max() / width)


@pytest.mark.parametrize("snr_db", [-10, 0])
@pytest.mark.parametrize("name", ["aba.wav", "asha.wav"])
def test_the_masker_stays_at_the_reference_and_the_speech_moves(study_of, recordings, name, snr_db):
    stimuli, token = study_of().stimuli, gk.load(recordings / name)
    span = slice(800, 800 + token.length)
    trial, masker = (stimuli.trial(Recipe((name,), "speech-shaped", v)) for v in (snr_db, -200))
    noise = masker.sound.samples[span]
    speech = trial.sound.samples[span] - noise
    assert level_db(noise) == pytest.approx(level_db(stimuli.level_sound().samples), abs=0.01)
    assert level_db(speech) - level_db(noise) == pytest.approx(snr_db, abs=0.01)
    scene = gk.Scene(gk.Sound(speech, 16_000), gk.Sound(noise, 16_000))
    assert trial.record["gp"] == pytest.approx(gk.glimpses(scene).proportion, abs=0.002)
    assert trial.record["kurtosis"] == pytest.approx(gk.kurtosis(scene.mixture), abs=1e-4)


def test_a_closed_sets_masker_lasts_as_long_whatever_the_answer(study_of):
    stimuli = study_of().stimuli
    sounds = [stimuli.trial(Recipe((n,), "speech-shaped", 0)) for n in ("aba.wav", "asha.wav")]
    assert len({np.flatnonzero(trial.sound.samples)[-1] for trial in sounds}) == 1


def test_no_recipe_passes_the_margin_or_clips(study_of, digits):
    stimuli = study_of(**digits, level={"margin_db": 10, "calibration_db_spl": 65}).stimuli
    ceiling_db = level_db(stimuli.level_sound().samples) + 10
    for snr_db in (stimuli.levels.max_snr_db, 40):
        trial = stimuli.trial(Recipe(TRIPLET, "speech-shaped", snr_db))
        assert loudest_db(trial.sound) <= ceiling_db + 0.05
        assert np.abs(trial.sound.samples).max() < 1
        assert 65 < trial.record["level_db_spl"] <= 75
        assert (trial.record["limited_db"] > 0) == (snr_db == 40)


def test_an_snr_past_the_margin_is_refused_before_anyone_listens(study_of):
    with pytest.raises(InputError, match=r"at 20 dB SNR.*margin"):
        study_of(stimuli={"snr_db": [0, 20]})


def test_prepared_files_keep_their_samples_at_one_gain(study_of, prepared, manifest):
    loud = manifest.with_name("b_0.wav")
    gk.load(loud).gained(25).save(loud)
    stimuli, gains = study_of(stimuli=prepared).stimuli, []
    for name in ("b_0.wav", "b_2.wav", "sh_1.wav"):
        file, played = gk.load(manifest.with_name(name)), stimuli.trial(Recipe((name,))).sound
        gains.append(played.samples.max() / file.samples.max())
        np.testing.assert_allclose(played.samples[: file.length], gains[0] * file.samples, 1e-5)
        assert level_db(played.samples[: file.length]) <= stimuli.levels.reference_db + 15.01


@pytest.mark.parametrize(("ear", "silent"), [("left", 1), ("right", 0)])
def test_one_ear_leaves_the_other_silent(study_of, ear, silent):
    stimuli = study_of(procedure={"ear": ear}).stimuli
    trial = stimuli.trial(Recipe(("aba.wav",), "speech-shaped", 0)).sound
    for sound in (trial, stimuli.level_sound(), stimuli.ear_sound(ear)):
        assert sound.samples.any(axis=1).tolist() == [silent != 0, silent != 1]


def test_one_audio_channel_can_be_picked_from_stereo_recordings(study_of, recordings):
    recipe = Recipe(("aba.wav",), "speech-shaped", 0)
    before, mono = study_of().stimuli.trial(recipe).sound, gk.load(recordings / "aba.wav")
    gk.Sound(np.stack([mono.samples[::-1], mono.samples]), 16_000).save(recordings / "aba.wav")
    after = study_of(stimuli={"audio_channel": 1}).stimuli.trial(recipe).sound
    np.testing.assert_array_equal(after.samples, before.samples)


@pytest.mark.parametrize(
    ("samples", "message"),
    [(np.zeros(100), "silent"), (np.ones((2, 100)), "2 audio channels"), (np.ones(10**6), "60 s")],
)
def test_a_recording_unfit_to_play_is_named(study_of, recordings, samples, message):
    gk.Sound(samples, 16_000).save(recordings / "aza.wav")
    with pytest.raises(InputError, match=f"aza.wav.*{message}"):
        study_of()
