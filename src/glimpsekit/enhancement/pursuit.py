"""Projection pursuit: the weighted sum of microphones that has the highest kurtosis.

Equations 2 to 5 of Li and Lutman (2006), after Stone. One weight a microphone separates sources
that were mixed without delays. For anything else, see `EnhancerStream`.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.audio import Sound
from glimpsekit.enhancement import _ascent, _moments
from glimpsekit.enhancement.whitening import Whitened, whiten
from glimpsekit.errors import InputError, check_count, check_number

MAX_ITERATIONS = 10_000
_SAME_KURTOSIS = 1e-6
_MOST_STARTS = 8


@dataclass(frozen=True, eq=False)
class Pursuit:
    """Every iterate of one ascent. `kurtosis` rises from each to the next.

    `weights` is (iterates, microphones), scaled so that each sum has the mixture's RMS level.
    `stopped` is "converged" or "max_iterations".
    """

    mixture: Sound
    weights: np.ndarray = field(repr=False)
    kurtosis: np.ndarray
    stopped: str

    def sound(self, iterate: int = -1) -> Sound:
        """The sum at one iterate, by default the last and sparsest."""
        count = len(self.weights)
        check_count("iterate", iterate, low=-count, high=count - 1)
        return weighted_sum(self.mixture, self.weights[iterate])


def weighted_sum(sound: Sound, weights: ArrayLike) -> Sound:
    """The mono sum of a sound's audio channels, each times its weight, less its mean."""
    factors = np.array(weights, dtype=float)
    if factors.shape != (sound.audio_channels,):
        raise InputError(f"weights has shape {factors.shape}; give one for each audio channel")
    summed = np.empty(sound.length, sound.samples.dtype)
    _moments.weigh(np.atleast_2d(sound.samples), factors, summed)
    return Sound(summed, sound.rate_hz)


def projection_pursuit(
    mixture: Sound,
    *,
    start: ArrayLike | None = None,
    step: float = 1.0,
    max_iterations: int = MAX_ITERATIONS,
) -> Pursuit:
    """Whiten the microphones, then climb the gradient of kurtosis with the paper's `step` of 1.

    `start` has a weight for each microphone. Without it, several starts are tried, the microphones
    first, and the ascent that ends highest is returned.
    """
    white = whiten(mixture)
    starts = starting_points(white) if start is None else [_direction(white, start)]
    return _highest(mixture, white, starts, [], step, max_iterations)[0]


def extract_sources(
    mixture: Sound,
    *,
    count: int | None = None,
    step: float = 1.0,
    max_iterations: int = MAX_ITERATIONS,
) -> list[Pursuit]:
    """Sources one by one, the sparsest first, each uncorrelated with those before it.

    By default there is one for each microphone that is neither dead nor a sum of others.
    """
    white = whiten(mixture)
    rank = len(white.matrix)
    pursuits: list[Pursuit] = []
    taken: list[np.ndarray] = []
    for _ in range(rank if count is None else check_count("count", count, high=rank)):
        starts = starting_points(white, taken)
        pursuit, end = _highest(mixture, white, starts, taken, step, max_iterations)
        pursuits.append(pursuit)
        taken.append(end)
    return pursuits


def starting_points(white: Whitened, taken: ArrayLike = ()) -> list[np.ndarray]:
    """Directions to climb from: microphones, then principal axes, less their part in `taken`."""
    rank = len(white.matrix)
    used = np.reshape(taken, (-1, rank))
    groups = [rows - rows @ used.T @ used for rows in (white.microphones, np.eye(rank))]
    return [row for rows in groups for row in rows[(rows**2).sum(axis=1) > 1e-6][:_MOST_STARTS]]


def climb(
    white: Whitened,
    start: np.ndarray,
    step: float,
    taken: ArrayLike = (),
    max_iterations: int = MAX_ITERATIONS,
) -> tuple[np.ndarray, np.ndarray]:
    """Iterates as unit rows in the whitened space, and the kurtosis of each."""
    path, values = np.empty((max_iterations + 1, len(start))), np.empty(max_iterations + 1)
    path[0] = start
    count = _ascent.climb(white.moments, np.reshape(taken, (-1, len(start))), step, path, values)
    return path[:count].copy(), values[:count].copy()


def _highest(
    mixture: Sound,
    white: Whitened,
    starts: list[np.ndarray],
    taken: list[np.ndarray],
    step: float,
    max_iterations: int,
) -> tuple[Pursuit, np.ndarray]:
    """The first of the ascents that end highest, and its last direction."""
    step = check_number("step", step, low=1e-5, high=1e6)
    check_count("max_iterations", max_iterations, high=10**6)
    ascents = [climb(white, start, step, taken, max_iterations) for start in starts]
    top = max(values[-1] for _, values in ascents)
    path, values = next(found for found in ascents if found[1][-1] >= top - _SAME_KURTOSIS)
    stopped = "max_iterations" if len(path) > max_iterations else "converged"
    return Pursuit(mixture, white.rms * path @ white.matrix, values, stopped), path[-1]


def _direction(white: Whitened, start: ArrayLike) -> np.ndarray:
    weights, count = np.asarray(start, dtype=float), white.matrix.shape[1]
    if weights.shape == (count,) and np.isfinite(weights).all():
        direction = weights @ white.colouring
        if np.linalg.norm(direction) > 1e-9 * white.rms * np.linalg.norm(weights):
            return direction
    raise InputError(f"start is {start!r}; give {count} finite weights whose sum is not silent")
