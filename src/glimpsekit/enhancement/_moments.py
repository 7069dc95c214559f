"""Passes over (microphones, time) samples, in float64 and a cache-sized piece at a time."""

import numpy as np

from glimpsekit.jit import kernel

_PIECE = 512


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@kernel
def _mean(row: np.ndarray) -> float:
    """Summed as differences from one sample, so that a constant's mean is exact."""
    first, total = np.float64(row[0]), 0.0
    for t in range(len(row)):
        total += np.float64(row[t]) - first
    return first + total / len(row)


@kernel
def _centre(samples: np.ndarray, mean: np.ndarray, start: int, out: np.ndarray) -> None:
    """The piece from `start` less its mean, padded with zeros."""
    for m in range(len(out)):
        piece, row, offset = samples[m, start : start + _PIECE], out[m], mean[m]
        for t in range(len(piece)):
            row[t] = piece[t] - offset
        for t in range(len(piece), _PIECE):
            row[t] = 0


@kernel
def mean_and_covariance(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, length = samples.shape
    mean, covariance = np.empty(count), np.zeros((count, count))
    for m in range(count):
        mean[m] = _mean(samples[m])
    centred = np.empty((count, _PIECE))
    for start in range(0, length, _PIECE):
        _centre(samples, mean, start, centred)
        for i in range(count):
            for j in range(i + 1):
                covariance[i, j] += _dot(centred[i], centred[j]) / length
                covariance[j, i] = covariance[i, j]
    return mean, covariance


@kernel
def fourth_moments(
    samples: np.ndarray, mean: np.ndarray, matrix: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """Means of x_i x_j x_k x_l for x = `matrix` (samples - mean), as (pairs, pairs).

    Only entries with i <= j <= k <= l are filled. `firsts[i]` is the index of the pair (i, i).
    """
    size, length = len(matrix), samples.shape[1]
    pairs = size * (size + 1) // 2
    centred, white = np.empty((len(samples), _PIECE)), np.empty((size, _PIECE))
    products, moments = np.empty((pairs, _PIECE)), np.zeros((pairs, pairs))
    for start in range(0, length, _PIECE):
        _centre(samples, mean, start, centred)
        for i in range(size):
            for m in range(len(samples)):
                weight = matrix[i, m]
                for t in range(_PIECE):
                    white[i, t] = weight * centred[m, t] + (white[i, t] if m else 0.0)
        for i in range(size):
            for j in range(i, size):
                row = products[firsts[i] + j - i]
                for t in range(_PIECE):
                    row[t] = white[i, t] * white[j, t]
        for i in range(size):
            for j in range(i, size):
                pair = firsts[i] + j - i
                for other in range(firsts[j], pairs):
                    moments[pair, other] += _dot(products[pair], products[other]) / length
    return moments


@kernel
def weigh(samples: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with the weighted sum of the microphones, less its mean."""
    summed, origin = np.empty(_PIECE), 0.0
    for m in range(len(samples)):
        origin += weights[m] * samples[m, 0]  # an offset must not use up a float32's digits
    for start in range(0, len(out), _PIECE):
        part = out[start : start + _PIECE]
        for m in range(len(samples)):
            piece, weight = samples[m, start : start + _PIECE], weights[m]
            for t in range(len(piece)):
                summed[t] = weight * piece[t] + (summed[t] if m else -origin)
        for t in range(len(part)):
            part[t] = summed[t]
    mean = _mean(out)
    for t in range(len(out)):
        out[t] -= mean
