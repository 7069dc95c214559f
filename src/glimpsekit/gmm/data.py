"""Observations as the engine sees them: checked, centred, rotated, in float32 and in chunks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.errors import InputError

_STEP = 4096  # Rows converted at a time, so that no float64 copy of the data is ever whole.
_KEPT_BYTES = 2**28  # Larger data is converted again on every pass instead of being copied.
_LARGEST = 1e15  # Squares of larger values would leave the range of float32.


def check_observations(x: ArrayLike, features: int | None = None) -> np.ndarray:
    """Return `x` as a real (observations, features) array. A memory map stays on disk."""
    x = np.asarray(x)
    if x.ndim != 2 or x.dtype.kind not in "fiu" or x.shape[1] == 0:
        raise InputError(
            f"the data is {x.dtype} of shape {x.shape}; give numbers as (observations, features)"
        )
    if features not in (None, x.shape[1]):
        raise InputError(f"the data has {x.shape[1]} features; this mixture takes {features}")
    if x.size and not -_LARGEST < float(x.min()) <= float(x.max()) < _LARGEST:
        raise InputError(
            f"the data holds NaN, infinity or values beyond {_LARGEST:g}; remove or rescale them"
        )
    return x


@dataclass(frozen=True, eq=False)
class Frame:
    """Centred coordinates in which float32 is accurate and unlikely components show early.

    `axes` is an orthogonal matrix with an axis a column, or None for the features as they are.
    `spread` is the data's standard deviation along each axis.
    """

    centre: np.ndarray
    axes: np.ndarray | None
    spread: np.ndarray

    @classmethod
    def principal(cls, centre: np.ndarray, covariance: np.ndarray) -> Frame:
        """Principal axes, widest first, or the features' own if `covariance` is a vector."""
        if covariance.ndim == 1:
            return cls(centre, None, np.sqrt(covariance))
        variances, axes = np.linalg.eigh(covariance)
        return cls(centre, np.ascontiguousarray(axes[:, ::-1]), np.sqrt(abs(variances[::-1])))

    def enter(self, x: np.ndarray) -> np.ndarray:
        """Rows of `x` in these coordinates, in float64."""
        centred = np.subtract(x, self.centre, dtype=np.float64, order="C")
        return centred if self.axes is None else centred @ self.axes

    def leave(self, x: np.ndarray) -> np.ndarray:
        """The inverse of `enter`."""
        return self.centre + (x if self.axes is None else x @ self.axes.T)

    def enter_covariances(self, covariances: np.ndarray) -> np.ndarray:
        """Covariances of the features, as covariances of these coordinates."""
        return covariances if self.axes is None else self.axes.T @ covariances @ self.axes

    def leave_covariances(self, covariances: np.ndarray) -> np.ndarray:
        """The inverse of `enter_covariances`."""
        return covariances if self.axes is None else self.axes @ covariances @ self.axes.T


class Observations:
    """Training data, from one array or from several with the same features."""

    def __init__(self, x: ArrayLike | Sequence[np.ndarray], *, rotate: bool) -> None:
        several = isinstance(x, list | tuple) and len(x) > 0 and np.ndim(x[0]) == 2
        parts: Sequence = x if several else [x]  # type: ignore[assignment]
        self.features = check_observations(parts[0][:1] if several else x).shape[1]
        self._parts = [check_observations(part, self.features) for part in parts]
        self.size = sum(map(len, self._parts))
        if self.size < 2:
            raise InputError(f"the data has {self.size} observations; give at least 2")
        centre = np.sum([s.sum(axis=0, dtype=float) for s in self._steps()], axis=0) / self.size
        deviations = (step - centre for step in self._steps())
        scatter = sum(d.T @ d if rotate else np.einsum("ij,ij->j", d, d) for d in deviations)
        covariance = np.asarray(scatter) / self.size
        self.variances = np.diag(covariance) if rotate else covariance
        self.frame = Frame.principal(centre, covariance)
        self.kept: np.ndarray | None = None
        if 4 * self.size * self.features <= _KEPT_BYTES:
            self.kept = next(self.chunks(self.size))

    def _steps(self) -> Iterator[np.ndarray]:
        for part in self._parts:
            for start in range(0, len(part), _STEP):
                yield part[start : start + _STEP]

    def chunks(self, rows: int) -> Iterator[np.ndarray]:
        """The data in its frame as float32, `rows` at a time."""
        for start in range(0, self.size, rows):
            stop = min(start + rows, self.size)
            yield self.take(np.arange(start, stop)) if self.kept is None else self.kept[start:stop]

    def take(self, rows: np.ndarray) -> np.ndarray:
        """The given rows, which must be in rising order, in the frame as float32."""
        if self.kept is not None:
            return self.kept[rows]
        out, start = np.empty((len(rows), self.features), np.float32), 0
        for step in self._steps():
            first, last = np.searchsorted(rows, [start, start + len(step)])
            if last > first:
                out[first:last] = self.frame.enter(step[rows[first:last] - start])
            start += len(step)
        return out
