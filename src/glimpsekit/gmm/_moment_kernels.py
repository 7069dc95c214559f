"""Kernels of the M step: weighted sums over sparse pairs.

Sums are taken about an anchor near the component's mean, so that a variance never comes from the
difference of two large numbers.
"""

import numpy as np

from glimpsekit.gmm._pair_kernels import aligned
from glimpsekit.jit import kernel
from glimpsekit.simd import LANES, fma, load, splat, store

_NEGLIGIBLE = 1e-4  # A responsibility below this is left out of the M step.
_HELD = 64  # Rows gathered at a time: they stay in the first-level cache.
# With no direction narrower than this share of a feature's variance, float32 loses under 0.1%.
_SOUND_PIVOT = 1e-3


@kernel
def _pivots_exceed(matrix: np.ndarray, least: np.ndarray) -> bool:
    """Whether each pivot of a Cholesky factorisation is above `least`. Overwrites `matrix`."""
    width = matrix.shape[1]
    for i in range(len(least)):
        for j in range(i - i % (2 * LANES), width, 2 * LANES):
            a, b = load(matrix, i * width + j), load(matrix, i * width + j + LANES)
            for earlier in range(i):
                factor = splat(-matrix[np.uintp(earlier), np.uintp(i)])
                a = fma(factor, load(matrix, earlier * width + j), a)
                b = fma(factor, load(matrix, earlier * width + j + LANES), b)
            store(matrix, i * width + j, a)
            store(matrix, i * width + j + LANES, b)
        if not matrix[i, i] > least[i]:
            return False
        scale = splat(1 / np.sqrt(matrix[i, i]))
        for at in range(i * width, (i + 1) * width, LANES):
            store(matrix, at, scale * load(matrix, at))
    return True


@kernel
def _add_products(held: np.ndarray, count: int, features: int, products: np.ndarray) -> None:
    """Add held' held to the upper triangle of `products`, four rows by two vectors at a time."""
    width = held.shape[1]
    for i in range(0, features, 4):
        i0, i1, i2, i3 = np.uintp(i), np.uintp(i + 1), np.uintp(i + 2), np.uintp(i + 3)
        for j in range(i - i % (2 * LANES), width, 2 * LANES):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(np.float32(0))
            for n in range(count):
                a, b = load(held, n * width + j), load(held, n * width + j + LANES)
                v0, v1 = splat(held[n, i0]), splat(held[n, i1])
                v2, v3 = splat(held[n, i2]), splat(held[n, i3])
                a0, a1, a2, a3 = fma(v0, a, a0), fma(v1, a, a1), fma(v2, a, a2), fma(v3, a, a3)
                b0, b1, b2, b3 = fma(v0, b, b0), fma(v1, b, b1), fma(v2, b, b2), fma(v3, b, b3)
            for part, vector in enumerate((a0, b0, a1, b1, a2, b2, a3, b3)):
                at = (i + part // 2) * width + j + part % 2 * LANES
                store(products, at, load(products, at) + vector)


@kernel
def _gather(
    x: np.ndarray, rows: np.ndarray, roots: np.ndarray, anchor: np.ndarray, held: np.ndarray
) -> None:
    """Fill `held` with root * (row - anchor). A row's last vector may overlap the one before."""
    features, width = x.shape[1], held.shape[1]
    for n in range(len(rows)):
        row, root = np.intp(rows[n]), splat(roots[n])
        if features < LANES:
            for j in range(features):
                held[n, j] = roots[n] * (x[row, j] - anchor[j])
            continue
        for first in range(0, features, LANES):
            j = min(first, features - LANES)
            store(held, n * width + j, root * (load(x, row * features + j) - load(anchor, j)))


@kernel
def add_single_moments(
    x: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    anchor: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> float:
    """Add one component's moments by float32 products, and give the total of its shares.

    If the rows lie so near a subspace that rounding would show, add nothing and give -1.
    """
    features, single = x.shape[1], anchor.astype(np.float32)
    width = -(-features // (2 * LANES)) * 2 * LANES
    held = aligned(_HELD * width).reshape(_HELD, width)
    products = aligned(width * width).reshape(width, width)
    held[:], products[:] = 0, 0
    kept, roots = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
    pairs = np.uintp(0)
    for i in range(len(rows)):
        kept[pairs], roots[pairs] = rows[i], shares[i]
        pairs += np.uintp(shares[i] >= _NEGLIGIBLE)
    count = 0.0
    for i in range(pairs):
        count += roots[i]
        roots[i] = np.sqrt(roots[i])
    totals = np.zeros(width, np.float32)
    used = int(np.intp(pairs))
    for start in range(0, used, _HELD):
        size = min(_HELD, used - start)
        _gather(x, kept[start : start + size], roots[start:], single, held)
        _add_products(held, size, features, products)
        for j in range(0, width, 2 * LANES):
            a = b = splat(np.float32(0))
            for n in range(size):
                root, at = splat(roots[np.uintp(start + n)]), n * width + j
                a, b = fma(root, load(held, at), a), fma(root, load(held, at + LANES), b)
            store(totals, j, load(totals, j) + a)
            store(totals, j + LANES, load(totals, j + LANES) + b)
    centred, least = aligned(features * width).reshape(features, width), np.empty(features)
    for i in range(features):
        least[i], mean = _SOUND_PIVOT * products[i, i], np.float32(totals[i] / count)
        for j in range(width):
            centred[i, j] = products[i, j] - mean * totals[j]
    if not _pivots_exceed(centred, least):
        return -1.0
    for i in range(features):
        sums[i] += totals[i]
        for j in range(i):
            products[i, j] = products[j, i]
        for j in range(features):
            squares[i, j] += products[i, j]
    return count


@kernel
def weighted_rows(
    x: np.ndarray, rows: np.ndarray, shares: np.ndarray, anchor: np.ndarray, sums: np.ndarray
) -> tuple[np.ndarray, float]:
    """Deviations from `anchor` times root shares, and the shares' total. Adds to `sums`."""
    out, kept, count = np.empty((rows.size, x.shape[1])), 0, 0.0
    for i in range(rows.size):
        if shares[i] >= _NEGLIGIBLE:
            row, root = np.uintp(rows[i]), np.sqrt(np.float64(shares[i]))
            for j in range(x.shape[1]):
                value = root * (x[row, j] - anchor[j])
                out[np.uintp(kept), j] = value
                sums[j] += root * value
            kept += 1
            count += shares[i]
    return out[:kept], count


@kernel
def add_diagonal_moments(
    x: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    anchors: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Add each component's shares, and its weighted deviations and their squares."""
    for k in range(len(anchors)):
        for i in range(starts[k], starts[k + 1]):
            if shares[i] >= _NEGLIGIBLE:
                row, share = np.uintp(rows[i]), np.float64(shares[i])
                counts[k] += share
                for j in range(x.shape[1]):
                    deviation = x[row, j] - anchors[k, j]
                    sums[k, j] += share * deviation
                    squares[k, j] += share * deviation * deviation
