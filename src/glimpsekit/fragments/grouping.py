"""Blind fragments: regions that probably hold one source each, cut from a mixture and a mask.

The mask is kept as each cell's prior, so a fragment's label is never taken from the mask alone.
"""

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import CellMap, Mask, label_regions, ratemap
from glimpsekit.errors import InputError, check_choice
from glimpsekit.fragments._basins import climb
from glimpsekit.fragments.regions import Fragments

GROUPINGS = ("energy", "ridges", "regions", "cells")
PURITY = 0.9
_ENERGY_DIP_DB = 1.0
_RIDGE_DIP = 0.05


def group_fragments(sound: Sound, mask: Mask | None = None, *, by: str = "energy") -> Fragments:
    """Fragments of a mono mixture. `mask` is a soft mask of it; without one, all cells are even.

    `by` is one of:
        "energy": the hills of the ratemap, cut along its valleys.
        "ridges": the hills of the mask.
        "regions": the connected regions above one half, and those below.
        "cells": no grouping; this decodes as the soft mask itself does.
    """
    check_choice("by", by, GROUPINGS)
    cells = ratemap(sound)
    if cells.db.ndim != 2:
        sound.mono()
    if mask is None:
        mask = Mask(np.full(cells.db.shape, 0.5), cells.centres_hz, cells.hop_s)
    prior = Fragments.from_mask(mask).prior
    if prior.shape != cells.db.shape:
        raise InputError(
            f"the mask has shape {prior.shape} and the sound's ratemap {cells.db.shape}; "
            "give the sound that the mask was made for"
        )
    if by == "energy":
        labels = _hills(cells.db, _ENERGY_DIP_DB)
    elif by == "ridges":
        labels = _hills(prior, _RIDGE_DIP)
    elif by == "regions":
        labels = label_sides(prior > 0.5, prior <= 0.5)
    else:
        labels = np.zeros(prior.shape, np.int32)
    return Fragments(labels, cells.centres_hz, cells.hop_s, prior, np.array(PURITY))


def likelihood_mask(likelihoods: CellMap) -> Mask:
    """A soft mask from a patch model's log likelihoods."""
    v = likelihoods.values
    return Mask(np.nan_to_num(0 * v + 0.5, nan=0.5), likelihoods.centres_hz, likelihoods.hop_s)


def label_sides(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One numbering for the 4-connected regions of two sets of cells that do not overlap."""
    labels, count = label_regions(first)
    return np.where(second, label_regions(second)[0] + count, labels)


def _hills(heights: np.ndarray, least_dip: float) -> np.ndarray:
    flat = _smoothed(heights).ravel()
    peaks = climb(flat, np.argsort(-flat, kind="stable"), heights.shape[1], least_dip)
    return peaks.reshape(heights.shape) + 1


def _smoothed(values: np.ndarray) -> np.ndarray:
    """A binomial blur, with a standard deviation of one cell each way."""
    padded = np.pad(values.astype(np.float32), 2, mode="edge")
    for _ in range(4):
        padded = padded[1:] + padded[:-1]
        padded = padded[:, 1:] + padded[:, :-1]
    return padded / 256
