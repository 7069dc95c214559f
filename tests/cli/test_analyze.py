import csv
import json
import re

import numpy as np
import pystoi
import pytest
import scipy.stats
import soundfile

import glimpsekit as gk

NAMES = ["snr_db", "gp", "extended_gp", "hegp", "dwgp", "kurtosis", "stoi", "estoi", "sii"]


@pytest.fixture
def analyze(run):
    def call(*arguments):
        result = run("analyze", *arguments, "--json")
        assert result.code == 0, result.err
        return json.loads(result.out)

    return call


def assert_refused(result, words):
    assert (result.code, result.out) == (2, "")
    assert len(result.err.splitlines()) == 1
    assert words in result.err


def test_numbers_are_those_of_the_mixture_by_other_means(analyze, files):
    row = analyze(files.speech, "--noise", files.noise, "--snr", -4, "--seed", 3)
    scene = gk.mix(gk.load(files.speech), gk.load(files.noise), snr_db=-4, rng=3)
    clean, mixed = scene.target.samples.astype(float), scene.mixture.samples.astype(float)
    above = gk.ratemap(scene.target).db > gk.ratemap(scene.masker).db + 3
    assert list(row) == NAMES
    assert row["gp"] == pytest.approx(above.mean(), abs=2e-4)
    assert row["kurtosis"] == pytest.approx(scipy.stats.kurtosis(mixed), abs=1e-4)
    assert row["stoi"] == pytest.approx(pystoi.stoi(clean, mixed, 16000), abs=1e-4)
    assert row["estoi"] == pytest.approx(pystoi.stoi(clean, mixed, 16000, extended=True), abs=1e-4)


def test_aligned_real_tokens_give_the_authors_values(analyze, data, tmp_path):
    with (data.parent / "expected" / "glimpse_metrics.csv").open() as file:
        expected = list(csv.DictReader(file))[:4]
    for line in expected:
        speech, noise = gk.load(next(data.glob(f"confusions/**/{line['token']}"))).split()
        gain_db = float(line["speech_gain_db"])
        gk.save_all({tmp_path / "s.wav": speech.gained(gain_db), tmp_path / "n.wav": noise})
        row = analyze(tmp_path / "s.wav", "--noise", tmp_path / "n.wav")
        for name in ("extended_gp", "hegp", "dwgp"):
            assert row[name] == pytest.approx(float(line[name]), abs=0.002)


def test_several_snrs_equal_one_at_a_time(analyze, files):
    common = (files.speech, "--noise", files.noise)
    rows = analyze(*common, "--snr", "-6:0:6", "--snr", "\u22129")
    assert rows == [analyze(*common, f"--snr={snr_db}") for snr_db in (-6, 0, -9)]


def test_the_table_says_what_each_number_means(run, files):
    lines = run("analyze", files.speech, "--noise", files.noise, "--snr", 0).out.splitlines()
    assert [line.split()[0] for line in lines[1:10]] == NAMES
    assert "where the speech beats the noise" in lines[2]


@pytest.mark.parametrize(
    ("name", "subtype", "gain"),
    [("a.WAV", "PCM_24", 1), ("речь 1.flac", "PCM_24", 0.1), ("a.aiff", "FLOAT", 30)],
)
def test_encoding_name_and_gain_change_nothing(
    analyze, files, speech, tmp_path, name, subtype, gain
):
    soundfile.write(tmp_path / name, speech.samples * gain, speech.rate_hz, subtype)
    rest = ("--noise", files.noise, "--snr", 0)
    assert analyze(tmp_path / name, *rest) == pytest.approx(analyze(files.speech, *rest), abs=1e-3)


def test_every_real_format_is_analysed(run, data, files, tmp_path):
    table = tmp_path / "formats.csv"
    result = run("analyze", data / "formats", "--noise", files.noise, "--snr", 0, "--out", table)
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert result.code == 0, result.err
    assert {row["file"] for row in rows} >= {path.name for path in data.glob("formats/*.[wW]*")}
    assert all(0 <= float(row["gp"]) <= 1 for row in rows)


def test_each_audio_channel_gets_a_result_or_one_is_picked(analyze, files, speech, tmp_path):
    gk.Sound(np.stack([speech.samples, speech.samples / 10]), 16000).save(tmp_path / "two.wav")
    rest = ("--noise", files.noise, "--snr", 0)
    left, right = analyze(tmp_path / "two.wav", *rest)
    assert left["ear_snr_db"] - right["ear_snr_db"] == pytest.approx(20, abs=0.01)
    assert left["gp_either_ear"] == left["gp"] > right["gp"]
    picked = analyze(tmp_path / "two.wav", *rest, "--audio-channel", 1)
    assert picked == pytest.approx(analyze(files.speech, *rest), abs=1e-3)


