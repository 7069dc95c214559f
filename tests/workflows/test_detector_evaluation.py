import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import glimpsekit as gk
from glimpsekit.workflows.detector_evaluation import evaluate_detector


@pytest.fixture(scope="module")
def utterances():
    return gk.corpus.read(gk.corpus.shipped("sentences"))[:2]


def test_the_scores_match_those_worked_out_directly(utterances, speech, noise):
    noise = gk.Sound(noise.samples[: speech.length], 16000)  # so that only one stretch fits
    (row,) = evaluate_detector(utterances[:1], {"steady": noise}, snrs_db=[-6, 0, 6]).noises
    scenes = [gk.mix(speech, noise, snr_db=snr_db) for snr_db in (-6, 0, 6)]
    truth = np.array([gk.glimpses(scene).values.ravel() for scene in scenes])
    blind = np.array([gk.detect(scene.mixture).values.ravel() for scene in scenes])
    assert row["auc"] == pytest.approx(roc_auc_score(truth.ravel(), blind.ravel()))
    assert row["auc"] > row["energy_auc"] > 0.5
    assert row["gp_error"] == pytest.approx(np.abs((blind - truth).mean(axis=1)).mean(), abs=1e-6)
    assert abs((blind - truth).mean()) - 1e-6 <= row["calibration_error"] < 0.05


def test_the_number_of_workers_changes_nothing(utterances, noise):
    results = []
    for workers in (1, 3):
        with gk.open_executor(workers) as executor:
            results.append(
                evaluate_detector(utterances, {"a": noise}, snrs_db=[0], executor=executor)
            )
    assert results[0] == results[1]


def test_undefined_scores_are_none(speech, noise, tmp_path):
    speech.cut(0.2, 0.4).save(tmp_path / "short.wav")
    result = evaluate_detector(gk.corpus.read(tmp_path), {"a": noise}, snrs_db=[-150])
    assert [result.noises[0]["auc"], result.noises[0]["gp_r"]] == [None, None]
    assert result.by_snr()[0]["estoi"] is None


def test_the_command_prints_json_and_writes_each_mixture(run, utterances, noise, tmp_path):
    noise.save(tmp_path / "hiss.wav")
    arguments = ["detector", "evaluate", *(u.path for u in utterances), "--snr", "-5,5"]
    arguments += ["--noise", tmp_path / "hiss.wav"]
    printed = json.loads(run(*arguments, "--json", "--out", tmp_path / "rows.csv").out)
    assert [(row["noise"], row["mixtures"]) for row in printed["noises"]] == [("hiss.wav", 4)]
    table = gk.tables.read_table(tmp_path / "rows.csv")
    low = table.numbers("blind_gp")[table.numbers("snr_db") == -5]
    assert printed["by_snr"][0]["blind_gp"] == pytest.approx(low.mean(), abs=1e-5)
    assert run(*arguments, "--out", tmp_path / "hiss.wav").code == 2
