"""Kernels that search and score components with diagonal covariances."""

import numpy as np

from glimpsekit.gmm._pair_kernels import TILE, aligned, keep_above, tiled
from glimpsekit.jit import kernel
from glimpsekit.simd import LANES, fma, load, maximum, splat, store, total


@kernel
def search_diagonal(
    x: np.ndarray, scales: np.ndarray, shifts: np.ndarray, offsets: np.ndarray, margin: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As the full form's search, for coordinates x * scale + shift.

    Squaring that costs the same two products as the expanded quadratic, and does not cancel.
    """
    (size, features), components = x.shape, len(scales)
    tiles = tiled(x, features)
    padded = len(tiles) * TILE
    table, floors = aligned(components * padded).reshape(components, -1), aligned(padded)
    for start in range(0, size, TILE):
        tile = tiles[start // TILE]
        top0 = top1 = top2 = top3 = splat(np.float32(-np.inf))
        for k in range(components):
            sum0 = sum1 = sum2 = sum3 = splat(np.float32(0))
            for j in range(features):
                scale, shift, at = splat(scales[k, j]), splat(shifts[k, j]), j * TILE
                z0 = fma(load(tile, at), scale, shift)
                z1 = fma(load(tile, at + LANES), scale, shift)
                z2 = fma(load(tile, at + 2 * LANES), scale, shift)
                z3 = fma(load(tile, at + 3 * LANES), scale, shift)
                sum0, sum1 = fma(z0, z0, sum0), fma(z1, z1, sum1)
                sum2, sum3 = fma(z2, z2, sum2), fma(z3, z3, sum3)
            offset, at = splat(offsets[k]), k * padded + start
            sum0, sum1, sum2, sum3 = offset - sum0, offset - sum1, offset - sum2, offset - sum3
            top0, top1 = maximum(sum0, top0), maximum(sum1, top1)
            top2, top3 = maximum(sum2, top2), maximum(sum3, top3)
            for part, vector in enumerate((sum0, sum1, sum2, sum3)):
                store(table, at + part * LANES, vector)
        for part, vector in enumerate((top0, top1, top2, top3)):
            store(floors, start + part * LANES, vector - splat(np.float32(margin)))
    rows = np.empty(components * size, np.int32)
    scores = np.empty(components * size, np.float32)
    starts = np.zeros(components + 1, np.intp)
    floors[size:] = np.inf
    for k in range(components):
        starts[k + 1] = keep_above(table[k], floors, rows, scores, starts[k])
    return starts, rows[: starts[-1]].copy(), scores[: starts[-1]].copy()


@kernel
def rescore_diagonal(
    x: np.ndarray,
    scales: np.ndarray,
    shifts: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    """Scores of the given pairs alone."""
    features = x.shape[1]
    whole = features - features % LANES if features > LANES else 0
    scores, last = np.empty(rows.size, np.float32), np.zeros((2, LANES), np.float32)
    for k in range(len(scales)):
        # A row's last vector overlaps the one before it, and zeros blank the shared lanes.
        for j in range(whole, features if whole else 0):
            last[0, j - features], last[1, j - features] = scales[k, j], shifts[k, j]
        for i in range(np.uintp(starts[k]), np.uintp(starts[k + 1])):
            row = np.intp(rows[i])
            if not whole:
                scores[i] = offsets[k]
                for j in range(features):
                    scores[i] -= (x[row, j] * scales[k, j] + shifts[k, j]) ** 2
                continue
            z = fma(load(x, (row + 1) * features - LANES), load(last, 0), load(last, LANES))
            squares = z * z
            for j in range(0, whole, LANES):
                at = k * features + j
                z = fma(load(x, row * features + j), load(scales, at), load(shifts, at))
                squares = fma(z, z, squares)
            scores[i] = offsets[k] - total(squares)
    return scores
