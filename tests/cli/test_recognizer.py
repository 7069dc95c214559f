import json

import digit_strings
import numpy as np
import pytest

import glimpsekit as gk

TEXTS = ["two six one", "five nine", "four zero eight"]


@pytest.fixture
def model(tmp_path):
    digit_strings.recognizer().save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.fixture
def files(tmp_path):
    return digit_strings.write(tmp_path / "said", TEXTS)


def test_a_trained_model_decodes_and_scores_a_folder(run, tmp_path, files):
    digit_strings.write(tmp_path / "train", digit_strings.sentences(20), seed=0)
    trained = run("recognizer", "train", tmp_path / "train", "--out", tmp_path / "m.npz")
    assert (trained.code, trained.out) == (0, str(gk.Grammar.load("digits")))
    decoded = run("recognizer", "decode", tmp_path / "m.npz", tmp_path / "said", "--json")
    assert [row["heard"] for row in json.loads(decoded.out)] == TEXTS
    assert "100.0 (" in decoded.err


def test_decoding_in_noise_writes_the_voice_and_a_page(run, tmp_path, model, files, speech):
    speech.save(tmp_path / "rival.wav")
    result = run(
        *("recognizer", "decode", model, files[0], "--noise", tmp_path / "rival.wav", "--snr", -3),
        *("--voice", tmp_path / "voice.wav", "--report", tmp_path / "page.html"),
    )
    assert TEXTS[0] in result.out
    assert gk.stoi(gk.load(files[0]), gk.load(tmp_path / "voice.wav")) > 0.8
    page = (tmp_path / "page.html").read_text()
    assert (page.count("<img"), page.count("<audio")) == (1, 2)


def test_each_audio_channel_gets_its_own_words(run, tmp_path, model, files):
    tracks = [np.pad(s.samples, (0, 48_000 - s.length)) for s in map(gk.load, files[:2])]
    gk.Sound(np.array(tracks), 16_000).save(tmp_path / "both.wav")
    rows = json.loads(run("recognizer", "decode", model, tmp_path / "both.wav", "--json").out)
    assert [(row["audio_channel"], row["heard"]) for row in rows] == list(enumerate(TEXTS[:2]))


def test_one_bad_file_does_not_stop_a_folder(run, tmp_path, model, files):
    files[1].write_text("not audio")
    result = run("recognizer", "decode", model, tmp_path / "said", "--out", tmp_path / "t.csv")
    assert result.code == 1 and "01.wav" in result.err
    assert list(gk.tables.read_table(tmp_path / "t.csv").text("heard"))[::2] == TEXTS[::2]


def test_evaluation_writes_its_tables_and_report(run, tmp_path, model, files):
    result = run(
        *("recognizer", "evaluate", model, tmp_path / "said", "--pairs", 3, "--snr", "0,-6"),
        *("--masker", gk.corpus.shipped("sentences"), "--known-level", "--out", tmp_path / "run"),
        "--json",
    )
    overall = {r["method"]: r["accuracy"] for r in json.loads(result.out) if r["snr_db"] is None}
    assert overall["oracle"] >= 0.9 > overall["none"]
    assert len(gk.tables.read_table(tmp_path / "run/trials.csv").text("heard")) == 12
    assert (tmp_path / "run/report.html").read_text().count("<img") == 2


@pytest.mark.parametrize(
    ("transcript", "cause"),
    [
        ("five ninety", "'ninety' is outside the grammar"),
        (None, "no transcript"),
        ("five " * 90, "too short"),
    ],
)
def test_a_bad_transcript_is_named(run, tmp_path, transcript, cause):
    files = digit_strings.write(tmp_path, digit_strings.sentences(10))
    files[1].with_suffix(".txt").unlink()
    if transcript:
        files[1].with_suffix(".txt").write_text(transcript)
    result = run("recognizer", "train", tmp_path, "--grammar", "digits", "--out", tmp_path / "m")
    assert result.code == 2 and "01.wav" in result.err and cause in result.err
    assert not (tmp_path / "m").exists()


def test_bad_decoding_requests_get_one_line_and_lose_nothing(run, tmp_path, model, files):
    gk.load(files[0]).cut(0.1, 0.15).save(tmp_path / "brief.wav")
    before = files[0].read_bytes()
    for cause, arguments in [
        ("brief.wav lasts 0.05 s, too short", [tmp_path / "brief.wav"]),
        ("also an input", [files[0], "--voice", files[0]]),
        ("also an input", [files[0], "--out", files[0].with_suffix(".txt")]),
        ("one mono recording", [*files, "--voice", tmp_path / "v.wav"]),
        ("give --noise", [files[0], "--method", "oracle"]),
        ("outside the grammar", [*files, "--require", "white"]),
    ]:
        result = run("recognizer", "decode", model, *arguments)
        assert result.code == 2 and cause in result.err.splitlines()[-1]
    assert files[0].read_bytes() == before


def test_the_shipped_detector_lets_digits_be_heard_in_noise(run, tmp_path, model, files, noise):
    gk.mix(gk.load(files[0]), noise, snr_db=0).mixture.save(tmp_path / "noisy.wav")
    plain, blind = (
        run("recognizer", "decode", model, tmp_path / "noisy.wav", "--method", method, "--json")
        for method in ("none", "detector")
    )
    assert json.loads(blind.out)["heard"] == TEXTS[0] != json.loads(plain.out)["heard"]
