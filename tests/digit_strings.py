"""A small corpus for the recogniser's tests, spliced from the shipped synthetic digits."""

import functools

import numpy as np

import glimpsekit as gk

RATE_HZ = 16_000


@functools.cache
def tokens():
    return {u.words[0]: u.sound for u in gk.corpus.read(gk.corpus.shipped("digits"))}


def spoken(words, *, seed=0, pause_s=0.05):
    """The words in a row, each at a slightly different pace and level, and their true times."""
    rng = np.random.default_rng(seed)
    pause = np.zeros(round(pause_s * RATE_HZ), np.float32)
    parts, times = [pause], []
    for word in words.split():
        pace = gk.Sound(tokens()[word].samples, RATE_HZ + 100 * int(rng.integers(-4, 5)))
        token = pace.resampled(RATE_HZ).gained(rng.uniform(-1, 1)).samples
        start = sum(map(len, parts))
        times.append((start / RATE_HZ, (start + len(token)) / RATE_HZ))
        parts += [token, pause]
    samples = np.concatenate(parts)
    return gk.Sound(samples + rng.normal(0, 1e-4, len(samples)), RATE_HZ), times


def sentences(count, *, seed=0):
    rng = np.random.default_rng(seed)
    words = np.concatenate([rng.permutation(sorted(tokens())) for _ in range(count)])
    return [" ".join(words[3 * n : 3 * n + 3]) for n in range(count)]


def training_set():
    return [(spoken(words, seed=n)[0], words) for n, words in enumerate(sentences(40))]


@functools.cache
def recognizer():
    return gk.Recognizer.fit(training_set(), components=2)


def write(folder, texts, *, seed=100):
    """A file and a transcript for each text; returns the files."""
    paths = [folder / f"{number:02}.wav" for number in range(len(texts))]
    for number, (path, words) in enumerate(zip(paths, texts, strict=True)):
        spoken(words, seed=seed + number)[0].save(path)
        path.with_suffix(".txt").write_text(words)
    return paths
