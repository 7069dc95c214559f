import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import glimpsekit as gk
from glimpsekit.workflows.ladder import COLUMNS


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "speech").mkdir()
    for path in sorted(gk.corpus.shipped("sentences").glob("john_[123].*")):
        shutil.copy(path, tmp_path / "speech")
    return tmp_path / "speech"


def test_a_folder_gives_level_stimuli_that_the_manifest_describes(run, folder, tmp_path):
    out = tmp_path / "out"
    assert run("ladder", folder, "--targets", "0.5,2", "--out", out).code == 0
    rows = pd.read_csv(out / "manifest.csv")
    assert rows["condition"].tolist() == ["k=0.5", "k=2", "clean"] * 3
    sounds = [gk.load(out / name).samples for name in rows["file"]]
    np.testing.assert_allclose([stats.kurtosis(s) for s in sounds], rows["kurtosis"], atol=1e-3)
    np.testing.assert_allclose(rows["kurtosis"][:2], [0.5, 2], atol=1e-4)
    np.testing.assert_allclose([s.std() for s in sounds], 10 ** (-30 / 20), rtol=1e-3)
    assert rows["snr_db"][1] > rows["snr_db"][0]
    assert rows["gp"][1] > rows["gp"][0]
    assert rows["answer"][0] == " ".join(gk.corpus.read(folder)[0].words)


def test_a_second_run_reuses_files_and_other_workers_give_the_same(run, folder, tmp_path):
    def table(name, *options):
        done = run("ladder", folder, "--targets", 1, "--out", tmp_path / name, *options)
        return done.err, (tmp_path / name / "manifest.csv").read_bytes()

    _, first = table("a", "--workers", 1)
    assert table("b", "--workers", 2)[1] == first
    assert "3 files were done by an earlier run" in table("a")[0]
    assert table("a", "--seed", 1)[1] != first


def test_bad_files_and_rungs_out_of_reach_are_rows_in_a_folder(run, folder, tmp_path):
    (folder / "broken.wav").write_text("no", encoding="utf-8")
    assert run("ladder", folder, "--targets", "1,900", "--out", tmp_path / "out").code == 1
    rows = pd.read_csv(tmp_path / "out" / "manifest.csv")
    assert "not audio" in rows["error"][0]
    assert rows["error"].str.contains("reachable range").sum() == 3
    assert rows["file"].notna().sum() == 6


def test_one_file_out_of_reach_is_refused_and_nothing_is_written(run, folder, tmp_path):
    done = run("ladder", gk.corpus.find_audio(folder)[0], "--targets", 900, "-o", tmp_path / "out")
    assert done.code == 2
    assert "reachable range is" in done.err
    assert not (tmp_path / "out").exists()


def test_a_finished_mixture_needs_no_noise(run, speech, noise, tmp_path):
    gk.spatialize(speech, noise, target_deg=-90, snr_db=-6).mixture.save(tmp_path / "ears.wav")
    done = run("ladder", tmp_path / "ears.wav", "--targets", 1, "-o", tmp_path / "out", "--json")
    (row,) = json.loads(done.out)
    assert gk.kurtosis(gk.load(tmp_path / "out" / row["file"])) == pytest.approx(1, abs=1e-4)


def test_other_stretches_of_the_noise_are_tried(speech):
    rng, length = np.random.default_rng(0), speech.length
    parts = [rng.laplace(size=6 * length), rng.normal(size=2 * length), rng.laplace(size=length)]
    noise = gk.Sound(np.concatenate(parts), speech.rate_hz)
    found = gk.workflows.scene_ladder(speech, noise, [0.05], rng=2)
    assert gk.kurtosis(found.rung(0.05).mixture) == pytest.approx(0.05, abs=1e-4)
    assert 5 < found.scene.recipe["noise_offset_s"] / speech.duration_s < 8


def test_a_ladder_never_climbs_to_the_noise(noise, speech):
    with pytest.raises(gk.InputError, match="sparser than the speech"):
        gk.workflows.scene_ladder(noise.cut(0, speech.duration_s), speech, [1])


def test_a_stored_manifest_has_todays_columns():
    stored = gk.tables.read_table(Path(__file__).parents[1] / "stored" / "ladder_manifest_v1.csv")
    assert all(name in stored for name in COLUMNS)
    np.testing.assert_allclose(stored.numbers("kurtosis")[:2], [0.5, 2], atol=1e-4)
