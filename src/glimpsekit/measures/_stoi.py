"""The loops of STOI and ESTOI. Envelopes are (bands, frames); a segment is `SEGMENT` frames."""

import math

import numpy as np

from glimpsekit.jit import kernel
from glimpsekit.simd import LANES, fma, load, splat, total

SEGMENT = 30
_CEILING = 1 + 10 ** (15 / 20)  # no band is distorted by more than 15 dB
_BLOCK = 256  # segments worked on side by side
_TINY = 1e-300


@kernel
def resample(x: np.ndarray, taps: np.ndarray, down: int, out: np.ndarray) -> None:
    """Polyphase filter: out[m] is row `m * down % up` of `taps` against x from `m * down // up`.

    Outputs `up` apart share a row, so four are made at a time. `x` must be padded for that.
    """
    up, width = taps.shape
    for first in range(0, len(out), 4 * up):
        for m in range(first, min(first + up, len(out))):
            at, phase = divmod(m * down, up)
            a = b = c = d = splat(0.0)
            for k in range(0, width, LANES):
                tap = load(taps, phase * width + k)
                a = fma(tap, load(x, at + k), a)
                b = fma(tap, load(x, at + down + k), b)
                c = fma(tap, load(x, at + 2 * down + k), c)
                d = fma(tap, load(x, at + 3 * down + k), d)
            for index, value in enumerate((total(a), total(b), total(c), total(d))):
                if m + index * up < len(out):
                    out[m + index * up] = value


@kernel
def kept_frames(
    x: np.ndarray, starts: np.ndarray, window: np.ndarray, first: int, out: np.ndarray
) -> None:
    """Rows of `out` become frames `first` on of the signal that the frames at `starts` add up to.

    That signal is never made: each half of a frame is the overlap of two of the kept frames.
    """
    half = len(window) // 2
    rise, fall = window[:half], window[half:]
    for row in range(len(out)):
        frame = first + row
        early, late = x[starts[frame] :], x[starts[frame] + half :]
        before, after = x[starts[max(frame - 1, 0)] + half :], x[starts[frame + 1] :]
        has_before = np.float32(frame > 0)
        head, tail = out[row, :half], out[row, half:]
        for n in range(half):
            head[n] = (early[n] * rise[n] + has_before * before[n] * fall[n]) * rise[n]
        for n in range(half):
            tail[n] = (late[n] * fall[n] + after[n] * rise[n]) * fall[n]


@kernel
def band_products(
    a: np.ndarray, b: np.ndarray, edges: np.ndarray, first: int, out: np.ndarray
) -> None:
    """out[band, first + frame] = the sum of a * b between the band's `edges`."""
    for frame in range(len(a)):
        for band in range(len(edges) - 1):
            product = 0.0
            for k in range(np.uint64(edges[band]), np.uint64(edges[band + 1])):
                product += np.float64(a[frame, k]) * b[frame, k]
            out[band, first + frame] = product


@kernel
def _segment_statistics(row: np.ndarray, count: int, mean: np.ndarray, spread: np.ndarray) -> None:
    """Mean of each of `count` segments, and its summed squares about that mean."""
    mean[:] = 0
    spread[:] = 0
    for k in range(SEGMENT):
        values = row[k:]
        for m in range(count):
            mean[m] += values[m] * (1 / SEGMENT)
    for k in range(SEGMENT):
        values = row[k:]
        for m in range(count):
            spread[m] += (values[m] - mean[m]) ** 2
    for m in range(count):
        if spread[m] <= 1e-24 * mean[m] ** 2:  # constant but for rounding
            spread[m] = 0


@kernel
def clipped_correlation(clean: np.ndarray, degraded: np.ndarray) -> float:
    """STOI: each band's correlation over time after scaling and clipping, over all segments."""
    segments = clean.shape[1] - SEGMENT + 1
    work = np.empty((7, _BLOCK))
    mean, spread, other_mean, scale = work[0], work[1], work[2], work[3]
    sums, squares, products = work[4], work[5], work[6]
    score = 0.0
    for band in range(len(clean)):
        for first in range(0, segments, _BLOCK):
            count = min(_BLOCK, segments - first)
            _segment_statistics(clean[band, first:], count, mean, spread)
            _segment_statistics(degraded[band, first:], count, other_mean, scale)
            for m in range(count):
                energy = scale[m] + SEGMENT * other_mean[m] ** 2
                wanted = spread[m] + SEGMENT * mean[m] ** 2
                scale[m] = math.sqrt(wanted / energy) if energy > 0 else 0.0
            work[4:] = 0
            for k in range(SEGMENT):
                x, y = clean[band, first + k :], degraded[band, first + k :]
                for m in range(count):
                    clipped = min(y[m] * scale[m], x[m] * _CEILING) - mean[m]
                    sums[m] += clipped
                    squares[m] += clipped * clipped
                    products[m] += clipped * (x[m] - mean[m])
            for m in range(count):
                varied = squares[m] - sums[m] ** 2 / SEGMENT
                if varied > 1e-12 * squares[m] and spread[m] > 0:
                    score += products[m] / math.sqrt(varied * spread[m] + _TINY)
    return score / (segments * len(clean))


@kernel
def spectral_correlation(clean: np.ndarray, degraded: np.ndarray) -> float:
    """ESTOI: each frame's correlation over bands, once bands are normalised within the segment."""
    bands, segments = len(clean), clean.shape[1] - SEGMENT + 1
    means, scales = np.empty((2, bands, _BLOCK)), np.empty((2, bands, _BLOCK))
    work = np.empty((5, _BLOCK))
    sx, sy, sxx, syy, sxy = work[0], work[1], work[2], work[3], work[4]
    score = 0.0
    for first in range(0, segments, _BLOCK):
        count = min(_BLOCK, segments - first)
        for side, envelopes in enumerate((clean, degraded)):
            for band in range(bands):
                scale = scales[side, band]
                _segment_statistics(envelopes[band, first:], count, means[side, band], scale)
                for m in range(count):
                    scale[m] = 1 / math.sqrt(scale[m]) if scale[m] > 0 else 0.0
        for k in range(SEGMENT):
            work[:] = 0
            for band in range(bands):
                x, x_mean, x_scale = clean[band, first + k :], means[0, band], scales[0, band]
                y, y_mean, y_scale = degraded[band, first + k :], means[1, band], scales[1, band]
                for m in range(count):
                    a, b = (x[m] - x_mean[m]) * x_scale[m], (y[m] - y_mean[m]) * y_scale[m]
                    sx[m] += a
                    sy[m] += b
                    sxx[m] += a * a
                    syy[m] += b * b
                    sxy[m] += a * b
            for m in range(count):
                vx, vy = sxx[m] - sx[m] ** 2 / bands, syy[m] - sy[m] ** 2 / bands
                varied = (vx > 1e-12 * sxx[m]) & (vy > 1e-12 * syy[m])
                score += (sxy[m] - sx[m] * sy[m] / bands) / math.sqrt(vx * vy) if varied else 0.0
    return score / (segments * SEGMENT)
