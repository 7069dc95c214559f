from pathlib import Path

import numpy as np
import pytest
from scipy.fft import dctn

import glimpsekit as gk
from glimpsekit.patches import Patch, Settings
from glimpsekit.patches.densities import ChannelFit

SMALL = {"channels": 6, "frames": 4, "components": 2, "max_iterations": 3}


def test_a_cell_holds_the_density_of_the_patch_around_it(model, scene):
    db = gk.ratemap(scene.mixture).db - gk.active_level_db(scene.mixture)
    expected = model.densities[Patch(20, 6, 4, False)].log_likelihood(
        db[17:23, 48:52].reshape(1, -1)
    )
    assert model.log_likelihood(scene.mixture).values[20, 50] == pytest.approx(
        expected[0], abs=0.01
    )


@pytest.mark.parametrize("rate_hz", [16_000, 22_050, 25_000, 44_100])
def test_maps_are_laid_out_as_cleanness_is(model, scene, rate_hz):
    other = gk.Scene(scene.target.resampled(rate_hz), scene.masker.resampled(rate_hz))
    truth, ours = gk.cleanness(other, channels=6, frames=4), model.log_likelihood(other.mixture)
    assert np.array_equal(np.isnan(ours.values), np.isnan(truth.values))
    assert ours.hop_s == truth.hop_s


def test_gain_and_rate_do_not_change_the_answer(model, scene):
    expected = model.score(scene.mixture)
    for sound, error in (scene.mixture.gained(-40), 0.01), (scene.mixture.resampled(48_000), 0.3):
        for name, cells in model.score(sound).items():
            assert np.nanmedian(abs(cells.values - expected[name].values)) < error / 10
            assert np.nanquantile(abs(cells.values - expected[name].values)[:55], 0.99) < error


def test_patches_above_a_narrow_band_are_blank(model, scene):
    cells = model.log_likelihood(scene.mixture.resampled(8000))
    assert np.isnan(cells.values[cells.centres_hz > 3800]).all()
    assert np.isfinite(cells.values[10:55, 5:-5]).all()


def test_narrow_band_speech_trains_only_the_channels_it_has(sentences):
    narrow = gk.PatchModel.fit([u.sound.resampled(8000) for u in sentences[:2]], **SMALL)
    assert max(patch.centre for patch in narrow.densities) == 48


def test_each_audio_channel_gets_a_layer(model, scene):
    stereo = gk.Sound(np.stack([scene.masker.samples, scene.mixture.samples]), 16_000)
    assert np.array_equal(
        model.probability(stereo).values[1], model.probability(scene.mixture).values
    )


def test_spreading_gives_each_cell_its_best_covering_patch(model, scene):
    centred, spread = (model.probability(scene.mixture, spread=s).values for s in (False, True))
    for channel, frame in (0, 0), (30, 70), (63, centred.shape[1] - 1):
        near = centred[max(0, channel - 2) : channel + 4, max(0, frame - 1) : frame + 3]
        assert spread[channel, frame] == near.max()


def test_dct_features_are_scipys_lowest_block():
    band = np.random.default_rng(0).normal(size=(12, 20))
    ours = Patch(6, 12, 8, True).rows(band, np.array([3]))
    assert ours[0] == pytest.approx(dctn(band[:, 3:11], norm="ortho")[:6, :4].ravel())


def test_the_presets_are_the_papers():
    raw, dct = Settings.choose("raw"), Settings.choose("dct")
    assert [raw.fit_options(p)["components"] for p in raw.patches] == [200] * 16 + [100] * 37
    assert {(p.channels, p.frames, p.dct) for p in dct.patches} == {(12, 8, True)}
    assert dct.fit_options(dct.patches[0])["components"] == 800


@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "dct", "restarts": 2},
        {"covariance": "ppca", "rank": np.int64(2)},
        {"frames": [8] * 32 + [2] * 32},
    ],
)
def test_every_form_survives_its_file(sentences, scene, settings, tmp_path):
    fitted = gk.PatchModel.fit(sentences[:2], **{**SMALL, **settings})
    fitted.save(tmp_path / "model")
    loaded = gk.PatchModel.load(tmp_path / "model")
    assert loaded.settings == fitted.settings
    np.testing.assert_array_equal(
        *(m.log_likelihood(scene.mixture).values for m in (loaded, fitted))
    )


def test_a_killed_run_goes_on_to_the_same_model(sentences, scene, tmp_path, monkeypatch):
    def interrupt(label, done, total):
        if label == "Training" and done == 21:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gk.PatchModel.fit(sentences[:2], checkpoints=tmp_path, progress=interrupt, **SMALL)
    next(tmp_path.iterdir()).write_bytes(b"damaged")
    with gk.open_executor(1) as executor:
        whole = gk.PatchModel.fit(sentences[:2], executor=executor, **SMALL)
    fitted, run = [], ChannelFit.run
    monkeypatch.setattr(ChannelFit, "run", lambda fit: fitted.append(fit) or run(fit))
    resumed = gk.PatchModel.fit(sentences[:2], checkpoints=tmp_path, **SMALL)
    assert len(fitted) == 59 - 19
    np.testing.assert_array_equal(
        *(m.log_likelihood(scene.mixture).values for m in (resumed, whole))
    )
    for speech, seed in (sentences[:2], 1), (sentences[1:3], 0):
        fitted.clear()
        gk.PatchModel.fit(speech, checkpoints=tmp_path, rng=seed, **SMALL)
        assert len(fitted) == 59


def test_the_stored_format_still_opens(scene):
    stored = gk.PatchModel.load(Path(__file__).parents[1] / "stored" / "patch-model-1.npz")
    clean, mixed = (stored.probability(s).proportion for s in (scene.target, scene.mixture))
    assert 0 < mixed < clean


def test_a_model_with_a_wrong_array_is_refused(model, tmp_path):
    model.save(tmp_path / "model.npz")
    arrays = dict(np.load(tmp_path / "model.npz"))
    arrays["clean.20.whiteners"] = arrays["clean.20.whiteners"][:, :5]
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(gk.InputError, match="damaged"):
        gk.PatchModel.load(tmp_path / "model.npz")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"components": 5000}, "too few for 5000"),
        ({"preset": "best"}, "choose from"),
        ({"componets": 3}, "componets"),
        ({"channels": 64, "frames": 64}, "at most 1024"),
        ({"maskers": []}, "maskers is empty"),
        ({"maskers": "noise.wav"}, "corpus.read"),
    ],
)
def test_impossible_training_names_its_cause(sentences, settings, message):
    with pytest.raises(gk.InputError, match=message):
        gk.PatchModel.fit(sentences[:2], **settings)


def test_calibration_on_training_speech_is_refused(sentences):
    with pytest.raises(gk.InputError, match="also training speech"):
        gk.PatchModel.fit(sentences[:2], maskers=sentences, calibration=sentences[1:3])


def test_silence_and_a_missing_second_model_are_named(sentences, scene):
    with pytest.raises(gk.InputError, match="silent"):
        gk.PatchModel.fit([gk.Sound(np.zeros(16_000), 16_000)], **SMALL)
    with pytest.raises(gk.InputError, match="with maskers"):
        gk.PatchModel.fit(sentences[0], **SMALL).probability(scene.mixture)


def test_selection_prefers_few_components_for_little_speech(sentences):
    choice = gk.patches.select_components(sentences[:4], counts=[2, 60], folds=2, every=20, prior=0)
    assert list(choice.by_channel) == [12, 32, 52]
    assert choice.components == [2] * 64
