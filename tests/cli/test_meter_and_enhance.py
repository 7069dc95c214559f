import io
import json
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from threadpoolctl import threadpool_limits

import glimpsekit as gk
from glimpsekit.enhancement import EnhancerStream
from glimpsekit.workflows.streams import pipe


@pytest.fixture(scope="module")
def ears(speech, noise):
    return gk.spatialize(speech, noise, masker_deg=60, snr_db=-6).mixture.gained(-12)


class Trickle(io.BytesIO):
    """A pipe whose reads end anywhere, even within a sample."""

    def read1(self, size):
        return self.read(min(size, 1001))


class Card:
    """Stands in for a sounddevice stream. It plays `rows` in, and then Ctrl-C is pressed."""

    def __init__(self, rows):
        self.waiting, self.played, self.running = rows.T, [], False

    def start(self):
        self.running = True

    def close(self):
        self.running = False

    def read(self, frames):
        if len(self.waiting) < frames:
            raise KeyboardInterrupt
        block, self.waiting = np.split(self.waiting, [frames])
        return block, False

    def write(self, block):
        self.played.append(block)


@pytest.fixture
def plug_in(monkeypatch):
    def plug(rows):
        card = Card(np.atleast_2d(rows))

        def query(device, kind):
            if device is not None:
                raise ValueError(f"No {kind} device matching {device!r}")
            return {"default_samplerate": 16_000.0}

        opening = dict.fromkeys(["Stream", "InputStream"], lambda **_: card)
        module = SimpleNamespace(query_devices=query, PortAudioError=RuntimeError, **opening)
        monkeypatch.setitem(sys.modules, "sounddevice", module)
        return card

    return plug


def feed(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=Trickle(data)))


def test_the_meter_reads_a_file_a_pipe_and_a_microphone_alike(
    run, speech, tmp_path, monkeypatch, plug_in
):
    speech = speech.cut(0, 2)
    speech.save(tmp_path / "a.wav")
    printed = run("meter", tmp_path / "a.wav", "--json").out
    last, window = json.loads(printed.splitlines()[-1]), speech.samples[-16_000:].astype(float)
    expected = [2, stats.kurtosis(window), 20 * np.log10(window.std())]
    assert [last["time_s"], last["kurtosis"], last["level_db"]] == pytest.approx(expected)
    feed(monkeypatch, speech.samples.tobytes())
    assert run("meter", "-", "--rate", 16_000, "--encoding", "f32le", "--json").out == printed
    card = plug_in(speech.samples)
    assert run("meter", "--live", "--json").out == printed
    assert not card.running


def test_the_meter_gives_each_audio_channel_and_null_in_silence(run, speech, tmp_path):
    gk.Sound(np.stack([speech.samples, 0 * speech.samples]), 16_000).save(tmp_path / "a.wav")
    lines = run("meter", tmp_path / "a.wav", "--json", "--hop", 1).out.splitlines()
    silent = {"time_s": 1, "audio_channel": 1, "kurtosis": None, "level_db": None}
    assert json.loads(lines[1]) == silent
    first, second = run("meter", tmp_path / "a.wav", "--hop", 1).out.splitlines()[:2]
    assert f"k ={json.loads(lines[0])['kurtosis']:6.2f} |#" in first
    assert second.endswith("silence")


@pytest.mark.parametrize(("encoding", "scale"), [("<i2", 2**15), ("<i4", 2**31), ("<f4", 1)])
def test_a_pipe_gives_the_streams_samples_in_kind(ears, encoding, scale):
    raw, sink = (ears.samples.T * scale).astype(encoding), io.BytesIO()
    name = {"<i2": "s16le", "<i4": "s32le", "<f4": "f32le"}[encoding]
    stream = pipe(Trickle(raw.tobytes()), sink, rate_hz=16_000, audio_channels=2, encoding=name)
    timing = gk.workflows.enhance_stream(stream)
    expected = gk.enhance(gk.Sound((raw.T / scale).astype(np.float32), 16_000)).samples
    received = np.frombuffer(sink.getvalue(), encoding)[round(timing.latency_s * 16_000) :]
    np.testing.assert_allclose(received / scale, expected, atol=2**-16)


