import json
import socket
from pathlib import Path

import pytest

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


def test_a_port_in_use_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("listen", "demo", "--port", taken.getsockname()[1])
    assert result.code == 2
    assert "choose another --port" in result.err
