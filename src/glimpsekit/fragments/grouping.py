"""Blind fragments: regions that probably hold one source each, cut from a mixture and a mask.

Which fragments are the target's is for the decoder to say.
"""

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import CellMap, Mask, label_regions, ratemap
from glimpsekit.errors import InputError, check_choice
from glimpsekit.fragments._basins import climb
from glimpsekit.fragments.regions import Fragments

GROUPINGS = ("energy", "regions", "ridges", "cells")
# The decoder multiplies the priors of a fragment's cells, though a mask errs on them together.
# At full strength the mask would settle every label, so it is drawn this far in toward one half.
TRUST = 0.25
_HILL_PURITY = 0.8
_MOST_PURITY = 0.95
_RIDGE_DIP = 0.05


def group_fragments(
    sound: Sound, cells: CellMap | None = None, *, by: str | None = None
) -> Fragments:
    """Fragments of a mono mixture, for `Recognizer.decode`.

    `cells` is a soft `Mask` of the sound, or a patch model's map of log likelihoods or of their
    ratios. Without it, every cell is as likely to be the target's as not. `by` is one of:

        "regions": the connected regions where the mask is above one half, and where it is not.
            This is the default for a `Mask`.
        "energy": the hills of the ratemap, cut along its valleys, with `cells` as a weak prior.
            This is the default otherwise.
        "ridges": the hills of `cells`, with the same prior.
        "cells": no grouping. This decodes as the soft mask itself does.
    """
    by = by or ("regions" if isinstance(cells, Mask) else "energy")
    check_choice("by", by, GROUPINGS)
    energy = ratemap(sound)
    sound.mono()
    grid = energy.centres_hz, energy.hop_s
    mask = np.full(energy.db.shape, 0.5) if cells is None else _as_mask(cells, energy.db.shape)
    if by == "cells":
        return Fragments.from_mask(Mask(mask, *grid))
    if by == "regions":
        # A detector can part two like voices and yet take the wrong one. So the mask says only
        # which cells go together, and how surely; neither side is favoured.
        purity = 0.5 + (2 * _MOST_PURITY - 1) * np.abs(mask - 0.5)
        return Fragments(label_sides(mask > 0.5, mask <= 0.5), *grid, purity=purity)
    labels = _hills(mask, _RIDGE_DIP) if by == "ridges" else _hills(energy.db, 0.0)
    return Fragments(labels, *grid, prior=0.5 + TRUST * (mask - 0.5), purity=_HILL_PURITY)


def _as_mask(cells: CellMap, shape: tuple[int, ...]) -> np.ndarray:
    """A mask's own values. Likelihoods have no common scale, so each is ranked in its channel."""
    if not isinstance(cells, CellMap) or isinstance(cells, Fragments):
        raise InputError(
            f"the cells are of type {type(cells).__name__}; give a Mask or a map of likelihoods"
        )
    if cells.values.shape != shape:
        raise InputError(
            f"the mask has shape {cells.values.shape} and the sound's ratemap {shape}; "
            "give the sound that it was made for"
        )
    if isinstance(cells, Mask):
        return cells.values
    known = ~np.isnan(cells.values)
    ranks = np.argsort(np.argsort(cells.values, axis=1, kind="stable"), axis=1) + 0.5
    return np.where(known, ranks / np.maximum(known.sum(axis=1, keepdims=True), 1), 0.5)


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
