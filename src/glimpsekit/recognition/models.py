"""Whole-word hidden Markov models: rows of states, each a mixture of diagonal Gaussians."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from glimpsekit.auditory import FrontEnd
from glimpsekit.errors import InputError

SILENCE = ""  # no transcript or grammar can spell it
_ARRAYS = ("lengths", "stay", "weights", "means", "variances")


@dataclass(frozen=True, eq=False, repr=False)
class WordModels:
    """The states of all `words`, one word after another. A state is followed by itself or the next.

    `lengths` is each word's number of states, and `stay` each state's chance of following itself.
    `weights` is (states, components); a state that needs fewer components has weights of 0.
    `means` and `variances` are (states, components, 2, channels): features, then their deltas.
    """

    words: tuple[str, ...]
    lengths: np.ndarray
    stay: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def __post_init__(self) -> None:
        for name in _ARRAYS[1:]:
            object.__setattr__(self, name, np.asarray(getattr(self, name), np.float32))
        # The kernels check no bounds, and these arrays may have come from a file.
        sound = (
            SILENCE in self.words
            and self.lengths.shape == (len(self.words),)
            and self.lengths.dtype.kind == "i"
            and self.lengths.min() > 0
            and self.weights.ndim == 2
            and self.means.shape == self.variances.shape
            and self.means.shape == (*self.weights.shape, 2, FrontEnd().channels)
            and self.stay.shape == self.weights.shape[:1] == (self.lengths.sum(),)
            and np.all((self.stay > 0) & (self.stay < 1))
            and np.all(self.weights >= 0)
            and np.allclose(self.weights.sum(axis=1), 1, atol=1e-3)
            and np.all(np.isfinite(self.means) & np.isfinite(self.variances) & (self.variances > 0))
        )
        if not sound:
            raise InputError("the word models do not fit together; train or copy them again")

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """Everything but `words`, by name."""
        return {name: getattr(self, name) for name in _ARRAYS}

    @cached_property
    def states(self) -> dict[str, range]:
        """Each word's rows."""
        spans = pairwise([0, *np.cumsum(self.lengths).tolist()])
        return {word: range(*span) for word, span in zip(self.words, spans, strict=True)}
