"""Confusion matrices, and the information that they show to be transmitted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glimpsekit.errors import InputError


@dataclass(frozen=True)
class Confusions:
    """`counts[i, j]` is how often `labels[i]` was presented and `labels[j]` was the response."""

    labels: tuple[str, ...]
    counts: np.ndarray

    @property
    def presented_bits(self) -> float:
        """The entropy of what was presented: the most that could be transmitted."""
        return _entropy_bits(self.counts.sum(axis=1))

    @property
    def transmitted_bits(self) -> float:
        """The mutual information of stimulus and response. Few trials a cell bias it upwards."""
        answered = _entropy_bits(self.counts.sum(axis=0))
        return max(0.0, self.presented_bits + answered - _entropy_bits(self.counts))


def confusion_matrix(presented: Sequence[str], responses: Sequence[str]) -> Confusions:
    """Count each pair of stimulus and response."""
    if len(presented) != len(responses) or not len(presented):
        raise InputError(
            f"there are {len(presented)} stimuli and {len(responses)} responses; give them in pairs"
        )
    labels, codes = np.unique(np.array([presented, responses], dtype=str), return_inverse=True)
    counts = np.zeros((len(labels), len(labels)), dtype=np.int64)
    np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
    return Confusions(tuple(labels.tolist()), counts)


def _entropy_bits(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares @ np.log2(shares)))
