"""Baselines where no package does the job: what one would write with SciPy and Ma's C."""

import numpy as np
from pyeeg.bin.makeRateMap_c import makeRateMap
from scipy import ndimage, signal
from speech_intelligibility_index import sii as peer_sii


def ratemap(x, rate, channels=64, low_hz=50.0, high_hz=8000.0):
    """Ma's C: linear values, (channels, frames)."""
    out = np.zeros(-(-len(x) // int(rate / 100 + 0.5)) * channels)
    makeRateMap(x, len(x), rate, low_hz, high_hz, channels, 10.0, 8.0, "none", out)
    return out.reshape(-1, channels).T


def glimpse_proportion(speech, noise, rate):
    return np.mean(ratemap(speech, rate) > ratemap(noise, rate) * 10 ** (3 / 20))


def index_ratemaps(speech, noise, rate):
    """The three ratemaps that any code for the three indices needs, and none of its arithmetic."""
    return [ratemap(x, rate, 34, 100.0, 7500.0) for x in (speech, noise, speech + noise)]


def shapes(cells):
    labels, _ = ndimage.label(cells > 0.5)
    boxes = ndimage.find_objects(labels)
    return np.bincount(labels.ravel()), [(r.start, r.stop, c.start, c.stop) for r, c in boxes]


def sii(speech, noise, rate):
    edges, shift = 10 ** ((np.arange(19) + 21.5) / 10), 62.35 - 10 * np.log10(np.mean(speech**2))
    levels = []
    for x in (speech, noise):
        hz, power = signal.welch(x, rate, nperseg=4096)
        bands = np.histogram(hz, edges, weights=power * hz[1])[0]
        levels.append(10 * np.log10(bands / np.diff(edges)) + shift)
    return peer_sii.sii(*levels, np.zeros(18))


def resynthesize(x, rate, mask, centres_hz):
    """Weintraub's method: filter forward and backward, weight each channel, and sum."""
    out, frames = np.zeros(len(x)), (np.arange(mask.shape[1]) + 0.5) * rate / 100
    for row, centre in zip(mask, centres_hz, strict=True):
        b, a = signal.gammatone(min(centre, 0.499 * rate), "iir", fs=rate)
        band = signal.lfilter(b, a, signal.lfilter(b, a, x)[::-1])[::-1]
        out += band * np.interp(np.arange(len(x)), frames, row)
    return out


def shaped_noise(sentences, length, rng):
    _, power = signal.welch(np.concatenate(sentences), nperseg=1024)
    taps = signal.firwin2(1025, np.linspace(0, 1, 513), np.sqrt(power))
    return signal.oaconvolve(rng.standard_normal(length + 1024), taps, "valid")


def babble(sentences, talkers, length, rng):
    total = np.zeros(length)
    for _ in range(talkers):
        parts, filled = [], 0
        while filled < length:
            x = sentences[rng.integers(len(sentences))]
            parts.append(x / np.sqrt(np.mean(x**2)))
            filled += len(x)
        stream = np.concatenate(parts)[:length]
        total += stream / np.sqrt(np.mean(stream**2))
    return total


def modulated_noise(sentences, talkers, length, rng):
    envelope = ndimage.uniform_filter1d(np.abs(babble(sentences, talkers, length, rng)), 115)
    return shaped_noise(sentences, length, rng) * envelope


def mix(speech, noise, rate, noise_rate, snr_db, rng):
    noise = signal.resample_poly(noise, rate, noise_rate) if rate != noise_rate else noise
    stretch = noise[rng.integers(len(noise) - len(speech)) :][: len(speech)]
    gain = np.sqrt(np.mean(speech**2) / np.mean(stretch**2)) * 10 ** (-snr_db / 20)
    return speech + gain * stretch


def active_counts(x, rate):
    """The envelope and the activity counts of P.56."""
    g = np.exp(-1 / (0.03 * rate))
    envelope = signal.lfilter([(1 - g) ** 2], [1, -2 * g, g * g], np.abs(x))
    held = ndimage.maximum_filter1d(envelope, rate // 5 + 1, origin=rate // 10, mode="constant")
    return [np.count_nonzero(held >= 2.0**j) for j in range(-15, 0)]
