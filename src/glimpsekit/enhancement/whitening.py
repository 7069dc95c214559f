"""A mixture's microphones made uncorrelated and of unit variance, and their fourth moments."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.errors import InputError, UndefinedError

_CACHED_VALUES = 2**15
_LEAST_CHUNK = 512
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

    @property
    def rms(self) -> float:
        """The mixture's level about its mean."""
        return float(np.sqrt(np.sum(self.colouring**2) / len(self.colouring)))

    @property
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
    live = deviations > 1e-12 * np.abs(mean[:, 0])
    if not live.any():
        raise UndefinedError("the mixture is silent or constant; give a sound that varies")
    # Correlations, so that a quiet microphone is not mistaken for a dead one.
    scales = np.divide(1, deviations, out=np.zeros(len(live)), where=live)
    powers, axes = np.linalg.eigh(covariance * np.outer(scales, scales))
    kept = powers > _RANK_TOLERANCE * powers[-1]
    roots, axes = np.sqrt(powers[kept]), axes[:, kept]
    matrix = (axes / roots).T * scales
    moments = sum(_gram(_pairs(matrix @ part)) for part in _centred(samples, mean))
    colouring = axes * roots * (live * deviations)[:, None]
    return Whitened(matrix, colouring, np.divide(moments, mixture.length))


def mean_and_covariance(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of (microphones, time), in float64 and without a copy. The mean is a column."""
    mean = samples.mean(axis=1, dtype=np.float64, keepdims=True)
    return mean, np.divide(sum(_gram(part) for part in _centred(samples, mean)), samples.shape[1])


def _centred(samples: np.ndarray, mean: np.ndarray) -> Iterator[np.ndarray]:
    step = max(_LEAST_CHUNK, 2 * _CACHED_VALUES // len(samples) ** 2)
    for start in range(0, samples.shape[1], step):
        yield samples[:, start : start + step] - mean


def _pairs(rows: np.ndarray) -> np.ndarray:
    return np.concatenate([row * rows[i:] for i, row in enumerate(rows)])


def _gram(rows: np.ndarray) -> np.ndarray:
    return rows @ rows.T
