"""Kernels that find, for each row, the few full-covariance components that matter, and score them.

A *pair* is a component and a row of the data. Its *score* is the log of the component's weight
times its density there. Factors carry 1/sqrt(2), so a score is an offset minus a sum of squares.

With a triangular whitening factor, the first m whitened coordinates need only the first m features
and cost m^2 / 2 products. Each further coordinate can only lower the score, so a pair is dropped,
with certainty, at the first *stage* of coordinates that takes it `margin` below the row's best.
"""

import numpy as np

from glimpsekit.gmm._pair_kernels import TILE, aligned, keep_above, tiled
from glimpsekit.jit import kernel
from glimpsekit.simd import LANES, fma, load, splat, store, total

STAGE = 2 * LANES  # Two vectors for each of four rows: eight sums keep both multipliers busy.
_BLOCK = 1024  # Rows rescored at a time: they stay in the second-level cache between stages.
_HALF = np.sqrt(0.5)


@kernel
def _panel_start(stage: int) -> int:
    """Stage s holds a row of shifts and then a row for each of its (s + 1) STAGE features."""
    return STAGE * (stage + STAGE * stage * (stage + 1) // 2)


@kernel
def pack_panels(whiteners: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Lay packed lower-triangular factors out in the order that `_lower_scores` reads them."""
    components, features = means.shape
    panels = aligned(components * _panel_start(-(-features // STAGE))).reshape(components, -1)
    panels[:] = 0
    for k in range(components):
        for i in range(features):
            start, shift = _panel_start(i // STAGE) + i % STAGE, 0.0
            for j in range(i + 1):
                factor = np.float32(_HALF * whiteners[k, i * (i + 1) // 2 + j])
                panels[k, start + (j + 1) * STAGE] = factor
                shift -= factor * means[k, j]
            panels[k, start] = shift
    return panels


@kernel
def term_sizes(whiteners: np.ndarray, extents: np.ndarray) -> np.ndarray:
    """Root of the summed squares of each packed factor's entries times their features' extents."""
    sizes = np.empty(len(extents))
    for k in range(len(extents)):
        squares = 0.0
        for i in range(extents.shape[1]):
            row = whiteners[k, i * (i + 1) // 2 :]
            for j in range(i + 1):
                squares += (row[j] * extents[k, j]) ** 2
        sizes[k] = np.sqrt(squares)
    return sizes


@kernel
def _lower_scores(
    x: np.ndarray, panel: np.ndarray, stage: int, rows: np.ndarray, count: int, scores: np.ndarray
) -> None:
    """Take one stage's squared coordinates off `scores[:count]`, which has three spare places."""
    features, start = x.shape[1], _panel_start(stage)
    # Unsigned indices spare numba's test for negative ones in the innermost loops.
    end_a = np.uintp(min(features, stage * STAGE + LANES))
    end_b = np.uintp(min(features, stage * STAGE + 2 * LANES))
    for i in range(0, count, 4):
        r0, r1 = np.uintp(rows[i]), np.uintp(rows[min(i + 1, count - 1)])
        r2, r3 = np.uintp(rows[min(i + 2, count - 1)]), np.uintp(rows[min(i + 3, count - 1)])
        a0 = a1 = a2 = a3 = load(panel, start)
        b0 = b1 = b2 = b3 = load(panel, start + LANES)
        at = start
        for j in range(end_a):
            at += STAGE
            a, b = load(panel, at), load(panel, at + LANES)
            v0, v1, v2, v3 = splat(x[r0, j]), splat(x[r1, j]), splat(x[r2, j]), splat(x[r3, j])
            a0, a1, a2, a3 = fma(v0, a, a0), fma(v1, a, a1), fma(v2, a, a2), fma(v3, a, a3)
            b0, b1, b2, b3 = fma(v0, b, b0), fma(v1, b, b1), fma(v2, b, b2), fma(v3, b, b3)
        for j in range(end_a, end_b):  # Past the diagonal, the first vector's factors are all zero.
            at += STAGE
            b = load(panel, at + LANES)
            v0, v1, v2, v3 = splat(x[r0, j]), splat(x[r1, j]), splat(x[r2, j]), splat(x[r3, j])
            b0, b1, b2, b3 = fma(v0, b, b0), fma(v1, b, b1), fma(v2, b, b2), fma(v3, b, b3)
        scores[i] -= total(fma(b0, b0, a0 * a0))
        scores[i + 1] -= total(fma(b1, b1, a1 * a1))
        scores[i + 2] -= total(fma(b2, b2, a2 * a2))
        scores[i + 3] -= total(fma(b3, b3, a3 * a3))


@kernel
def _first_stage(tiles: np.ndarray, panel: np.ndarray, offset: float, scores: np.ndarray) -> None:
    """Scores of all rows after the first stage. With a row in each lane, no product is wasted."""
    features = tiles.shape[1]
    for tile in range(len(tiles)):
        sum0 = sum1 = sum2 = sum3 = splat(np.float32(0))
        for i in range(0, features, 2):
            factor, at = np.uintp(i), tile * features * TILE
            a0 = a1 = a2 = a3 = splat(panel[factor])
            b0 = b1 = b2 = b3 = splat(panel[factor + np.uintp(1)])
            for _ in range(min(i + 2, features)):
                factor += np.uintp(STAGE)
                a, b = splat(panel[factor]), splat(panel[factor + np.uintp(1)])
                v0, v1 = load(tiles, at), load(tiles, at + LANES)
                v2, v3 = load(tiles, at + 2 * LANES), load(tiles, at + 3 * LANES)
                a0, a1, a2, a3 = fma(v0, a, a0), fma(v1, a, a1), fma(v2, a, a2), fma(v3, a, a3)
                b0, b1, b2, b3 = fma(v0, b, b0), fma(v1, b, b1), fma(v2, b, b2), fma(v3, b, b3)
                at += TILE
            sum0, sum1 = fma(b0, b0, fma(a0, a0, sum0)), fma(b1, b1, fma(a1, a1, sum1))
            sum2, sum3 = fma(b2, b2, fma(a2, a2, sum2)), fma(b3, b3, fma(a3, a3, sum3))
        for part, squares in enumerate((sum0, sum1, sum2, sum3)):
            store(scores, tile * TILE + part * LANES, splat(offset) - squares)


@kernel
def _floors_from_guesses(
    x: np.ndarray, panels: np.ndarray, table: np.ndarray, guesses: np.ndarray, margin: float
) -> np.ndarray:
    """Finish the score of each row's guessed component: the best is at least that."""
    size = len(x)
    floors, scores = aligned(table.shape[1]), np.zeros(size + 3, np.float32)
    floors[size:] = np.inf
    order = np.empty(size, np.int32)
    starts = np.zeros(len(panels) + 2, np.intp)
    for row in range(size):
        starts[guesses[row] + 2] += 1
    for k in range(2, len(starts)):
        starts[k] += starts[k - 1]
    for row in range(size):
        order[starts[guesses[row] + 1]] = row
        starts[guesses[row] + 1] += 1
    for k in range(len(panels)):
        rows = order[starts[k] : starts[k + 1]]
        for i in range(rows.size):
            scores[i] = table[k, rows[i]]
        for stage in range(1, -(-x.shape[1] // STAGE)):
            _lower_scores(x, panels[k], stage, rows, rows.size, scores)
        for i in range(rows.size):
            # Far from every component, rounding alone exceeds the margin.
            floors[rows[i]] = scores[i] - margin - 1e-5 * abs(scores[i])
    return floors


@kernel
def search_full(
    x: np.ndarray, panels: np.ndarray, offsets: np.ndarray, hints: np.ndarray, margin: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Starts by component, rows and scores of pairs that include all within `margin` of the best.

    A first-stage score plus the component's hint is its marginal score on those features.
    """
    size, components = len(x), len(panels)
    tiles = tiled(x, min(STAGE, x.shape[1]))
    table = aligned(components * len(tiles) * TILE).reshape(components, -1)
    rows = np.empty(components * size, np.int32)
    scores = np.empty(components * size + 3, np.float32)
    leaders, guesses = np.empty(size, np.float32), np.zeros(size, np.int32)
    leaders[:] = -np.inf
    for k in range(components):
        first, hint = table[k], hints[k]
        _first_stage(tiles, panels[k], offsets[k], first)
        for row in range(size):
            leads = first[row] + hint > leaders[row]
            guesses[row] = np.int32(k) if leads else guesses[row]
            leaders[row] = first[row] + hint if leads else leaders[row]
    floors = _floors_from_guesses(x, panels, table, guesses, margin)
    starts = np.zeros(components + 1, np.intp)
    for k in range(components):
        live, partial = rows[starts[k] :], scores[starts[k] :]
        count = keep_above(table[k], floors, rows, scores, starts[k]) - starts[k]
        for stage in range(1, -(-x.shape[1] // STAGE)):
            _lower_scores(x, panels[k], stage, live, count, partial)
            kept = np.uintp(0)
            for i in range(count):
                owner, score = np.uintp(live[i]), partial[i]
                live[kept], partial[kept] = owner, score
                kept += np.uintp(score >= floors[owner])
            count = np.intp(kept)
        for i in range(count):
            floors[live[i]] = max(floors[live[i]], partial[i] - margin)
        starts[k + 1] = starts[k] + count
    return starts, rows[: starts[-1]].copy(), scores[: starts[-1]].copy()


@kernel
def rescore_full(
    x: np.ndarray, panels: np.ndarray, offsets: np.ndarray, starts: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Scores of the given pairs alone."""
    scores = np.zeros(rows.size + 3, np.float32)
    for k in range(len(panels)):
        for start in range(starts[k], starts[k + 1], _BLOCK):
            count = min(_BLOCK, starts[k + 1] - start)
            live, partial = rows[start:], scores[start:]
            partial[:count] = offsets[k]
            for stage in range(-(-x.shape[1] // STAGE)):
                _lower_scores(x, panels[k], stage, live, count, partial)
    return scores[: rows.size]
