import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import glimpsekit as gk
from glimpsekit.corpus.transcripts import DIGITS

STORED = Path(__file__).parents[1] / "stored" / "listening_v1.sqlite"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_from_a_starter_to_a_report(run, folder):
    assert run("listen", "init", "digits").out == "digits.toml\n"
    options = ("--listeners", 4, "--threshold", -10, "--spread", 0)
    assert run("listen", "simulate", "digits.toml", "--out", "t.csv", *options).code == 0
    result = run("listen", "analyze", "t.csv", "--json", "--report", "r.html")
    assert json.loads(result.out)["threshold_50"] == pytest.approx(-10, abs=1.5)
    report = (folder / "r.html").read_text(encoding="utf-8")
    for text in ("4 simulated listeners", "reception thresholds", "predicts best", "Confusions"):
        assert text in report
    assert "simulated listeners: 4" in run("listen", "analyze", "t.csv").out


@pytest.mark.parametrize(
    ("command", "kind", "x", "conditions"),
    [
        (("mix", "--noise", "noise.wav", "--snr=-12,-6,0"), "consonants", "snr_db", 3),
        (("mix", "--noise", "noise.wav", "--snr=-12,-6,0"), "ladder", "kurtosis", 4),
        (("ladder", "--noise", "noise.wav", "--targets", "0.3,0.6,999"), "ladder", "kurtosis", 3),
    ],
)
def test_manifests_of_mix_and_ladder_are_taken_as_they_are(
    run, noise, command, kind, x, conditions
):
    noise.save("noise.wav")
    run(*command, gk.corpus.shipped("digits"), "--out", "made")
    run("listen", "init", kind, "--manifest", "made/manifest.csv", "--out", "tests/t.toml")
    assert run("listen", "simulate", "tests/t.toml", "--listeners", 2, "--out", "t.csv").code == 0
    summary = json.loads(run("listen", "analyze", "t.csv", "--json").out)
    assert (summary["x"], len(summary["scores"])) == (x, conditions)
    assert set(summary["confusions"][0]["labels"]) == set(DIGITS)
    assert ("noise" in gk.tables.read_table("t.csv").text("masker")) == (command[0] == "mix")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("serve absent.toml", "listen init"),
        ("analyze absent.toml", "no responses"),
        ("analyze t.csv --x level", "no column 'level'"),
        ("analyze t.csv --report t.csv", "also an input"),
        ("analyze t.csv --guess 25", "guess is 25"),
        ("export s.toml --out s.sqlite", "also an input"),
        ("export s.sqlite --out s.toml", "another suffix"),
        ("simulate s.toml --out s.sqlite", "also an input"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(run, folder, arguments, message):
    (folder / "t.csv").write_text("snr,correct\n0,1\n-3,0\n")
    (folder / "s.sqlite").write_bytes(STORED.read_bytes())
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run("listen", *arguments.split())
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_without_the_extra_a_table_is_analysed_and_serving_names_the_install_line(tmp_path):
    script = (
        "import sys; sys.modules.update(flask=None, waitress=None, statsmodels=None, pandas=None); "
        "from glimpsekit.cli.main import main; main()"
    )

    def listen(*arguments):
        command = [sys.executable, "-c", script, "listen", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "t.csv").write_text("snr,score\n-6,0.2\n-3,0.5\n0,0.8\n")
    assert json.loads(listen("analyze", "t.csv", "--json").stdout)["slope"] > 0
    refused = listen("demo")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "pip install" in refused.stderr and "[listen]" in refused.stderr


def test_a_port_in_use_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("listen", "demo", "--port", taken.getsockname()[1])
    assert result.code == 2
    assert "choose another --port" in result.err
