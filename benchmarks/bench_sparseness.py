"""Kurtosis, the meter, projection pursuit and binaural scenes, beside SciPy, pandas and FastICA."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, cli, python
from scipy import signal, stats
from sklearn.decomposition import FastICA

import glimpsekit as gk
from glimpsekit.enhancement import PAPER_TARGETS, extract_sources
from glimpsekit.measures import sparseness
from glimpsekit.scenes.hrtf import kemar

RATE_HZ = 16_000

PANDAS_METER = """
import sys, numpy, pandas, soundfile
x, rate = soundfile.read(sys.argv[1])
windows = pandas.Series(x).rolling(rate, min_periods=4, step=rate // 10)
table = pandas.DataFrame({"kurtosis": windows.kurt(), "level_db": 20 * numpy.log10(windows.std())})
table.to_json(sys.stdout, orient="records", lines=True)
"""

PLAIN_LADDER = """
import sys, numpy, soundfile
from sklearn.decomposition import PCA
x, rate = soundfile.read(sys.argv[1])
x, w, saved = PCA(whiten=True).fit_transform(x), numpy.array([1.0, 0.2]), {}
for _ in range(300):
    y = x @ w
    saved[numpy.mean(y * y * y * y) - 3] = y
    w = w + 0.05 * (y * y * y) @ x / len(x)
    w /= numpy.linalg.norm(w)
for target in (0.38, 0.5, 1, 2.5, 4):
    nearest = min(saved, key=lambda k: abs(k - target))
    soundfile.write(f"{sys.argv[2]}/{target}.wav", saved[nearest] / 30, rate)
"""


def rolling(sound):
    return pd.Series(sound.samples).rolling(RATE_HZ, step=RATE_HZ // 100).kurt()


def scipy_bands(sound):
    centres_hz = gk.ratemap(sound.cut(0, 0.01)).centres_hz.clip(max=7999)
    filters = (signal.gammatone(centre, "iir", fs=RATE_HZ) for centre in centres_hz)
    return [stats.kurtosis(signal.lfilter(*pair, sound.samples)) for pair in filters]


def scipy_scene(speech, noise, responses):
    """With the head's responses already at the speech's rate."""
    masker = noise.samples[: speech.length] * (speech.samples.std() / noise.samples.std() * 2)
    images = zip((speech.samples, masker), responses, strict=True)
    return sum(signal.fftconvolve(source[None], pair, axes=1) for source, pair in images)


def plain_ladder(mixture, targets):
    """The paper's way: equations 2 to 5 on the samples, in small steps up to the last target."""
    x = mixture.samples - mixture.samples.mean(axis=1, keepdims=True)
    x, w, saved = np.linalg.solve(np.linalg.cholesky(np.cov(x)), x), np.array([0.6, 0.8]), []
    while len(saved) < 300 and (not saved or saved[-1][0] < max(targets)):
        y = w @ x
        saved.append((np.mean(y * y * y * y) - 3, y))
        w = w + 0.05 * x @ (y * y * y) / len(y)
        w /= np.linalg.norm(w)
    return [min(saved, key=lambda kept: abs(kept[0] - target))[1] for target in targets]


def cases(data):
    utterances = gk.corpus.read(data / "arctic" / "bdl")
    talk = np.concatenate([utterance.sound.samples for utterance in utterances])
    short, long = utterances[0].sound, gk.Sound(np.resize(talk, 600 * RATE_HZ), RATE_HZ)
    noise = gk.speech_shaped_noise(short, duration_s=600)
    responses = signal.resample_poly(kemar().responses[[54, 0]], 160, 441, axis=2)
    for size, sound in (("a sentence", short), ("10 minutes", long)):
        yield Case(
            f"Kurtosis, {size}",
            partial(gk.kurtosis, sound),
            partial(stats.kurtosis, sound.samples),
            "SciPy",
        )
        yield Case(
            f"Sliding kurtosis at a 10 ms hop, {size}",
            partial(sparseness.sliding_kurtosis, sound),
            partial(rolling, sound),
            "pandas",
            target=10,
        )
        stretch = noise.cut(0, sound.duration_s + 0.01)
        yield Case(
            f"Binaural scene, {size}",
            lambda s=sound, n=stretch: gk.spatialize(s, n, target_deg=-90, snr_db=-6).mixture,
            partial(scipy_scene, sound, stretch, responses),
            "SciPy's fftconvolve",
        )
    for size, sound in (("a sentence", short), ("a minute", long.cut(0, 60))):
        yield Case(
            f"Kurtosis in 64 bands, {size}",
            partial(sparseness.band_kurtosis, sound, window_s=None),
            partial(scipy_bands, sound),
            "SciPy",
            repeats=2,
        )
    for count, seconds in ((2, 3), (8, 30)):
        sources = talk[: count * seconds * RATE_HZ].reshape(count, -1)
        mixed = gk.Sound(np.random.default_rng(0).normal(size=(count, count)) @ sources, RATE_HZ)
        yield Case(
            f"Projection pursuit, {count} sources of {seconds} s",
            lambda mixed=mixed: [pursuit.sound() for pursuit in extract_sources(mixed)],
            partial(FastICA(whiten_solver="eigh", random_state=0).fit_transform, mixed.samples.T),
            "scikit-learn's FastICA",
            repeats=2,
        )
    mixture = gk.spatialize(short, noise, target_deg=-90, snr_db=-20).mixture
    yield Case(
        "Kurtosis ladder, a sentence",
        partial(gk.kurtosis_ladder, mixture),
        partial(plain_ladder, mixture, PAPER_TARGETS),
        "The equations in NumPy",
    )
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "sound.wav"
        for size, sound in (("a sentence", short), ("10 minutes", long)):
            sound.save(path)
            yield Case(
                f"`glimpsekit meter`, {size}",
                partial(cli, "meter", path, "--json"),
                partial(python, "-c", PANDAS_METER, path),
                "A pandas script",
                repeats=2,
            )
        mixture.save(path)
        yield Case(
            "`glimpsekit ladder`, a sentence",
            lambda: cli("ladder", path, "--out", tempfile.mkdtemp(dir=name)),
            partial(python, "-c", PLAIN_LADDER, path, name),
            "A scikit-learn script",
            repeats=2,
        )
