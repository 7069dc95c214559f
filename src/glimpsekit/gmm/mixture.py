"""A Gaussian mixture density: the value that a fit returns."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.errors import InputError
from glimpsekit.gmm.data import Frame, check_observations
from glimpsekit.gmm.expectation import Expectation
from glimpsekit.gmm.forms import FORMS, Diagonal, Full, Gaussians, Mapper
from glimpsekit.parallel import open_executor

_SCORED = 2048  # Rows scored at a time, which bounds the memory whatever the data's size.
_WORTH_THREADS = 10**7  # Rows times components times features: about two milliseconds of work.


@contextmanager
def open_mapper(workers: int | None, work: int) -> Iterator[Mapper]:
    """A `map` over `workers` threads, or the plain one where threads would not pay."""
    if workers == 1 or work < _WORTH_THREADS:
        yield map
    else:
        with open_executor(workers) as pool:
            yield pool.map


@dataclass(frozen=True, eq=False, repr=False)
class Mixture:
    """Weighted Gaussians, made by `fit` or by `from_parameters`.

    `history` holds the mean log likelihood of the training data in each iteration's E step.
    `stop_reason` is "converged", "max_iterations", or "given" if there was no fit.
    """

    weights: np.ndarray
    gaussians: Gaussians
    frame: Frame
    history: tuple[float, ...] = ()
    stop_reason: str = "given"

    @classmethod
    def from_parameters(
        cls, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike
    ) -> Mixture:
        """Weights (K,), means (K, d), and covariances (K, d, d) or their diagonals (K, d)."""
        means = check_observations(means).astype(float)
        weights, covariances = np.array(weights, float), np.array(covariances, float)
        shapes = (means.shape, (*means.shape, means.shape[1]))
        if weights.shape != means.shape[:1] or covariances.shape not in shapes:
            raise InputError(
                f"weights {weights.shape}, means {means.shape} and covariances "
                f"{covariances.shape} do not match; give (K,), (K, d), and (K, d, d) or (K, d)"
            )
        if not (np.all(weights > 0) and abs(weights.sum() - 1) < 1e-4):
            raise InputError(f"the weights sum to {weights.sum():g}; give positive shares of 1")
        check_observations(covariances.reshape(len(means), -1))
        form = Full if covariances.ndim == 3 else Diagonal
        centre = weights @ means
        total = np.tensordot(weights, covariances + form.outer(means - centre), 1)
        frame = Frame.principal(centre, abs(total) if form is Diagonal else total)
        gaussians = form.from_covariances(frame.enter(means), frame.enter_covariances(covariances))
        return cls(weights, gaussians, frame)

    @property
    def covariance(self) -> str:
        """The form: "full", "diagonal" or "ppca"."""
        return self.gaussians.name

    @property
    def means(self) -> np.ndarray:
        """(components, features)."""
        return self.frame.leave(self.gaussians.means)

    @property
    def covariances(self) -> np.ndarray:
        """(components, features, features); for the diagonal form, (components, features)."""
        return self.frame.leave_covariances(self.gaussians.covariances)

    @property
    def free_parameters(self) -> int:
        """Count of the weights', means' and covariances' degrees of freedom."""
        components, features = self.gaussians.means.shape
        return components * (1 + features + self.gaussians.covariance_parameters) - 1

    @cached_property
    def _expectation(self) -> Expectation:
        return Expectation(self.weights, self.gaussians, self.frame.spread)

    def log_likelihood(self, x: ArrayLike, *, workers: int | None = None) -> np.ndarray:
        """Natural log of the density at each row of `x` (observations, features), within 0.01."""
        rows, expectation = check_observations(x, self.frame.centre.size), self._expectation
        result = np.empty(len(rows))

        def score(start: int) -> None:
            span = slice(start, start + _SCORED)
            result[span] = expectation(self.frame.enter(rows[span]))[0]

        work = max(0, len(rows) - _SCORED) * self.gaussians.means.size
        with open_mapper(workers, work) as mapper:
            list(mapper(score, range(0, len(rows), _SCORED)))
        return result

    def to_parts(self, prefix: str = "") -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """JSON settings and named arrays, for a model file that holds this mixture."""
        arrays = {"weights": self.weights, "history": np.array(self.history)}
        for part in (self.gaussians, self.frame):
            arrays |= {field.name: getattr(part, field.name) for field in fields(part)}
        header = {"covariance": self.covariance, "stop_reason": self.stop_reason}
        return header, {prefix + name: a for name, a in arrays.items() if a is not None}

    @classmethod
    def from_parts(
        cls, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray], prefix: str = ""
    ) -> Mixture:
        """The inverse of `to_parts`. Raises `KeyError` or `ValueError` if the parts do not fit."""
        form = FORMS[header["covariance"]]
        weights, centre = arrays[prefix + "weights"], arrays[prefix + "centre"]
        parts = {field.name: arrays[prefix + field.name] for field in fields(form)}
        # The kernels check no bounds, so nothing of the wrong shape may reach them.
        size, features = len(weights), len(centre)
        shapes = {
            "means": (size, features),
            "variances": (size, features),
            "whiteners": (size, features * (features + 1) // 2),
            "loadings": (size, features),
            "noise_variances": (size,),
        }
        for name, part in parts.items():
            if part.shape[:2] != shapes[name] or not np.isfinite(part).all():
                raise ValueError(f"{prefix}{name} has the wrong shape or is not finite")
        axes = arrays[prefix + "axes"].reshape(features, features) if form.order == 2 else None
        frame = Frame(centre, axes, arrays[prefix + "spread"].reshape(features))
        history = tuple(arrays[prefix + "history"].tolist())
        return cls(weights, form(**parts), frame, history, header["stop_reason"])

    def __repr__(self) -> str:
        components, features = self.gaussians.means.shape
        return (
            f"Mixture({components} {self.covariance} components, {features} features, "
            f"{len(self.history)} iterations, {self.stop_reason})"
        )