def test_the_ear_away_from_the_noise_glimpses_more(analyze, files):
    left, right = analyze(files.speech, "--noise", files.noise, "--snr", -6, "--masker-deg", -90)
    assert left["gp"] > 2 * right["gp"]
    assert left["gp_either_ear"] >= left["gp"]


def test_an_undefined_measure_is_null_with_a_reason(analyze, files, speech, tmp_path):
    speech.cut(0.5, 0.75).save(tmp_path / "token.wav")
    row = analyze(tmp_path / "token.wav", "--noise", files.noise, "--snr", 0)
    assert (row["stoi"], row["estoi"]) == (None, None)
    assert "stoi" in row["reason"]
    assert row["gp"] > 0


def test_a_looped_or_narrow_noise_is_mentioned(analyze, files, noise, tmp_path):
    noise.cut(0, 0.5).resampled(8000).save(tmp_path / "short.wav")
    notes = analyze(files.speech, "--noise", tmp_path / "short.wav", "--snr", 0)["notes"]
    assert "looped" in notes
    assert "4000 Hz" in notes


def test_a_processing_delay_is_taken_out_and_reported(analyze, files, speech, tmp_path):
    gk.Sound(np.pad(speech.samples, (160, 0)), 16000).save(tmp_path / "late.wav")
    row = analyze(tmp_path / "late.wav", "--clean", files.speech)
    assert row["delay_s"] == pytest.approx(0.01)
    assert row["stoi"] > 0.999


def test_a_noisy_file_alone_gets_a_blind_estimate(analyze, speech, noise, tmp_path):
    scene = gk.mix(speech, noise, snr_db=3)
    scene.mixture.save(tmp_path / "noisy.wav")
    row = analyze(tmp_path / "noisy.wav", "--report", tmp_path / "blind.html")
    assert row["blind_gp"] == pytest.approx(gk.glimpses(scene).proportion, abs=0.04)
    spans = [part["end_s"] - part["start_s"] for part in row["course"]]
    mean = np.average([part["blind_gp"] for part in row["course"]], weights=spans)
    assert mean == pytest.approx(row["blind_gp"], abs=0.002)
    assert (tmp_path / "blind.html").read_text(encoding="utf-8").count("<audio") == 2


def test_the_report_is_offline_and_small_for_long_audio(analyze, files, speech, tmp_path):
    gk.Sound(np.tile(speech.samples, 30), 16000).save(tmp_path / "a&b.wav")
    analyze(
        tmp_path / "a&b.wav", "--noise", files.noise, "--snr", 0, "--report", tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert (page.count("<audio"), page.count("<img")) == (3, 3)
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    assert "a&amp;b.wav" in page
    assert len(page) < 3e6


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (b"not audio at all", "not audio"),
        (np.zeros(16000), "silent"),
        (np.array([0.1, np.nan] * 8000), "NaN"),
    ],
    ids=["missing", "empty", "text", "silent", "nan"],
)
def test_bad_audio_gets_one_line_and_status_2(run, files, tmp_path, content, words):
    bad = tmp_path / "bad.wav"
    if isinstance(content, bytes):
        bad.write_bytes(content)
    elif content is not None:
        soundfile.write(bad, content, 16000, "FLOAT")
    assert_refused(run("analyze", bad, "--noise", files.noise, "--snr", 0), words)
    assert_refused(run("analyze", files.speech, "--noise", bad, "--snr", 0), words)


def test_options_that_cannot_be_honoured_are_refused(run, files):
    mixing = (files.speech, "--noise", files.noise)
    assert_refused(run("analyze", *mixing), "SNR")
    assert_refused(run("analyze", files.speech, "--snr", 0), "needs a noise")
    assert_refused(run("analyze", *mixing, "--snr", "nan"), "finite")
    assert_refused(run("analyze", *mixing, "--snr", 0, "--measures", "pesq"), "choose from")
    assert_refused(run("analyze", *mixing, "--clean", files.speech), "--noise or --clean")


@pytest.mark.parametrize("option", ["--report", "--out"])
def test_an_output_never_replaces_an_input(run, files, option):
    before = files.noise.read_bytes()
    result = run("analyze", files.speech, "--noise", files.noise, "--snr", 0, option, files.noise)
    assert_refused(result, "also an input")
    assert files.noise.read_bytes() == before
