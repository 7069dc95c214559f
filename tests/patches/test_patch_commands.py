import json
import shutil

import numpy as np
import pytest

import glimpsekit as gk
from glimpsekit.tables import read_table
from glimpsekit.workflows.patches import read_per_channel

SPEECH = gk.corpus.shipped("sentences")


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_sizes_and_selection_feed_training(run, tmp_path):
    sizes = run(
        "patches",
        "sizes",
        SPEECH,
        "--mixtures",
        4,
        "--share",
        0.7,
        "--json",
        "--out",
        tmp_path / "a",
    )
    chosen = run(
        "patches",
        "select",
        SPEECH,
        "--counts",
        "1,2",
        "--folds",
        2,
        "--every",
        40,
        "--out",
        tmp_path / "b",
    )
    tables = (
        "--per-channel",
        tmp_path / "a/shapes.csv",
        "--per-channel",
        tmp_path / "b/components.csv",
    )
    trained = run(
        "patches", "train", SPEECH, *tables, "--max-iterations", 2, "--out", tmp_path / "m.npz"
    )
    assert (sizes.code, chosen.code, trained.code) == (0, 0, 0)
    settings = gk.PatchModel.load(tmp_path / "m.npz").settings
    assert list(settings.frames) == json.loads(sizes.out)["shapes"]["frames"]
    assert set(settings.components) == {2}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "m.npz"]
    assert all((tmp_path / name / "report.html").is_file() for name in "ab")


def test_score_writes_the_maps_that_python_gives(run, model, saved, scene, tmp_path):
    scene.mixture.save(tmp_path / "noisy.wav")
    done = run(
        "patches",
        "score",
        saved,
        tmp_path / "noisy.wav",
        "--json",
        "--figures",
        "--out",
        tmp_path / "out",
    )
    expected = model.score(gk.load(tmp_path / "noisy.wav"))
    assert json.loads(done.out)["log_likelihood"] == pytest.approx(
        np.nanmean(expected["log_likelihood"].values)
    )
    with np.load(tmp_path / "out/noisy.maps.npz") as maps:
        assert np.array_equal(maps["probability"], expected["probability"].values)
    assert (tmp_path / "out/noisy.maps.png").is_file()


def test_one_bad_file_does_not_stop_scoring(run, saved, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(SPEECH / "john_1.flac", tmp_path / "in")
    gk.Sound(np.zeros(8000), 16_000).save(tmp_path / "in/silent.wav")
    done = run("patches", "score", saved, tmp_path / "in", "--json")
    good, bad = json.loads(done.out)
    assert (done.code, good["error"]) == (1, None)
    assert "silent" in bad["error"]


def test_evaluate_reports_each_score_beside_the_baseline(run, saved, tmp_path):
    done = run(
        "patches",
        "evaluate",
        saved,
        SPEECH / "cori_4.flac",
        "--masker",
        SPEECH / "john_1.flac",
        "--mixtures",
        3,
        "--json",
        "--out",
        tmp_path / "out",
    )
    rows = {row["score"]: row for row in json.loads(done.out)}
    assert rows["probability"]["auc"] > rows["energy"]["auc"]
    assert len(read_table(tmp_path / "out/by-channel.csv")) == 59


def test_training_will_not_overwrite_its_speech(run, tmp_path):
    speech = shutil.copy(SPEECH / "john_1.flac", tmp_path)
    done = run("patches", "train", tmp_path, "--out", speech)
    assert done.code == 2
    assert "also an input" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("score", SPEECH / "john_1.flac", SPEECH), "not a glimpsekit model"),
        (("sizes", SPEECH / "john_1.flac"), "cannot mask itself"),
        (("select", SPEECH, "--counts", "2.5"), "whole number"),
        (("select", SPEECH / "john_1.flac"), "cannot fill 5 folds"),
    ],
)
def test_bad_input_gets_one_line(run, arguments, message):
    done = run("patches", *arguments)
    assert done.code == 2
    assert message in done.err.splitlines()[-1]


def test_a_table_from_a_spreadsheet_is_interpolated(tmp_path):
    (tmp_path / "t.csv").write_text(
        "\ufeffChannel;Components\r\n20;50\r\n10;100,0\r\n", encoding="utf-8"
    )
    assert read_per_channel(tmp_path / "t.csv")["components"][::5][:6] == [
        100,
        100,
        100,
        75,
        50,
        50,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("channel,frames\n1,2\n1,3", "twice"),
        ("channel,frames\n64,2", "0 to 63"),
        ("channel,frames\n3,", "line 2"),
        ("channel,x\n1,2", "sets nothing"),
    ],
)
def test_a_wrong_table_is_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(gk.InputError, match=message):
        read_per_channel(tmp_path / "t.csv")
