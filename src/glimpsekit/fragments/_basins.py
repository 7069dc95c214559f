"""Watershed by flooding from the top, with shallow dips passed over."""

import numpy as np

from glimpsekit.auditory._regions import _root
from glimpsekit.jit import kernel


@kernel
def climb(heights: np.ndarray, order: np.ndarray, frames: int, least_dip: float) -> np.ndarray:
    """The flat index of each cell's peak. `order` lists the flat `heights` from the highest down.

    A cell joins its highest 4-connected neighbour. Where two hills meet, they become one unless
    the lower peak stands `least_dip` above that place.
    """
    above = np.full(len(heights), -1, np.int64)
    for cell in order:
        column = cell % frames
        left = cell - 1 if column > 0 else -1
        right = cell + 1 if column + 1 < frames else -1
        around = (left, right, cell - frames, cell + frames if cell + frames < len(above) else -1)
        steepest = cell
        for other in around:
            flooded = other >= 0 and above[other] >= 0
            if flooded and (steepest == cell or heights[other] > heights[steepest]):
                steepest = other
        above[cell] = steepest
        for other in around:
            if other >= 0 and above[other] >= 0:
                low, high = _root(above, other), _root(above, cell)
                if heights[low] > heights[high]:
                    low, high = high, low
                if heights[low] - heights[cell] < least_dip:
                    above[low] = high
    for cell in range(len(above)):
        above[cell] = _root(above, cell)
    return above
