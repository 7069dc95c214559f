"""What every command owes the files around it: it loses none, and names the one at fault."""

import shutil

import digit_strings
import numpy as np
import pytest

import glimpsekit as gk
from glimpsekit.tables import read_table

TINY_PATCHES = "--channels 2 --frames 2 --components 1"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, speech, noise):
    monkeypatch.chdir(tmp_path)
    digit_strings.write(tmp_path / "said", ["two six one", "five nine"])
    digit_strings.recognizer().save("model.npz")
    speech.save("talk/a.wav")
    noise.save("noise.wav")
    for name, sound in (("stereo", speech), ("stereo_noise", noise)):
        gk.Sound(np.stack([sound.samples, sound.samples[::-1]]), 16000).save(f"{name}.wav")
    gk.Sound(np.zeros(16000), 16000).save("silent.wav")
    speech.cut(0.5, 0.51).save("brief.wav")


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        ("enhance talk --out out", "out/a.wav"),
        ("mix talk --noise noise.wav --snr 0 --out out", "out/noise_+0dB/a.wav"),
        ("ladder talk --targets 1 --out out", "out/babble.wav"),
        ("ladder talk --targets 1 --out out", "out/a_k1.wav"),
        ("recognizer evaluate model.npz said --masker noise.wav --out out", "out/trials.csv"),
        ("recognizer train said --out old.wav", "old.wav"),
        (f"patches train talk {TINY_PATCHES} --out talk/a.txt", "talk/a.txt"),
        ("detector evaluate talk --noise noise.wav --out talk/a.txt", "talk/a.txt"),
        ("recognizer decode model.npz talk --out talk/a.TXT", "talk/a.TXT"),
    ],
)
def test_a_file_that_is_not_ours_is_not_replaced(run, tmp_path, command, theirs):
    path = tmp_path / theirs
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    ended = run(*command.split())
    assert (ended.code, path.read_text()) == (2, "mine")
    assert path.name.lower() in ended.err.lower()


def test_a_changed_upper_case_transcript_is_scored_again(run, tmp_path):
    for text in ("one", "nine"):
        (tmp_path / "talk" / "a.TXT").write_text(text + " " * len(text))
        assert run("recognizer", "decode", "model.npz", "talk", "--out", "heard.csv").code == 0
        assert read_table("heard.csv").text("said") == [text]


@pytest.mark.parametrize(
    "command",
    [
        "patches sizes stereo.wav --audio-channel 1 --masker stereo_noise.wav --mixtures 2",
        "recognizer evaluate model.npz said --masker stereo_noise.wav --pairs 2 --snr 0",
        "recognizer decode model.npz said --noise stereo_noise.wav --snr 0",
        "detector evaluate talk --noise stereo_noise.wav --snr 0",
        "ladder talk --noise stereo_noise.wav --targets 1 --out out",
    ],
)
def test_a_stereo_masker_is_taken_and_that_is_said_once(run, command):
    ended = run(*command.split(), "--workers", 1)
    assert (ended.code, ended.err.count("first of a masker's audio channels")) == (0, 1)


@pytest.mark.parametrize(
    ("command", "culprit"),
    [
        ("patches sizes talk brief.wav --masker noise.wav --mixtures 2", "brief.wav"),
        ("detector evaluate talk --noise noise.wav --noise silent.wav", "silent.wav is silent"),
        ("recognizer evaluate model.npz said --masker silent.wav", "silent.wav is silent"),
        ("ladder silent.wav --out out", "silent.wav is silent"),
        ("enhance stereo.wav --detector absent.npz --out out.wav", "absent.npz"),
    ],
)
def test_the_file_at_fault_is_named(run, command, culprit):
    ended = run(*command.split())
    assert ended.code == 2
    assert culprit in ended.err


def test_a_ladder_takes_mono_speech_and_finished_mixtures_in_one_folder(run, speech, noise):
    scene = gk.spatialize(speech, noise, target_deg=-90, masker_deg=0, snr_db=-20)
    scene.mixture.save("talk/0.wav")
    shutil.copy("talk/0.wav", "talk/z.wav")
    assert run("ladder", "talk", "--targets", 2, "--out", "out").code == 0
    made = read_table("out/manifest.csv").text("file")
    assert made == ["0_k2.wav", "a_k2.wav", "a_clean.wav", "z_k2.wav"]
