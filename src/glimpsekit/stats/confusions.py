"""Confusion matrices, and the information that they show to be transmitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.errors import InputError
from glimpsekit.stats.labels import factorize

_MOST_LABELS = 64  # more than that are no closed set


@dataclass(frozen=True)
class Confusions:
    """`counts[i, j]` is how often `labels[i]` was presented and `labels[j]` was the response."""

    labels: tuple[str, ...]
    counts: np.ndarray
    bits_by_condition: Mapping[str, float] = field(default_factory=dict)

    @property
    def presented_bits(self) -> float:
        """The entropy of what was presented: the most that could be transmitted."""
        return _entropy_bits(self.counts.sum(axis=1))

    @property
    def transmitted_bits(self) -> float:
        """The mutual information of stimulus and response. Few trials a cell bias it upwards."""
        answered = _entropy_bits(self.counts.sum(axis=0))
        return max(0.0, self.presented_bits + answered - _entropy_bits(self.counts))


def confusion_matrix(presented: ArrayLike, responses: ArrayLike) -> Confusions:
    """Count each pair of stimulus and response. Both are flat lists of labels."""
    said, heard = np.asarray(presented, dtype=str), np.asarray(responses, dtype=str)
    if said.ndim != 1 or said.shape != heard.shape or not said.size:
        raise InputError(
            f"there are {said.size} stimuli and {heard.size} responses; give them in pairs"
        )
    labels, codes = factorize(np.concatenate([said, heard]))
    size = len(labels)
    counts = np.bincount(codes[: said.size] * size + codes[said.size :], minlength=size**2)
    return Confusions(tuple(labels.tolist()), counts.reshape(size, size))


def confusions_of_slots(
    presented: np.ndarray, responses: np.ndarray, conditions: Mapping[str, np.ndarray]
) -> list[Confusions]:
    """A matrix for each closed set, from labels laid out as (trials, slots); "" is no label.

    Slots that share labels, as three digits do, are pooled. A letter and a digit are not, since
    knowing the slot would count as information. `conditions` says which trials each one has.
    """
    sets: list[tuple[set[str], list[int]]] = []
    for slot, (said, heard) in enumerate(zip(presented.T, responses.T, strict=True)):
        labels = {*said.tolist(), *heard.tolist()} - {""}
        if shared := next((one for one in sets if one[0] & labels), None):
            shared[0].update(labels)
            shared[1].append(slot)
        else:
            sets.append((labels, [slot]))
    found = []
    for labels, slots in sets:
        said, heard = presented[:, slots], responses[:, slots]
        paired = (said != "") & (heard != "")
        if paired.any() and 1 < len(labels) <= _MOST_LABELS:
            parts = {name: paired & rows[:, None] for name, rows in conditions.items()}
            bits = {
                name: confusion_matrix(said[part], heard[part]).transmitted_bits
                for name, part in parts.items()
                if part.any()
            }
            whole = confusion_matrix(said[paired], heard[paired])
            found.append(replace(whole, bits_by_condition=bits))
    return found


def _entropy_bits(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares @ np.log2(shares)))
