import csv
import json
import shutil

import numpy as np
import pandas
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import glimpsekit as gk
from glimpsekit.measures import suite
from glimpsekit.workflows.summary import Summary

QUICK = {"measures": ["gp", "kurtosis"], "snr_db": [-6, 3]}


@pytest.fixture
def folder(files, tmp_path):
    """Three sentences among the clutter that real folders hold."""
    folder = tmp_path / "speech"
    folder.mkdir()
    for path in files.folder.glob("*_1.*"):
        shutil.copy(path, folder)
    for name in (".DS_Store", "._cori_1.flac"):
        (folder / name).write_bytes(b"\0\5\26\7")
    return folder


def test_a_row_is_what_its_seed_gives_for_that_file_alone(files, folder):
    rows = gk.analyze_files(folder, files.noise, snr_db=[-6, 3])
    assert len(rows) == 6
    for row in rows:
        (alone,) = gk.analyze(
            folder / row["file"], files.noise, snr_db=row["snr_db"], seed=row["seed"]
        )
        assert alone.items() <= row.items()


def test_other_files_never_change_a_files_rows(files, folder):
    some = gk.analyze_files(folder / "j*.flac", files.noise, **QUICK)
    assert list(some) == gk.analyze_files(files.folder, files.noise, **QUICK)[8:10]


@pytest.mark.parametrize("name", ["table.csv", "table.jsonl"])
def test_pandas_reads_the_table_as_it_takes_the_records(files, folder, tmp_path, name):
    rows = gk.analyze_files(folder, files.noise, out=tmp_path / name, **QUICK)
    path = tmp_path / name
    read = pandas.read_csv(path) if name.endswith("csv") else pandas.read_json(path, lines=True)
    given_rows = pandas.DataFrame(rows)
    assert list(read.columns) == list(given_rows.columns)
    assert list(read.columns[:5]) == ["file", "noise", "snr_db", "gp", "kurtosis"]
    assert read["gp"].to_numpy() == pytest.approx(given_rows["gp"].to_numpy())


def test_each_sound_is_filtered_once_and_nothing_unasked_is_computed(files, folder, monkeypatch):
    calls = []
    monkeypatch.setattr(suite, "ratemap", lambda *a, **k: calls.append(1) or gk.ratemap(*a, **k))
    for name in ("Reference", "index_ratemap"):
        monkeypatch.setattr(suite, name, None)
    rows = gk.analyze_files(folder, [files.noise, files.speech], snr_db=range(6), measures=["gp"])
    assert (len(rows), rows.failed, len(calls)) == (36, 0, 3 * (1 + 2))


def test_a_bad_file_is_a_row_and_a_failing_status(run, files, folder, tmp_path):
    (folder / "broken.wav").write_text("not audio")
    result = run("analyze", folder, "--noise", files.noise, "--snr", 0, "--out", tmp_path / "t.csv")
    table = pandas.read_csv(tmp_path / "t.csv")
    assert result.code == 1
    assert "not audio" in table["error"][0]
    assert list(table["gp"].notna()) == [False, True, True, True]


def test_only_what_has_changed_is_done_again(files, folder, speech, tmp_path):
    def again(**changes):
        return gk.analyze_files(folder, files.noise, out=tmp_path / "t.csv", **{**QUICK, **changes})

    first, second = again(), again()
    assert (first.reused, second.reused, second) == (0, 3, first)
    speech.save(folder / "john_1.flac")
    third = again()
    assert (third.reused, third) == (2, gk.analyze_files(folder, files.noise, **QUICK))
    for change in ({"seed": 1}, {"threshold_db": 0}, {"snr_db": [-6, 4]}, {"level": "active"}):
        again()
        assert again(**change).reused == 0


def test_odd_names_stay_text_in_the_table_and_the_report(files, speech, tmp_path):
    names = ["=1+1.wav", "a,b;'c'.wav", "@x &amp; $y^$.wav"]
    for name in names:
        speech.save(tmp_path / "in" / name)
    out, report = tmp_path / "t.csv", tmp_path / "r.html"
    gk.analyze_files(tmp_path / "in", tmp_path / "in", out=out, report=report, **QUICK)
    with out.open(encoding="utf-8") as file:
        cells = {cell for row in csv.DictReader(file) for cell in (row["file"], row["noise"])}
    assert cells == {"'=1+1.wav", "a,b;'c'.wav", "'@x &amp; $y^$.wav"}
    assert set(gk.tables.read_table(out).text("file")) == set(names)
    assert "@x &amp;amp; $y^$.wav" in report.read_text(encoding="utf-8")


def test_systems_are_compared_with_clean_files_paired_by_name(folder, noise, tmp_path):
    for path in folder.glob("[!.]*.flac"):
        for system, snr_db in (("good", 15), ("poor", -5)):
            mixture = gk.mix(gk.load(path), noise, snr_db=snr_db).mixture
            mixture.save(tmp_path / "systems" / system / f"{path.stem}.wav")
    noise.save(tmp_path / "systems" / "poor" / "stray.wav")
    rows = gk.analyze_files(tmp_path / "systems", clean=folder, report=tmp_path / "r.html")
    means = pandas.DataFrame(rows[:-1]).groupby("condition")["estoi"].mean()
    assert means["good"] > means["poor"] + 0.3
    assert "no clean file has the name of poor/stray.wav" in rows[-1]["error"]
    assert "The worst files" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_folder_alone_is_analysed_blind(folder):
    for row in gk.analyze_files(folder, measures=["blind_gp"]):
        expected = gk.detect(gk.load(folder / row["file"])).proportion
        assert row["blind_gp"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "file,snr_db,talker\nspeech/cori_1.flac,-1.5,a\nspeech/john_1.flac,3,b\n",
        "\ufeffMy study;;\r\n;;\r\nFile; SNR ;talker\r\nspeech\\cori_1.flac;-1,5;a\r\n;;\r\n"
        " speech\\john_1.flac ;3;b\r\n",
    ],
)
def test_a_manifest_as_a_spreadsheet_saves_it(run, files, folder, tmp_path, text):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8", newline="")
    rows = json.loads(run("analyze", tmp_path / "list.csv", "--noise", files.noise, "--json").out)
    assert [(row["talker"], row["snr_db"]) for row in rows] == [("a", -1.5), ("b", 3)]
    (tmp_path / "list.csv").write_text("file\nspeech/cori_1.flac\n")
    (plain,) = gk.analyze_files(tmp_path / "list.csv", files.noise, snr_db=-1.5)
    assert rows[0]["gp"] == plain["gp"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name\nspeech/cori_1.flac\n", "file"),
        ("file\n", "lists no files"),
        ("file,snr\nspeech/cori_1.flac,3\n", "both in the manifest and an argument"),
    ],
)
def test_an_unusable_manifest_is_refused_by_cause(files, tmp_path, text, words):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(gk.InputError, match=words):
        gk.analyze_files(tmp_path / "list.csv", files.noise, snr_db=0)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=40, unique=True))
def test_the_summary_has_students_interval_and_the_lowest_files(values):
    summary = Summary(["gp"], by_snr=True)
    for index, value in enumerate(values):
        summary.add({"file": index, "snr_db": 0, "gp": value, "audio_channel": None, "error": None})
    (mean,) = summary.means()
    half = scipy.stats.t.ppf(0.975, len(values) - 1) * scipy.stats.sem(values)
    assert [mean["low"], mean["high"]] == pytest.approx(
        np.mean(values) + np.array([-half, half]), abs=1e-9
    )
    assert [row["gp"] for row in summary.worst()] == sorted(values)[:10]
