"""Region labelling by union and find over runs of cells."""

import numpy as np

from glimpsekit.jit import kernel


@kernel
def _root(parent: np.ndarray, run: int) -> int:
    while parent[run] != run:
        parent[run] = parent[parent[run]]
        run = parent[run]
    return run


@kernel
def label(cells: np.ndarray, labels: np.ndarray) -> int:
    """Write region numbers into the zeroed `labels`, and return the highest."""
    rows, columns = cells.shape
    parent = np.empty(rows * (columns // 2 + 1) + 1, np.int32)
    parent[0] = runs = 0
    for row in range(rows):
        for column in range(columns):
            if not cells[row, column]:
                continue
            opens = column == 0 or not cells[row, column - 1]
            if opens:
                runs += 1
                parent[runs] = runs
            labels[row, column] = runs
            if row > 0 and cells[row - 1, column] and (opens or not cells[row - 1, column - 1]):
                above, here = _root(parent, np.int64(labels[row - 1, column])), _root(parent, runs)
                parent[max(above, here)] = min(above, here)
    # A run's parent always comes before it, so one pass can replace parents by region numbers.
    regions = 0
    for run in range(1, runs + 1):
        if parent[run] == run:
            regions += 1
            parent[run] = regions
        else:
            parent[run] = parent[parent[run]]
    for row in range(rows):
        for column in range(columns):
            labels[row, column] = parent[labels[row, column]]
    return regions


@kernel
def measure(labels: np.ndarray, extents: np.ndarray) -> None:
    """Fill each region's zeroed row: area, first and last row, first and last column."""
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            at = labels[row, column] - 1
            if at < 0:
                continue
            if extents[at, 0] == 0:
                extents[at, 1], extents[at, 3] = row, column
            extents[at, 0] += 1
            extents[at, 2] = row
            extents[at, 3] = min(extents[at, 3], column)
            extents[at, 4] = max(extents[at, 4], column)
