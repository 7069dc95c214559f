"""Where EM starts: k-means on a sample, from greedy k-means++ (Arthur and Vassilvitskii, 2007)."""

import math

import numpy as np

from glimpsekit.errors import InputError
from glimpsekit.gmm.data import Observations
from glimpsekit.gmm.forms import Found

# EM refines the clusters on all the data, so k-means needs neither all of it nor convergence.
_ROWS_A_CENTRE = 64
_LEAST_SAMPLE = 4096
_LLOYD_ITERATIONS = 10
_TABLE = 2**17


def k_means(data: Observations, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` cluster centres in the data's frame, (count, features)."""
    size = min(data.size, max(_LEAST_SAMPLE, _ROWS_A_CENTRE * count))
    sample = data.take(np.sort(rng.choice(data.size, size, replace=False)))
    centres = _spread_out(_distinct_rows(data, sample, count, rng), count, rng)
    for _ in range(_LLOYD_ITERATIONS):
        starts, rows, _ = nearest(sample, centres)
        sizes = np.diff(starts)
        sums = np.add.reduceat(sample[rows], starts[:-1][sizes > 0])
        centres[sizes > 0] = sums / sizes[sizes > 0, None]
    return centres.astype(np.float64)


def nearest(x: np.ndarray, centres: np.ndarray) -> Found:
    """Responsibilities that give each row wholly to its nearest centre."""
    centres = centres.astype(np.float32)
    halves, step = (centres**2).sum(axis=1) / 2, max(1, _TABLE // len(centres))
    labels = np.empty(len(x), np.min_scalar_type(len(centres)))  # Short keys sort in linear time.
    for start in range(0, len(x), step):
        closeness = x[start : start + step] @ centres.T
        closeness -= halves
        labels[start : start + step] = closeness.argmax(axis=1)
    starts = np.append(0, np.cumsum(np.bincount(labels, minlength=len(centres))))
    return starts, np.argsort(labels, kind="stable").astype(np.int32), np.ones(len(x), np.float32)


def _distinct_rows(
    data: Observations, sample: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """At least `count` different rows: part of the sample, or more data if that repeats itself."""
    rows = _unique(rng.permutation(sample)[: max(_LEAST_SAMPLE // 2, 8 * count)])
    chunks = data.chunks(_LEAST_SAMPLE)
    while len(rows) < count:
        if (chunk := next(chunks, None)) is None:
            raise InputError(
                f"the data has only {len(rows)} different observations for {count} components; "
                "give more data or ask for fewer components"
            )
        rows = _unique(np.concatenate([rows, chunk]))
    return rows


def _unique(rows: np.ndarray) -> np.ndarray:
    return rows[np.unique(rows.view(f"V{rows[0].nbytes}"), return_index=True)[1]]


def _spread_out(x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw a few rows by their squared distance from the chosen ones, keep the best, and repeat."""
    norms, columns = np.einsum("ij,ij->i", x, x), np.ascontiguousarray(-2 * x.T)

    def distances(rows: np.ndarray) -> np.ndarray:
        return x[rows] @ columns + norms + norms[rows, None]

    chosen = [rng.integers(len(x))]
    closest = distances(np.array(chosen))[0]
    for _ in range(count - 1):
        cumulative = np.cumsum(np.maximum(closest, 0), dtype=np.float64)
        tried = np.searchsorted(cumulative, rng.random(2 + int(math.log(count))) * cumulative[-1])
        outcomes = np.minimum(distances(tried), closest)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(tried[best])
        closest = outcomes[best]
    return x[chosen]
