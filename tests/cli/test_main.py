import json
import os
import subprocess
import sys

import pytest

import glimpsekit as gk
from glimpsekit.cli.main import COMMANDS
from glimpsekit.cli.options import NUMBERS


def program(*arguments, flags=(), **environment):
    command = [sys.executable, *flags, "-m", "glimpsekit", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env={**os.environ, **environment})


def test_help_lists_every_command_without_a_heavy_import():
    result = program("--help", flags=["-X", "importtime"])
    imported = {line.split(b"|")[-1].strip().split(b".")[0] for line in result.stderr.splitlines()}
    assert all(name.encode() in result.stdout for name in COMMANDS)
    assert b"click" in imported
    assert not imported & {b"numba", b"scipy", b"matplotlib", b"numpy"}


def test_only_the_first_run_says_that_it_compiles(files, tmp_path):
    arguments = ("analyze", files.speech, "--noise", files.noise, "--snr", 0, "--measures", "gp")
    first, second = (program(*arguments, "--json", NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert b"Compiling" in first.stderr
    assert b"Compiling" not in second.stderr
    assert json.loads(first.stdout) == json.loads(second.stdout)


def test_a_console_without_unicode_still_gets_the_result(files, speech, tmp_path):
    speech.save(tmp_path / "речь.wav")
    arguments = (tmp_path, "--noise", files.noise, "--snr", 0, "--measures", "kurtosis")
    result = program("analyze", *arguments, PYTHONIOENCODING="cp1252")
    assert result.returncode == 0
    assert rb"\u0440" in result.stdout


@pytest.mark.parametrize(
    ("text", "numbers"),
    [("-6,0, 6", (-6, 0, 6)), ("6:-3:3", (6, 3, 0, -3)), ("0:0.3:0.1", (0, 0.1, 0.2, 0.3))],
)
def test_lists_and_ranges_of_numbers(text, numbers):
    assert NUMBERS.convert(text, None, None) == numbers


@pytest.mark.parametrize("text", ["", "six", "0:9", "0:9:0", "0:1e9:1"])
def test_a_bad_list_of_numbers_is_refused(run, files, text):
    result = run("analyze", files.speech, "--noise", files.noise, "--snr", text)
    assert result.code == 2
    assert "-9:9:3" in result.err


def test_the_demo_writes_sounds_that_add_up_and_two_reports(run, tmp_path):
    result = run("demo", "--out", tmp_path)
    speech, noise, mixture, heard = (
        gk.load(tmp_path / f"{name}.wav") for name in ("speech", "noise", "mixture", "glimpses")
    )
    assert result.code == 0
    assert "blind_gp" in result.out
    assert "synthetic" in result.err
    assert speech.samples + noise.samples == pytest.approx(mixture.samples, abs=1e-4)
    assert gk.stoi(speech, heard) > gk.stoi(speech, mixture)
    assert {path.name for path in tmp_path.glob("*.html")} == {"report.html", "blind.html"}


def test_the_demo_spares_a_users_files(run, tmp_path):
    (tmp_path / "speech.wav").write_text("mine")
    assert run("demo", "--out", tmp_path).code == 2
    assert (tmp_path / "speech.wav").read_text() == "mine"
