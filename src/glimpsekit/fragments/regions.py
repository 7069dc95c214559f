"""Fragments: regions of cells that each belong to one source, though not known to which."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from glimpsekit.auditory import CellMap, Mask, erb_rate
from glimpsekit.errors import InputError, check_count


@dataclass(frozen=True, eq=False, repr=False)
class Fragments(CellMap):
    """Numbered regions, and what is believed of each cell before any decoding.

    `values`, also called `labels`, is (channels, frames): one positive number for all the cells of
    a fragment, and 0 for cells in none. Fragments are renumbered from 1 in order of onset.
    `prior` is the probability that a cell is the target's; it is all that is known of a cell in no
    fragment. `purity` is the probability that a cell has the same source as its fragment.
    Each is given as one number or one for each cell, and is held as the latter.
    """

    prior: Any = 0.5
    purity: Any = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        labels = self.values
        if labels.ndim != 2 or labels.dtype.kind not in "iu" or labels.min() < 0:
            raise InputError(
                f"the labels are {labels.dtype} of shape {labels.shape}; give whole numbers from 0 "
                "up, as (channels, frames)"
            )
        object.__setattr__(self, "values", _numbered_by_onset(labels))
        for name, low in (("prior", 0.0), ("purity", 0.5)):
            given = np.asarray(getattr(self, name), np.float32)
            if given.shape not in ((), labels.shape) or not low <= given.min() <= given.max() <= 1:
                raise InputError(
                    f"{name} has shape {given.shape} and runs from {given.min():g} to "
                    f"{given.max():g}; give values from {low:g} to 1, one or {labels.shape}"
                )
            object.__setattr__(self, name, np.broadcast_to(given, labels.shape))

    @classmethod
    def from_mask(cls, mask: Mask) -> Self:
        """No fragments at all: every cell is as the mask says."""
        if not isinstance(mask, Mask):
            raise InputError(
                f"the mask is of type {type(mask).__name__}; give a Mask, as glimpses and detect do"
            )
        if mask.values.ndim != 2:
            raise InputError("the mask is for several audio channels; give that of one")
        return cls(np.zeros(mask.values.shape, np.int32), mask.centres_hz, mask.hop_s, mask.values)

    @property
    def labels(self) -> np.ndarray:
        return self.values

    @property
    def count(self) -> int:
        return int(self.values.max())

    @property
    def areas(self) -> np.ndarray:
        """Cells in each fragment. Fragment 1 comes first."""
        return np.bincount(self.values.ravel())[1:]

    @property
    def spans(self) -> np.ndarray:
        """(count, 2): each fragment's first frame, and the frame after its last."""
        channels, frames = np.nonzero(self.values)
        index = self.values[channels, frames] - 1
        first, last = np.full(self.count, self.frames), np.zeros(self.count, np.intp)
        np.minimum.at(first, index, frames)
        np.maximum.at(last, index, frames)
        return np.stack([first, last + 1], axis=1)

    @property
    def alive(self) -> np.ndarray:
        """For each frame, the number of fragments that have begun and not yet ended."""
        began, ended = (np.bincount(edge, minlength=self.frames + 1) for edge in self.spans.T)
        return np.cumsum(began - ended)[:-1]

    def on_grid(self, centres_hz: np.ndarray, hop_s: float, frames: int) -> Self:
        """The fragments on another grid, each cell taking the nearest in time and frequency."""
        rows = np.abs(erb_rate(centres_hz)[:, None] - erb_rate(self.centres_hz)).argmin(axis=1)
        columns = ((np.arange(frames) + 0.5) * hop_s / self.hop_s).astype(np.intp)
        nearest = np.ix_(rows, np.minimum(columns, self.frames - 1))
        return type(self)(
            self.values[nearest], centres_hz, hop_s, self.prior[nearest], self.purity[nearest]
        )

    def pruned(self, *, most_alive: int, least_area: int = 1) -> Self:
        """These fragments, with at most `most_alive` alive in any frame.

        Fragments are admitted from the largest down, each if all of its frames still have room.
        The cells of the others, and of any under `least_area`, are left to their `prior`.
        """
        check_count("most_alive", most_alive, low=0)
        check_count("least_area", least_area)
        areas, spans = self.areas, self.spans
        load = np.zeros(self.frames, np.intp)
        kept = np.zeros(self.count + 1, bool)
        for index in np.argsort(-areas, kind="stable")[: np.count_nonzero(areas >= least_area)]:
            frames = load[spans[index, 0] : spans[index, 1]]
            if frames.max() < most_alive:
                frames += 1
                kept[index + 1] = True
        return self if kept[1:].all() else replace(self, values=self.values * kept[self.values])

    def weights(self, is_target: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's weights as speech and as background, were every fragment so labelled.

        A cell in no fragment has its prior and one minus its prior. In a fragment the two sum to 1
        where the prior is 0.5; elsewhere their sum is the prior's support for the label.
        """
        inside = self.values > 0
        # A prior of exactly 0 or 1 would rule a label out, and two such cells might rule out both.
        prior = np.where(inside, np.clip(self.prior, 1e-3, 1 - 1e-3), self.prior)
        speech = np.where(inside, self.purity if is_target else 1 - self.purity, np.float32(0.5))
        return 2 * speech * prior, 2 * (1 - speech) * (1 - prior)

    def mask(self, chosen: np.ndarray) -> Mask:
        """The target's cells, given a truth value for each fragment: is it the target's?"""
        chosen = np.asarray(chosen, bool)
        if chosen.shape != (self.count,):
            raise InputError(f"chosen has shape {chosen.shape}; give {self.count} truth values")
        picked = np.concatenate([[False], chosen])[self.values]
        speech, background = np.where(picked, self.weights(True), self.weights(False))
        return Mask(speech / (speech + background), self.centres_hz, self.hop_s)


def _numbered_by_onset(labels: np.ndarray) -> np.ndarray:
    in_time_order = np.concatenate([np.zeros(1, labels.dtype), labels.T.ravel()])
    _, first, inverse = np.unique(in_time_order, return_index=True, return_inverse=True)
    rank = np.argsort(np.argsort(first)).astype(np.int32)
    return np.ascontiguousarray(rank[inverse[1:]].reshape(labels.shape[::-1]).T)
