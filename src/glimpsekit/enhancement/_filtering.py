"""Filter and sum in the time domain, where a long filter need not mean a long wait."""

import numpy as np

from glimpsekit.jit import kernel, ordered_kernel
from glimpsekit.simd import LANES, fma, load, splat, store

TILE = 8 * LANES
"""Outputs made at a time. The input needs this many spare samples at its end."""


@kernel
def _convolve(x: np.ndarray, taps: np.ndarray, start: int, count: int, out: np.ndarray) -> None:
    """out[n] = sum of taps[m, k] x[m, start + n + k], in an order that no block size changes."""
    for first in range(0, count, TILE):
        a = b = c = d = e = f = g = h = splat(0.0)
        for m in range(len(taps)):
            row = m * x.shape[1] + start + first
            for k in range(taps.shape[1]):
                tap, at = splat(taps[m, k]), row + k
                a, b = fma(tap, load(x, at), a), fma(tap, load(x, at + LANES), b)
                c, d = fma(tap, load(x, at + 2 * LANES), c), fma(tap, load(x, at + 3 * LANES), d)
                e, f = fma(tap, load(x, at + 4 * LANES), e), fma(tap, load(x, at + 5 * LANES), f)
                g, h = fma(tap, load(x, at + 6 * LANES), g), fma(tap, load(x, at + 7 * LANES), h)
        for index, vector in enumerate((a, b, c, d, e, f, g, h)):
            store(out, first + index * LANES, vector)


@ordered_kernel
def filter_and_sum(
    x: np.ndarray, taps: np.ndarray, start: int, phase: int, period: int, fade: int, out: np.ndarray
) -> None:
    """Fill `out` from `x`, taking the next of `taps` (filters, microphones, taps) each `period`.

    The first output reads `x` from `start`, and lies `phase` samples into the period of `taps[1]`.
    Each filter fades in over the one before it for `fade` samples.
    """
    new, old = np.empty(period + TILE, np.float32), np.empty(fade + TILE, np.float32)
    done, index = 0, 1
    while done < len(out):
        count = min(period - phase, len(out) - done)
        fading = min(count, fade - phase)
        _convolve(x, taps[index], start + done, count, new)
        _convolve(x, taps[index - 1], start + done, fading, old)
        for n in range(fading):
            new[n] = old[n] + (new[n] - old[n]) * (phase + n + 1) / fade
        for n in range(count):
            out[done + n] = new[n]
        done, index, phase = done + count, index + 1, 0


@ordered_kernel
def limit(samples: np.ndarray, ceiling: float, release: float, peak: float) -> float:
    """Hold `samples` under `ceiling`, in place, by a gain that falls at once and recovers slowly.

    `peak` is the decaying peak so far, and is returned for the next block.
    """
    for n in range(len(samples)):
        peak = max(abs(samples[n]), peak * release, ceiling)
        samples[n] *= ceiling / peak
    return peak
