"""The three forms that a mixture's Gaussians can take. Each is a frozen value in frame coordinates.

A form says how to gather second moments, how to turn covariances into its parameters, and how to
score rows. The EM loop knows nothing else about it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from glimpsekit.errors import InputError
from glimpsekit.gmm import _diagonal_kernels as diagonal_kernels
from glimpsekit.gmm import _full_kernels as full_kernels
from glimpsekit.gmm import _moment_kernels as moment_kernels

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""The built-in `map`, or a thread pool's."""

Found = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Pairs grouped by component: where each component's pairs start, their rows, and a value each."""

_GATHERED = 2048  # Rows gathered for one matrix product, few enough to stay in cache.


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums over each component's rows, weighted by responsibility and taken about its anchor."""

    anchors: np.ndarray
    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray


@dataclass(frozen=True, eq=False)
class Gaussians(ABC):
    """What every form provides. `means` is (components, features)."""

    name: ClassVar[str]
    order: ClassVar[int]  # A covariance's number of axes: 2 for a matrix, 1 for its diagonal.
    means: np.ndarray

    @classmethod
    @abstractmethod
    def from_covariances(cls, means: np.ndarray, covariances: np.ndarray, rank: int) -> Self:
        """The most likely Gaussians of this form for data with these moments."""

    @classmethod
    def empty_moments(cls, anchors: np.ndarray) -> Moments:
        """Sums of no rows."""
        components, features = anchors.shape
        squares = np.zeros((components, *[features] * cls.order))
        anchors = anchors.astype(np.float32).astype(float)  # The same point in both precisions.
        return Moments(anchors, np.zeros(components), np.zeros(anchors.shape), squares)

    @staticmethod
    @abstractmethod
    def add_moments(moments: Moments, x: np.ndarray, shares: Found, mapper: Mapper) -> None:
        """Add the rows of `x` to `moments`, by their responsibilities."""

    @staticmethod
    @abstractmethod
    def outer(vectors: np.ndarray) -> np.ndarray:
        """Each row times itself, laid out as this form's covariances are."""

    @staticmethod
    @abstractmethod
    def relative_sizes(covariances: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Mean variance of each covariance, in coordinates where `reference` is the identity."""

    @property
    @abstractmethod
    def covariances(self) -> np.ndarray:
        """(components, features, features), or (components, features) if diagonal."""

    @property
    @abstractmethod
    def covariance_parameters(self) -> int:
        """Free parameters in one component's covariance."""

    @property
    @abstractmethod
    def scorer(self) -> Full | Diagonal:
        """The same Gaussians in a form that the kernels score."""


@dataclass(frozen=True, eq=False)
class _Correlated(Gaussians):
    """Forms that are estimated from whole covariance matrices."""

    order = 2

    @staticmethod
    def add_moments(moments: Moments, x: np.ndarray, shares: Found, mapper: Mapper) -> None:
        starts, rows, values = shares

        def add(k: int) -> None:
            pairs = rows[starts[k] : starts[k + 1]], values[starts[k] : starts[k + 1]]
            count = moment_kernels.add_single_moments(
                x, *pairs, moments.anchors[k], moments.sums[k], moments.squares[k]
            )
            if count >= 0:
                moments.counts[k] += count
                return
            for start in range(starts[k], starts[k + 1], _GATHERED):
                span = slice(start, min(start + _GATHERED, starts[k + 1]))
                weighted, count = moment_kernels.weighted_rows(
                    x, rows[span], values[span], moments.anchors[k], moments.sums[k]
                )
                moments.counts[k] += count
                moments.squares[k] += weighted.T @ weighted

        list(mapper(add, range(len(moments.counts))))

    @staticmethod
    def outer(vectors: np.ndarray) -> np.ndarray:
        return vectors[:, :, None] * vectors[:, None, :]

    @staticmethod
    def relative_sizes(covariances: np.ndarray, reference: np.ndarray) -> np.ndarray:
        return np.tensordot(covariances, np.linalg.inv(reference)) / len(reference)


@dataclass(frozen=True, eq=False)
class Full(_Correlated):
    """Any covariance. `whiteners` packs the lower triangle of each inverse Cholesky factor.

    Those float32 numbers *are* the parameters, so rounding them costs scoring no accuracy.
    """

    name = "full"
    whiteners: np.ndarray

    @classmethod
    def from_covariances(cls, means: np.ndarray, covariances: np.ndarray, rank: int = 0) -> Self:
        from scipy.linalg import lapack

        lower = np.flatnonzero(np.tri(means.shape[1]))
        whiteners = np.empty((len(means), lower.size), np.float32)
        for k, covariance in enumerate(covariances):
            factor, failed = lapack.dpotrf(covariance.T, clean=False)
            if failed:
                raise _not_positive(k)
            whiteners[k] = lapack.dtrtri(factor, overwrite_c=True)[0].T.take(lower)
        return cls(means, whiteners)

    def _unpacked(self, k: int) -> np.ndarray:
        matrix = np.zeros(2 * self.means.shape[1:])
        matrix[np.tri(len(matrix), dtype=bool)] = self.whiteners[k]
        return matrix

    @property
    def covariances(self) -> np.ndarray:
        factors = np.linalg.inv([self._unpacked(k) for k in range(len(self.means))])
        return factors @ factors.mT

    @property
    def covariance_parameters(self) -> int:
        return self.whiteners.shape[1]

    @property
    def scorer(self) -> Self:
        return self

    @cached_property
    def log_scales(self) -> np.ndarray:
        """Logs of the whitening factors' diagonals, (components, features)."""
        return np.log(
            self.whiteners[:, np.cumsum(np.arange(self.means.shape[1]) + 1) - 1], dtype=float
        )

    @cached_property
    def _panels(self) -> np.ndarray:
        return full_kernels.pack_panels(self.whiteners, self.means)

    def amplification(self, spread: np.ndarray) -> np.ndarray:
        """Size of the terms that whitening adds up, which is what float32 rounding scales with."""
        return full_kernels.term_sizes(self.whiteners, abs(self.means) + spread)

    def whiten(self, k: int, x: np.ndarray) -> np.ndarray:
        """Rows of `x` in component k's whitened coordinates, in float64."""
        return (x - self.means[k]) @ self._unpacked(k).T

    def search(self, x: np.ndarray, offsets: np.ndarray, margin: float) -> Found:
        """Scores of at least those pairs that lie within `margin` of their row's best."""
        hints = -self.log_scales[:, full_kernels.STAGE :].sum(axis=1).astype(np.float32)
        return full_kernels.search_full(x, self._panels, offsets, hints, margin)

    def rescore(self, x: np.ndarray, offsets: np.ndarray, pairs: Found) -> np.ndarray:
        """New scores for pairs that an earlier search found."""
        return full_kernels.rescore_full(x, self._panels, offsets, *pairs[:2])


@dataclass(frozen=True, eq=False)
class ProbabilisticPCA(_Correlated):
    """Covariance W W' + s I (Tipping and Bishop, 1999): `loadings` W and `noise_variances` s."""

    name = "ppca"
    loadings: np.ndarray
    noise_variances: np.ndarray

    @classmethod
    def from_covariances(cls, means: np.ndarray, covariances: np.ndarray, rank: int) -> Self:
        variances, axes = np.linalg.eigh(covariances)
        minor = means.shape[1] - rank
        noise = variances[:, :minor].mean(axis=1)
        if noise.min() <= 0:
            raise _not_positive(int(noise.argmin()))
        lengths = np.sqrt(np.maximum(variances[:, None, minor:] - noise[:, None, None], 0))
        return cls(means, (axes[:, :, minor:] * lengths).astype(np.float32), noise)

    @property
    def covariances(self) -> np.ndarray:
        loadings = self.loadings.astype(float)
        identity = np.eye(self.means.shape[1])
        return loadings @ loadings.mT + self.noise_variances[:, None, None] * identity

    @property
    def covariance_parameters(self) -> int:
        _, features, rank = self.loadings.shape
        return features * rank - rank * (rank - 1) // 2 + 1

    @cached_property
    def scorer(self) -> Full:
        # Dropping pairs stage by stage takes fewer products than projecting onto every W would.
        return Full.from_covariances(self.means, self.covariances)


@dataclass(frozen=True, eq=False)
class Diagonal(Gaussians):
    """Independent features, with `variances` (components, features)."""

    name = "diagonal"
    order = 1
    variances: np.ndarray

    @classmethod
    def from_covariances(cls, means: np.ndarray, covariances: np.ndarray, rank: int = 0) -> Self:
        if covariances.min() <= 0:
            raise _not_positive(int(covariances.min(axis=1).argmin()))
        return cls(means, covariances)

    @staticmethod
    def add_moments(moments: Moments, x: np.ndarray, shares: Found, mapper: Mapper) -> None:
        moment_kernels.add_diagonal_moments(
            x, *shares, moments.anchors, moments.counts, moments.sums, moments.squares
        )

    @staticmethod
    def outer(vectors: np.ndarray) -> np.ndarray:
        return vectors**2

    @staticmethod
    def relative_sizes(covariances: np.ndarray, reference: np.ndarray) -> np.ndarray:
        return (covariances / reference).mean(axis=1)

    @property
    def covariances(self) -> np.ndarray:
        return self.variances

    @property
    def covariance_parameters(self) -> int:
        return self.variances.shape[1]

    @property
    def scorer(self) -> Self:
        return self

    @cached_property
    def log_scales(self) -> np.ndarray:
        """Logs of the inverse standard deviations, (components, features)."""
        return -0.5 * np.log(self.variances)

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        scales = np.sqrt(0.5 / self.variances).astype(np.float32, order="C")
        return scales, (-self.means * scales).astype(np.float32, order="C")

    def amplification(self, spread: np.ndarray) -> np.ndarray:
        """As `Full.amplification`."""
        return np.sqrt((self.means**2 / self.variances).sum(axis=1))

    def whiten(self, k: int, x: np.ndarray) -> np.ndarray:
        """As `Full.whiten`."""
        return (x - self.means[k]) / np.sqrt(self.variances[k])

    def search(self, x: np.ndarray, offsets: np.ndarray, margin: float) -> Found:
        """As `Full.search`."""
        return diagonal_kernels.search_diagonal(x, *self._factors, offsets, margin)

    def rescore(self, x: np.ndarray, offsets: np.ndarray, pairs: Found) -> np.ndarray:
        """As `Full.rescore`."""
        return diagonal_kernels.rescore_diagonal(x, *self._factors, offsets, *pairs[:2])


FORMS: dict[str, type[Gaussians]] = {form.name: form for form in (Full, Diagonal, ProbabilisticPCA)}


def _not_positive(component: int) -> InputError:
    return InputError(
        f"the covariance of component {component} is not positive definite; "
        "raise variance_floor, or use fewer components"
    )
