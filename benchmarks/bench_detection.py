"""Whole blind detection against Ma's C ratemap alone, and enhancement against noisereduce."""

import tempfile
from pathlib import Path

import noisereduce
import numpy as np
from harness import Case, cli, python
from pyeeg.bin.makeRateMap_c import makeRateMap

import glimpsekit as gk
from glimpsekit.enhancement.single import enhance_single

MA = "Ma's C, ratemap only"
MA_SCRIPT = """
import sys, numpy, soundfile
from pyeeg.bin.makeRateMap_c import makeRateMap
x, rate = soundfile.read(sys.argv[1])
makeRateMap(x, len(x), rate, 50.0, 8000.0, 64, 10.0, 8.0, "none", numpy.zeros(len(x) // 160 * 64))
"""


def against_ma(name, sound, **options):
    x = sound.samples.astype(np.float64)
    out = np.zeros(gk.ratemap(sound).db.size)
    return Case(
        f"Blind detection, {name}",
        lambda: gk.detect(sound),
        lambda: makeRateMap(x, len(x), sound.rate_hz, 50.0, 8000.0, 64, 10.0, 8.0, "none", out),
        MA,
        **options,
    )


def cases(data):
    sentences = [utterance.sound for utterance in gk.corpus.read(data / "arctic" / "slt")[:40]]
    talk = gk.babble(sentences, talkers=1, duration_s=600)
    noisy = gk.mix(talk, gk.load(data / "noise" / "canteen_babble.flac"), snr_db=0).mixture
    yield against_ma("a 0.5 s token", noisy.cut(0, 0.5), repeats=30)
    yield against_ma("a 3 s sentence", noisy.cut(0, 3), repeats=20)
    yield against_ma("50 s", noisy.cut(0, 50))
    yield against_ma("50 s at 44.1 kHz", noisy.cut(0, 50).resampled(44100))
    for name, sound in (("a 3 s sentence", noisy.cut(0, 3)), ("50 s", noisy.cut(0, 50))):
        yield Case(
            f"One-microphone enhancement, {name}",
            lambda sound=sound: enhance_single(sound),
            lambda sound=sound: noisereduce.reduce_noise(sound.samples, sound.rate_hz),
            "noisereduce",
        )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "noisy.wav"
        noisy.save(path)
        yield Case(
            "`analyze NOISY`, 10 min",
            lambda: cli("analyze", path, "--json"),
            lambda: python("-c", MA_SCRIPT, path),
            MA,
            repeats=1,
        )
