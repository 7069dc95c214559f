"""The definitions of the ratemap and of P.56, written out plainly in float64."""

import math

import numpy as np
from scipy.signal import lfilter


def centres(channels, low_hz, high_hz):
    ends = 21.4 * np.log10(1 + 0.00437 * np.array([low_hz, high_hz]))
    return (10 ** (np.linspace(*ends, channels) / 21.4) - 1) / 0.00437


def ratemap_db(x, rate, channels=64, low_hz=50, high_hz=None, hop_s=0.01):
    hop = math.floor(rate * hop_s + 0.5)
    x = np.pad(np.asarray(x, float), (0, -len(x) % hop))
    d = math.exp(-1 / (0.008 * rate))
    rows = []
    for centre in centres(channels, low_hz, high_hz or min(8000, rate / 2)):
        b = 2 * np.pi * 1.019 * 24.7 * (1 + 0.00437 * centre) / rate
        p = np.exp(-b + 2j * np.pi * centre / rate)
        u = lfilter([1, 4 * p, p * p], [1, -p], x)
        for _ in range(3):
            u = lfilter([1], [1, -p], u)
        rows.append(lfilter([1 - d], [1, -d], np.abs(u) * b**4 / 3).reshape(-1, hop).mean(axis=1))
    return 20 * np.log10(np.maximum(rows, 1e-10))


def error_db(found, expected):
    """The largest difference over the top 100 dB."""
    assert found.shape == expected.shape
    return np.abs(found - expected)[expected >= expected.max() - 100].max()


def active_level_db(x, rate):
    x = np.asarray(x, float)
    g, hangover = math.exp(-1 / (0.03 * rate)), math.ceil(0.2 * rate)
    q = lfilter([1 - g], [1, -g], lfilter([1 - g], [1, -g], np.abs(x)))
    n, before = np.arange(len(x)), None
    for threshold in 2.0 ** np.arange(-15, 0):
        last_reached = np.maximum.accumulate(np.where(q >= threshold, n, -np.inf))
        level = 10 * np.log10(x @ x / np.count_nonzero(n - last_reached <= hangover))
        excess = level - 20 * np.log10(threshold) - 15.9
        if excess <= 0:
            return level + (before[0] - level) * excess / (excess - before[1])
        before = level, excess
    raise ValueError("the margin is never reached")


def tone(frequency_hz, duration_s, rate, amplitude=1.0):
    return amplitude * np.sin(2 * np.pi * frequency_hz * np.arange(round(duration_s * rate)) / rate)
