"""Kernels on sparse (component, row) pairs. Component k's are `starts[k]` to `starts[k + 1]`."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from glimpsekit.jit import kernel
from glimpsekit.simd import LANES

TILE = 4 * LANES


@kernel
def aligned(size: int) -> np.ndarray:
    """Unset float32 values from the start of a cache line: a vector across two costs two loads."""
    spare = np.empty(size + LANES, np.float32)
    start = -(np.intp(spare.ctypes.data) // 4) % LANES
    return spare[start : start + size]


@kernel
def tiled(x: np.ndarray, features: int) -> np.ndarray:
    """The first `features` of the rows as (tiles, features, TILE), so that each lane is a row."""
    count = -(-len(x) // TILE)
    tiles = aligned(count * features * TILE).reshape(count, features, TILE)
    tiles[-1] = 0
    for row in range(len(x)):
        for j in range(features):
            tiles[row // TILE, j, row % TILE] = x[row, j]
    return tiles


@kernel
def keep_above(
    table: np.ndarray, floors: np.ndarray, rows: np.ndarray, scores: np.ndarray, at: int
) -> int:
    """Write, from `at` on, the rows whose entry in `table` reaches their floor. Gives the end.

    Both are padded to whole tiles, `floors` with infinity. A tile is compared at once, into bits.
    """
    end = np.uintp(at)
    for start in range(0, floors.size, TILE):
        first, bits = np.uintp(start), np.uint64(0)
        for i in range(TILE):
            row = first + np.uintp(i)
            bits |= np.uint64(table[row] >= floors[row]) << np.uint64(i)
        while bits:
            row = first + np.uintp(trailing_zeros(bits))
            rows[end], scores[end] = row, table[row]
            end += np.uintp(1)
            bits &= bits - np.uint64(1)
    return int(np.intp(end))


@kernel
def merge(
    starts: np.ndarray, rows: np.ndarray, scores: np.ndarray, block_rows: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Regroup by component the pairs of blocks laid end to end; `starts` has a row a block."""
    blocks, components = starts.shape[0], starts.shape[1] - 1
    bases, merged = np.zeros(blocks, np.intp), np.zeros(components + 1, np.intp)
    for block in range(1, blocks):
        bases[block] = bases[block - 1] + starts[block - 1, components]
    new_rows, new_scores = np.empty(rows.size, np.int32), np.empty(rows.size, np.float64)
    at = np.uintp(0)
    for k in range(components):
        for block in range(blocks):
            first, last = bases[block] + starts[block, k], bases[block] + starts[block, k + 1]
            for i in range(np.uintp(first), np.uintp(last)):
                new_rows[at], new_scores[at] = rows[i] + block * block_rows, scores[i]
                at += np.uintp(1)
        merged[k + 1] = at
    return merged, new_rows, new_scores


@kernel
def below_best(rows: np.ndarray, scores: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's best score, and each pair's score less that."""
    best, gaps = np.empty(size), np.empty(rows.size, np.float32)
    best[:] = -np.finfo(np.float64).max
    for i in range(rows.size):
        row = np.uintp(rows[i])
        best[row] = max(best[row], scores[i])
    for i in range(rows.size):
        gaps[i] = scores[i] - best[np.uintp(rows[i])]
    return best, gaps


@kernel
def normalise(rows: np.ndarray, shares: np.ndarray, size: int) -> np.ndarray:
    """Scale `shares` in place to sum to 1 in each row, and give the sums that they had."""
    sums = np.zeros(size)
    for i in range(rows.size):
        sums[np.uintp(rows[i])] += shares[i]
    for i in range(rows.size):
        shares[i] /= np.float32(sums[np.uintp(rows[i])])
    return sums
