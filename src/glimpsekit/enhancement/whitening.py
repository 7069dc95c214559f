"""A mixture's microphones made uncorrelated and of unit variance, and their fourth moments."""

import functools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.enhancement._moments import fourth_moments, mean_and_covariance
from glimpsekit.errors import InputError, UndefinedError

_RANK_TOLERANCE = 1e-12  # of the largest power: float32 rounding lies below it


@dataclass(frozen=True, eq=False)
class Whitened:
    """`matrix` (dimensions, microphones) whitens the centred microphones.

    There are fewer dimensions than microphones where some are dead or are sums of others.
    `colouring` (microphones, dimensions) undoes it. `moments` is laid out as `_ascent` says.
    """

    matrix: np.ndarray
    colouring: np.ndarray
    moments: np.ndarray

    @cached_property
    def rms(self) -> float:
        """The mixture's level about its mean."""
        return float(np.sqrt(np.sum(self.colouring**2) / len(self.colouring)))

    @cached_property
    def microphones(self) -> np.ndarray:
        """Each live microphone's direction, as a unit row."""
        lengths = np.linalg.norm(self.colouring, axis=1)
        return self.colouring[lengths > 0] / lengths[lengths > 0, None]


def whiten(mixture: Sound) -> Whitened:
    """Principal components of the microphones, as equation 2 of Li and Lutman (2006) needs."""
    if not isinstance(mixture, Sound):
        raise InputError(f"the mixture is of type {type(mixture).__name__}; give a Sound")
    if mixture.audio_channels < 2:
        raise InputError(
            "the mixture is mono, and projection pursuit weighs two or more microphones; record "
            "with more, or make a binaural scene with spatialize"
        )
    samples = mixture.samples
    mean, covariance = mean_and_covariance(samples)
    deviations = np.sqrt(np.diag(covariance))
    live = deviations > 0
    if not live.any():
        raise UndefinedError("the mixture is silent or constant; give a sound that varies")
    # Correlations, so that a quiet microphone is not mistaken for a dead one.
    scales = np.divide(1, deviations, out=np.zeros(len(live)), where=live)
    powers, axes = np.linalg.eigh(covariance * np.outer(scales, scales))
    kept = powers > _RANK_TOLERANCE * powers[-1]
    roots, axes = np.sqrt(powers[kept]), axes[:, kept]
    matrix = np.multiply((axes / roots).T, scales, order="C")
    firsts, sorted_entries = _pair_layout(len(matrix))
    moments = fourth_moments(samples, mean, matrix, firsts)[sorted_entries]
    colouring = axes * roots * (live * deviations)[:, None]
    return Whitened(matrix, colouring, moments)


@functools.lru_cache(maxsize=8)
def _pair_layout(size: int) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """The index of each pair (i, i), and for two pairs, the entry of their sorted indices."""
    pairs = np.stack(np.triu_indices(size)).astype(np.int16)
    firsts = np.flatnonzero(pairs[0] == pairs[1])
    both = np.concatenate(np.broadcast_arrays(pairs[:, :, None], pairs[:, None, :]))
    a, b, c, d = np.sort(both, axis=0)
    return firsts, (firsts[a] + b - a, firsts[c] + d - c)
