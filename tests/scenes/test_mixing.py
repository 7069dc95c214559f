import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_hearing import tone

import glimpsekit as gk
from glimpsekit.scenes import fit_masker


def white(length, rate=16000, tracks=1, seed=0):
    return gk.Sound(np.random.default_rng(seed).standard_normal((tracks, length), np.float32), rate)


def level_db(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


@given(
    snr_db=st.floats(-40, 40),
    speech_db=st.floats(-60, 20),
    noise_db=st.floats(-60, 20),
    rate=st.sampled_from([8000, 16000, 19_980, 48_000]),
    length=st.integers(50, 150_000),
)
def test_the_snr_holds_on_the_final_signals(speech, snr_db, speech_db, noise_db, rate, length):
    target = speech.gained(speech_db)
    scene = gk.mix(target, white(length, rate).gained(noise_db), snr_db=snr_db)
    assert scene.target is target
    rest = scene.mixture.samples - target.samples
    assert level_db(target.samples) - level_db(rest) == pytest.approx(snr_db, abs=0.001)
    assert scene.snr_db == pytest.approx(snr_db, abs=0.001)


def test_real_noises_at_other_rates_reach_the_snr(data):
    speech = gk.corpus.read(data / "grid" / "s1")[0].sound
    for name in ("canteen_babble.flac", "train.ogg"):
        scene = gk.mix(speech, gk.load(data / "noise" / name), snr_db=-6)
        assert level_db(speech.samples) - level_db(scene.masker.samples) == pytest.approx(-6, 1e-4)
        assert any("resampled" in note for note in scene.notes)


def test_by_active_level_pauses_do_not_change_the_noise(speech, noise):
    for pause in (8000, 32000):
        paused = gk.Sound(np.pad(speech.samples, pause), 16000)
        scene = gk.mix(paused, noise, snr_db=3, level="active")
        expected = gk.active_level_db(gk.Sound(np.pad(speech.samples, 8000), 16000)) - 3
        assert level_db(scene.masker.samples) == pytest.approx(expected, abs=0.001)


def test_a_seed_repeats_and_the_recipe_remakes_the_masker(speech, noise):
    one, again, other = (gk.mix(speech, noise, snr_db=0, rng=seed) for seed in (1, 1, 2))
    assert np.array_equal(one.mixture.samples, again.mixture.samples)
    assert one.recipe["noise_offset_s"] != other.recipe["noise_offset_s"]
    stretch = noise.cut(one.recipe["noise_offset_s"]).gained(one.recipe["masker_gain_db"])
    np.testing.assert_array_equal(one.masker.samples, stretch.samples[: speech.length])
    assert one.notes == ()


def test_a_short_noise_is_looped_without_a_click_or_a_dip(speech):
    hum = gk.Sound(tone(101, 0.304, 16000), 16000)  # its ends do not meet
    scene = gk.mix(speech, hum, snr_db=0)
    assert "looped" in scene.notes[0]
    steps = np.abs(np.diff(fit_masker(hum, speech).samples))
    assert steps.max() < 1.5 * np.abs(np.diff(hum.samples)).max()
    looped = fit_masker(white(4000), speech).samples[:32000]
    assert np.abs(10 * np.log10((looped.reshape(-1, 400) ** 2).mean(axis=1))).max() < 1


def test_a_resampled_stretch_has_no_edge_of_its_own(speech):
    found = fit_masker(gk.Sound(tone(440, 9, 48000), 48000), speech, offset_s=1).samples
    assert np.abs(found - tone(440, 9, 16000)[16000:][: speech.length]).max() < 1e-3


def test_a_stretch_is_never_drawn_from_digital_silence():
    sparse = gk.Sound(np.pad(white(50).samples, 10**5), 16000)
    for seed in range(5):
        assert gk.mix(white(100), sparse, snr_db=0, rng=seed).snr_db == pytest.approx(0, abs=1e-3)


def test_audio_channels_are_matched_and_the_scene_says_how():
    mono, stereo = white(50_000), white(50_000, tracks=2, seed=1)
    assert np.array_equal(fit_masker(stereo, mono).samples, stereo.samples[0])
    assert "first of the noise's 2" in gk.mix(mono, stereo, snr_db=0).notes[0]
    scene = gk.mix(gk.Sound(stereo.samples * [[1], [0.1]], 16000), mono, snr_db=0)
    assert "same noise" in scene.notes[0]
    assert [ear.snr_db for ear in scene.split()] == pytest.approx([3, -17], abs=0.1)
    with pytest.raises(gk.InputError, match="2 audio channels and the noise has 3"):
        gk.mix(stereo, white(1000, tracks=3), snr_db=0)


def test_silence_has_no_snr(speech):
    silence = speech.samples * 0
    with pytest.raises(gk.InputError, match="the speech is silent"):
        gk.mix(gk.Sound(silence, 16000), speech, snr_db=0)
    with pytest.raises(gk.InputError, match="the noise is silent"):
        gk.mix(speech, gk.Sound(silence, 16000), snr_db=0)


@pytest.mark.parametrize(
    "options",
    [{"snr_db": np.nan}, {"snr_db": "6"}, {"level": "peak"}, {"offset_s": 99}, {"rng": -1}],
)
def test_bad_options_are_refused(speech, noise, options):
    with pytest.raises(gk.InputError, match=f"is '?{next(iter(options.values()))}"):
        gk.mix(speech, noise, **{"snr_db": 0, **options})


@pytest.mark.parametrize("other", [white(999), white(1000, 8000), white(1000, tracks=2)], ids=repr)
def test_a_scene_needs_aligned_sounds(other):
    with pytest.raises(gk.InputError, match="one length, rate and number of audio channels"):
        gk.Scene(white(1000), other)


def test_notes_stay_text_in_a_notebook():
    assert "&lt;b&gt;" in gk.Scene(white(100), white(100), notes=("<b>",))._repr_html_()
