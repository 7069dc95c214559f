"""The ratemap against Ning Ma's C and Gammatone's FFT approximation, and against itself."""

import tempfile
from pathlib import Path

import numpy as np
from gammatone.fftweight import fft_gtgram
from harness import Case
from pyeeg.bin.makeRateMap_c import makeRateMap

import glimpsekit as gk
from glimpsekit.parallel import map_ordered


def ma(sound):
    """Ma's C on a sound, ready to call. It returns linear values, (frames, channels)."""
    x, rate = sound.samples.astype(np.float64), sound.rate_hz
    out = np.zeros(gk.auditory.FrontEnd().frames(len(x), rate) * 64)

    def call():
        makeRateMap(x, len(x), rate, 50.0, min(8000.0, rate / 2), 64, 10.0, 8.0, "none", out)
        return out.reshape(-1, 64)

    return call


def against_peers(name, sound, repeats):
    x = sound.samples.astype(np.float64)
    peers = (
        (ma(sound), "Ma's C", 20),
        (lambda: fft_gtgram(x, sound.rate_hz, 0.025, 0.01, 64, 50), "Gammatone's FFT", 4),
    )
    for peer in peers:
        yield Case(f"Ratemap, {name}", lambda: gk.ratemap(sound), *peer, repeats=repeats)


def in_blocks(sound, size):
    stream = gk.RatemapStream(sound.rate_hz)
    for start in range(0, sound.length, size):
        stream.process(sound.samples[start : start + size])
    stream.flush()


def from_files(paths, workers):
    with gk.open_executor(workers) as executor:
        list(map_ordered(lambda path: gk.ratemap(gk.load(path)).frames, paths, executor=executor))


def cases(data):
    sentences = [utterance.sound for utterance in gk.corpus.read(data / "grid" / "s1")[:40]]
    long = gk.babble(sentences, talkers=1, duration_s=300)
    talk = long.cut(0, 30)
    yield from against_peers("a 1 s token at 25 kHz", talk.cut(0, 1), 20)
    yield from against_peers("30 s at 25 kHz", talk, 3)
    for rate in (16_000, 48_000):
        yield from against_peers(f"10 s at {rate // 1000} kHz", talk.cut(0, 10).resampled(rate), 3)
    name = "Ratemap, 30 s streamed in 100 ms blocks"
    yield Case(name, lambda: in_blocks(talk, 2500), ma(talk), "Ma's C, whole", target=20)

    # A sound that stops leaves the filters ringing down toward the subnormal numbers.
    silence = gk.Sound(np.pad(talk.samples[:250], (0, talk.length - 250)), talk.rate_hz)
    for name, sound, share in (("30 s of digital silence", silence, 1), ("300 s", long, 10)):
        yield Case(
            f"Ratemap, {name}",
            lambda sound=sound: gk.ratemap(sound),
            lambda: gk.ratemap(talk),
            "ours on 30 s of speech" + (", times 10" if share > 1 else ""),
            target=0.85,
            repeats=10,
            peer_scale=share,
        )
    with tempfile.TemporaryDirectory() as folder:
        for count, seconds in ((1000, 3), (100, 30)):
            paths = [Path(folder) / f"{index}.wav" for index in range(count)]
            for path in paths[:10]:
                talk.cut(0, seconds).save(path)
            paths = paths[:10] * (count // 10)
            yield Case(
                f"Ratemaps of {count} files of {seconds} s, two cores",
                lambda paths=paths: from_files(paths, 2),
                lambda paths=paths: from_files(paths, 1),
                "ours on one core",
                target=1.7,
            )
