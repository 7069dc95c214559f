import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import glimpsekit as gk
from glimpsekit.patches import PatchClass, calibration


def test_classes_and_auc_agree_with_cleanness_and_scikit_learn(model, scene):
    evaluation = gk.patches.evaluate(model, scene)
    cleanness = gk.cleanness(scene, channels=6, frames=4).values
    assert np.array_equal(evaluation.classes == PatchClass.OUTSIDE, np.isnan(cleanness))
    assert np.array_equal(evaluation.classes == PatchClass.AMBIGUOUS, cleanness <= 0.95)
    assert evaluation.local_snr_db[evaluation.classes == PatchClass.TARGET].min() > 0
    assert evaluation.local_snr_db[evaluation.classes == PatchClass.BACKGROUND].max() < 0
    scores, is_target = (
        model.log_likelihood(scene.mixture).values,
        evaluation.classes == PatchClass.TARGET,
    )
    expected = [roc_auc_score(is_target[c, 2:-1], scores[c, 2:-1]) for c in range(3, 62)]
    assert evaluation.auc().value == pytest.approx(np.mean(expected))


def test_scenes_laid_end_to_end_do_not_see_each_other(model, scene, sentences):
    first = gk.mix(sentences[2].sound, sentences[6].sound, snr_db=3)
    together = gk.patches.evaluate(model, [first, scene])
    ours = np.nan_to_num(together.within(together.scenes == 1).scores["probability"])
    assert ours == pytest.approx(model.probability(scene.mixture).values, abs=1e-3)


def test_the_probability_beats_the_energy_baseline_on_unseen_speech(model, scene):
    evaluation = gk.patches.evaluate(model, scene)
    assert evaluation.auc("probability").value > max(0.75, evaluation.auc("energy").value)


def test_calibration_recovers_known_weights_and_ceiling():
    rng = np.random.default_rng(0)
    inputs = np.c_[rng.normal(2, 3, size=(40_000, calibration.WEIGHTS - 2)), np.ones(40_000)]
    truth = 0.7 / (1 + np.exp(3 - inputs[:, 0]))
    weights = calibration.fit_weights(inputs, rng.random(40_000) < truth)
    assert abs(calibration.probability(inputs, weights) - truth).mean() < 0.01


@pytest.mark.parametrize("label", [False, True])
def test_calibration_on_one_class_stays_finite(label):
    inputs = np.c_[
        np.random.default_rng(0).normal(size=(500, calibration.WEIGHTS - 2)), np.ones(500)
    ]
    weights = calibration.fit_weights(inputs, np.full(500, label))
    assert calibration.probability(inputs, weights) == pytest.approx(float(label), abs=0.05)


def test_a_small_model_is_calibrated_and_discriminates_on_grid(data):
    training, others = (
        gk.corpus.read(data / "grid/s1", part="train"),
        gk.corpus.read(data / "arctic"),
    )
    fitted = gk.PatchModel.fit(
        training[::5],
        preset="quick",
        features="dct",
        components=4,
        mixed_components=4,
        maskers=others[::2],
    )
    unseen = gk.corpus.read(data / "grid/s1", part="development")
    scenes = gk.patches.random_scenes(unseen, others[1::2], count=60, snr_db=(-6, 6))
    evaluation = gk.patches.evaluate(fitted, scenes)
    assert evaluation.auc("probability").value > 0.88
    assert all(abs(r["probability"] - r["target_share"]) < 0.12 for r in evaluation.reliability())
