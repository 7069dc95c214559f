"""Numbering the distinct values of a column of trials."""

import numpy as np
from numpy.typing import ArrayLike


def factorize(values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values of a flat array, and each entry's index among them.

    This is `np.unique(return_inverse=True)`, but several times quicker on trials, which come in
    long runs of one listener or level: only the first of each run is sorted.
    """
    flat = np.asarray(values)
    ends = np.ones(len(flat) + 1, dtype=bool)
    ends[1:-1] = flat[1:] != flat[:-1]
    edges = ends.nonzero()[0]
    heads = flat[edges[:-1]]
    if heads.dtype == object:
        heads = heads.astype(str)
    distinct, codes = np.unique(heads, return_inverse=True)
    return distinct, codes.repeat(edges[1:] - edges[:-1])
