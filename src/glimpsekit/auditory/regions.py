"""Connected regions of cells."""

import numpy as np

from glimpsekit.auditory import _regions


def label_regions(cells: np.ndarray) -> tuple[np.ndarray, int]:
    """Number the 4-connected regions of true cells from 1, row by row; other cells get 0.

    Returns int32 labels shaped as `cells` (channels, frames), and the number of regions.
    """
    labels = np.zeros(cells.shape, np.int32)
    return labels, _regions.label(np.require(cells, bool, ["C", "W"]), labels)


def region_extents(labels: np.ndarray, count: int) -> np.ndarray:
    """(5, regions): the area, lowest and highest channel, and first and last frame of each."""
    extents = np.zeros((count, 5), np.int64)
    _regions.measure(labels, extents)
    return extents.T