def test_live_output_stays_under_its_ceiling_and_reports_the_slowest_block(run, ears, plug_in):
    loud = ears.gained(30).samples
    card = plug_in(loud)
    done = run("enhance", "--live")
    assert done.code == 0
    assert "for 4.0 ms of sound" in done.err
    played = np.concatenate(card.played)[:16_000, 0]
    assert np.array_equal(played, EnhancerStream(16_000, ceiling_db=-12).process(loud)[:16_000])


def test_a_folder_is_enhanced_resumably_around_a_bad_file(run, ears, tmp_path):
    folder, out = tmp_path / "in", tmp_path / "in" / "out"
    ears.save(folder / "deep" / "=two, ears.flac")
    ears.audio_channel(0).save(folder / "one.wav")
    (folder / "bad.wav").write_bytes(b"")
    assert run("enhance", folder, "--out", out).code == 1
    rows = pd.read_csv(out / "manifest.csv")
    assert "is empty" in rows["error"][0]
    assert rows["microphones_used"].tolist()[1:] == [2, 1]
    for name, source in zip(rows["file"][1:], rows["source"][1:], strict=True):
        with threadpool_limits(1):  # as in a batch: BLAS rounds differently on more threads
            alone = gk.enhance(gk.load(out / source))
        assert np.array_equal(gk.load(out / name).samples, alone.samples)
    assert "2 files were done by an earlier run" in run("enhance", folder, "--out", out).err
    assert "had changed" in run("enhance", folder, "--out", out, "--prime").err


@pytest.mark.parametrize("given", ["set", "set/manifest.csv"])
def test_an_enhanced_stimulus_set_can_be_scored_and_listened_to(
    run, noise, tmp_path, monkeypatch, given
):
    monkeypatch.chdir(tmp_path)
    noise.save("noise.wav")
    speech = gk.corpus.shipped("sentences") / "john_[1-4].flac"
    assert run("mix", speech, "--noise", "noise.wav", "--snr", "-3,3", "--out", "set").code == 0
    assert run("enhance", given, "--out", "deep/out").code == 0
    before, after = (
        pd.read_csv(f"{name}/manifest.csv").sort_values("file") for name in ("set", "deep/out")
    )
    for name in ("file", "condition", "answer", "snr_db"):
        assert after[name].tolist() == before[name].tolist()
    scored = json.loads(run("analyze", "deep/out/manifest.csv", "--measures", "stoi", "--json").out)
    clean, enhanced = speech.with_name("john_1.flac"), f"deep/out/{scored[0]['file']}"
    expected = gk.stoi(gk.load(clean), gk.load(enhanced))
    assert scored[0]["stoi"] == pytest.approx(expected)
    settings = gk.listening.write_settings("test.toml", "words", manifest="deep/out/manifest.csv")
    trials = gk.listening.simulate(gk.listening.load_study(settings), listeners=1, rng=0)
    assert {trial["snr_db"] for trial in trials} >= {-3, 3}


def test_a_listed_file_that_is_missing_is_a_row(run, ears, tmp_path):
    ears.save(tmp_path / "in" / "a.wav")
    (tmp_path / "list.csv").write_text("File\nin\\a.wav\ngone.wav\n", encoding="utf-8")
    assert run("enhance", tmp_path / "list.csv", "--out", tmp_path / "out").code == 1
    rows = pd.read_csv(tmp_path / "out" / "manifest.csv")
    assert rows["source"].tolist() == ["../in/a.wav", "../gone.wav"]
    assert rows["error"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("enhance a.wav --out a.wav", "also an input"),
        ("enhance a.wav", "--out"),
        ("enhance a.wav --out b.wav --memory 99", "memory_s"),
        ("enhance . --out .", "holds the input"),
        ("enhance -", "--rate"),
        ("enhance - --rate 16000", "send raw samples"),
        ("enhance - --rate 16000 --audio-channels 1", "two or more"),
        ("enhance --live --device nothing", "nothing"),
        ("meter", "one source"),
        ("meter a.wav --hop 60 --window 60", "--hop"),
        ("meter a.wav --window 0", "window_s"),
    ],
)
def test_bad_use_gets_one_line(run, ears, tmp_path, monkeypatch, plug_in, line, words):
    monkeypatch.chdir(tmp_path)
    ears.save("a.wav")
    feed(monkeypatch, ears.wav_bytes())
    plug_in(ears.samples)
    done = run(*line.split())
    assert (done.code, done.out) == (2, "")
    assert words in done.err.splitlines()[-1]
    assert np.array_equal(gk.load("a.wav").samples, ears.samples)
