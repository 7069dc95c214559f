"""The long-term spectrum of a sound, and what transforms of stretches share."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_BLOCK_SAMPLES = 2**18


def energy_spectrum(samples: np.ndarray, size: int) -> np.ndarray:
    """Energy at each of the `size // 2 + 1` frequencies of a transform of even `size`.

    The squares of the half-overlapping windows add up to 1, so each sample counts alike. A bin
    holds its positive frequency alone: twice the sum is about the sum of the squared samples.
    """
    rise = np.sin(np.pi * (np.arange(size, dtype=np.float32) + 0.5) / size) ** 2
    window, half = np.sin(np.pi / 2 * rise), size // 2
    energy = np.zeros(half + 1)
    step = half * max(1, _BLOCK_SAMPLES // half)
    for start in range(-half, len(samples), step):
        hops = -(-min(step, len(samples) - start) // half)
        stretch = padded(samples, start, (hops + 1) * half)
        spectra = np.fft.rfft(sliding_window_view(stretch, size)[::half] * window, norm="ortho")
        energy += (spectra.real**2 + spectra.imag**2).sum(axis=0)
    return energy


def padded(samples: np.ndarray, start: int, length: int) -> np.ndarray:
    """`length` samples from `start` on, with zeros wherever that lies outside `samples`."""
    stretch = np.zeros((*samples.shape[:-1], length), samples.dtype)
    held = samples[..., max(start, 0) : max(start + length, 0)]
    stretch[..., max(-start, 0) :][..., : held.shape[-1]] = held
    return stretch


def fast_length(least: int) -> int:
    """The shortest transform of at least this length with no prime factor above 5."""
    odd = [3**a * 5**b for a in range(4) for b in range(3)]
    return min(n << max(1, (-(-least // n) - 1).bit_length()) for n in odd)
