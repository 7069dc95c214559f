import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
import soundfile

import glimpsekit as gk


def manifest(folder):
    with (folder / "manifest.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def samples(path):
    return soundfile.read(path)[0]


def power_db(values):
    return 10 * np.log10(np.mean(np.square(values)))


@pytest.fixture
def three(files, tmp_path):
    """A folder of three sentences with their transcripts."""
    folder = tmp_path / "speech"
    folder.mkdir()
    for path in files.folder.glob("*_1.*"):
        shutil.copy(path, folder)
    return folder


@pytest.mark.parametrize("snr_db", [-25, 12])
def test_the_files_hold_the_snr_and_never_clip(run, files, tmp_path, snr_db):
    out = tmp_path / "mix.flac"
    run("mix", files.speech, "--noise", files.noise, "--snr", snr_db, "--out", out, "--parts")
    mixture, speech, noise = (
        samples(tmp_path / f"mix{end}.flac") for end in ("", "_speech", "_noise")
    )
    assert power_db(speech) - power_db(noise) == pytest.approx(snr_db, abs=0.01)
    assert speech + noise == pytest.approx(mixture, abs=1e-4)
    assert np.abs(mixture).max() < 1


def test_a_set_has_one_gain_and_the_snrs_that_it_lists(run, files, three, tmp_path):
    out = tmp_path / "set"
    assert run("mix", three, "--noise", files.noise, "--snr", "-20,5", "--out", out).code == 0
    rows = manifest(out)
    (gain_db,) = {float(row["gain_db"]) for row in rows}
    assert (len(rows), gain_db < 0) == (6, True)
    for row in rows:
        mixture, speech = (
            samples(out / row["file"]),
            samples(out / row["source"]) * 10 ** (gain_db / 20),
        )
        achieved_db = power_db(speech) - power_db(mixture - speech)
        assert achieved_db == pytest.approx(float(row["snr_db"]), abs=0.01)
        assert achieved_db == pytest.approx(float(row["achieved_snr_db"]), abs=0.01)
        assert float(row["kurtosis"]) == pytest.approx(scipy.stats.kurtosis(mixture), abs=1e-3)
        assert row["answer"]
        assert np.abs(mixture).max() < 1


@pytest.mark.parametrize(
    "options",
    [
        ("--snr", "-3,3", "--seed", 5),
        ("--gp", 0.2, "--trim", "--level", "active"),
        ("--snr", 0, "--target-deg", 30, "--masker-deg", "-90,90"),
    ],
)
def test_a_manifest_remakes_its_set_exactly(run, files, three, tmp_path, options):
    first, second = tmp_path / "first", tmp_path / "second"
    run("mix", three, "--noise", files.noise, *options, "--out", first)
    assert run("mix", first / "manifest.csv", "--out", second).code == 0
    assert manifest(first) == manifest(second)
    for row in manifest(first):
        assert np.array_equal(samples(first / row["file"]), samples(second / row["file"]))


def test_a_changed_source_is_not_passed_off_as_the_set(run, files, three, speech, tmp_path):
    run("mix", three, "--noise", files.noise, "--snr", 0, "--out", tmp_path / "first")
    speech.save(three / "john_1.flac")
    result = run("mix", tmp_path / "first" / "manifest.csv", "--out", tmp_path / "second")
    assert result.code == 1
    assert "john_1.flac or its noise is not what the set was made from" in result.err


def test_a_stored_manifest_opens_and_gives_its_own_numbers(run, files, tmp_path):
    stored = Path(__file__).parents[1] / "stored" / "stimulus_manifest_v1.csv"
    (tmp_path / "set").mkdir()
    shutil.copy(stored, tmp_path / "set" / "manifest.csv")
    shutil.copytree(files.folder, tmp_path / "speech")
    assert run("mix", tmp_path / "set" / "manifest.csv", "--out", tmp_path / "again").code == 0
    for old, new in zip(manifest(tmp_path / "set"), manifest(tmp_path / "again"), strict=True):
        measured = scipy.stats.kurtosis(samples(tmp_path / "again" / new["file"]))
        assert measured == pytest.approx(float(old["kurtosis"]), abs=1e-3)
        assert float(new["gp"]) == pytest.approx(float(old["gp"]), abs=1e-3)


def test_maskers_are_matched_on_what_they_leave_audible(run, files, three, tmp_path):
    talker, out = tmp_path / "talker.wav", tmp_path / "set"
    run("noise", files.folder, "--kind", "talker", "--duration", 10, "--out", talker)
    run("mix", three, "--noise", files.noise, "--noise", talker, "--gp", 0.2, "--out", out)
    rows = manifest(out)
    for row in rows:
        speech = gk.load(out / row["source"]).gained(float(row["gain_db"]))
        rest = gk.Sound(gk.load(out / row["file"]).samples - speech.samples, speech.rate_hz)
        assert gk.glimpses(gk.Scene(speech, rest)).proportion == pytest.approx(0.2, abs=0.002)
    steady, speaking = (np.mean([float(r["snr_db"]) for r in rows[i::2]]) for i in range(2))
    assert speaking < steady - 3


def test_analysing_a_set_gives_the_numbers_of_its_manifest(run, files, three, tmp_path):
    out = tmp_path / "set"
    run("mix", three, "--noise", files.noise, "--snr", "-6,6", "--out", out)
    from_set = json.loads(run("analyze", out / "manifest.csv", "--json").out)
    direct = json.loads(
        run("analyze", three, "--noise", files.noise, "--snr", "-6,6", "--json").out
    )
    assert [row["gp"] for row in from_set] == [float(row["gp"]) for row in manifest(out)]
    assert [row["stoi"] for row in from_set] == [row["stoi"] for row in direct]


def test_a_lost_stimulus_is_made_again_and_the_set_is_never_its_own_input(run, files, three):
    arguments = ("mix", three, "--noise", files.noise, "--snr", 0, "--out", three / "set")
    run(*arguments)
    before = manifest(three / "set")
    (three / "set" / before[1]["file"]).unlink()
    assert "2 files were done by an earlier run" in run(*arguments).err
    assert manifest(three / "set") == before
    assert (three / "set" / before[1]["file"]).exists()


def test_a_users_own_manifest_is_not_replaced(run, files, three, tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "manifest.csv").write_text("mine")
    assert (
        run("mix", three, "--noise", files.noise, "--snr", 0, "--out", tmp_path / "set").code == 2
    )
    assert (tmp_path / "set" / "manifest.csv").read_text() == "mine"


def test_a_recipe_that_lost_its_snr_is_refused(run, files, three, tmp_path):
    run("mix", three, "--noise", files.noise, "--snr", -7, "--out", tmp_path / "set")
    table = tmp_path / "set" / "manifest.csv"
    table.write_text(table.read_text().replace(",-7.0,", ",,", 1))
    result = run("analyze", table)
    assert result.code == 2
    assert "line 2 is no recipe: it has no snr_db" in result.err


def test_a_manifest_cannot_write_outside_its_set(run, files, three, tmp_path):
    run("mix", three, "--noise", files.noise, "--snr", 0, "--out", tmp_path / "set")
    table = tmp_path / "set" / "manifest.csv"
    table.write_text(table.read_text().replace("noise_+0dB/cori_1.wav", "../out.wav"))
    assert run("mix", table, "--out", tmp_path / "again").code == 2
    assert not (tmp_path / "out.wav").exists()


def test_noises_fluctuate_as_their_kinds_should_and_follow_the_seed(run, files, tmp_path):
    def made(*options):
        run("noise", files.folder, "--duration", 8, "--out", tmp_path / "n.wav", *options)
        return samples(tmp_path / "n.wav")

    steady, babble, talker = (made("--kind", kind) for kind in ("ssn", "babble", "talker"))
    assert len(steady) == 8 * 16000
    assert abs(scipy.stats.kurtosis(steady)) < 0.1
    assert 0.1 < scipy.stats.kurtosis(babble) < scipy.stats.kurtosis(talker) / 3
    assert scipy.stats.kurtosis(made("--kind", "modulated", "--talkers", 1)) > 3
    assert np.array_equal(steady, made("--seed", 0))
    assert not np.array_equal(steady, made("--seed", 1))
