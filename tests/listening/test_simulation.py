import pickle

import numpy as np
import pytest

import glimpsekit as gk
from glimpsekit.listening import SimulatedListener, analyze, simulate


def test_tracks_recover_a_planted_threshold(study_of, digits):
    model = SimulatedListener(threshold=-11, slope=0.7, spread=0.5)
    rows = simulate(study_of(**digits), listeners=16, model=model, measured=False)
    summary = analyze(rows).summary()
    assert summary["simulated"]
    assert summary["threshold_50"] == pytest.approx(-11, abs=0.5)
    assert summary["tracks"][0]["srt_db"] == pytest.approx(-11, abs=0.5)


def test_set_snrs_recover_it_above_the_tasks_chance(study_of):
    study = study_of(stimuli={"snr_db": [-16, -12, -8, -4, 0]}, procedure={"trials": 40})
    model = SimulatedListener(threshold=-9, spread=0, lapse=0.03)
    summary = analyze(simulate(study, model=model, measured=False)).summary()
    assert summary["guess"] == 0.25
    assert summary["threshold_50"] == pytest.approx(-9, abs=0.5)


def test_the_measure_that_drives_the_listeners_is_found(study_of):
    study = study_of(stimuli={"snr_db": [-10, -5, 0]}, procedure={"trials": 24})
    gps = [row["gp"] for row in simulate(study, listeners=1)]
    model = SimulatedListener("gp", threshold=np.median(gps), slope=4 / np.std(gps), spread=0)
    ranked = analyze(simulate(study, listeners=5, model=model)).predictors
    assert ranked[0].name == "gp"
    assert next(one for one in ranked if one.name == "snr_db").delta_aic > 10


def test_rows_do_not_depend_on_the_workers(study_of):
    study, runs = study_of(), []
    for workers in (1, 3):
        with gk.open_executor(workers) as executor:
            runs.append(simulate(study, listeners=4, executor=executor))
    assert runs[0] == runs[1]
    assert not study.path.with_suffix(".sqlite").exists()


def test_a_study_goes_to_another_process(study_of):
    study = study_of()
    assert simulate(pickle.loads(pickle.dumps(study)), listeners=1) == simulate(study, listeners=1)
