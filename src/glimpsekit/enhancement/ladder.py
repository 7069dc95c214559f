"""The kurtosis ladder: stimuli of set sparseness, from along the path of projection pursuit."""

from collections.abc import Sequence

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.enhancement import _ascent
from glimpsekit.enhancement.pursuit import climb, starting_points, weighted_sum
from glimpsekit.enhancement.whitening import whiten
from glimpsekit.errors import InputError, UndefinedError, check_number

PAPER_TARGETS = (0.38, 0.5, 1.0, 2.5, 4.0)
"""The rungs of Li and Lutman (2006)."""

_STEP = 0.05  # the paper's step of 1 jumps over most of the ladder
_TILT, _MOST_SIDES = 0.02, 8
_SAME_KURTOSIS = 1e-6


class Ladder:
    """The longest ascent that ends at a mixture's sparsest sum of microphones.

    `kurtosis` has a value for each iterate, rising from `low` to `high`. Any value between those
    two is a rung. Every rung has the RMS level of the mixture.
    """

    def __init__(self, mixture: Sound) -> None:
        self.mixture, self._white = mixture, whiten(mixture)
        if len(self._white.matrix) < 2:
            raise UndefinedError(
                "the mixture's audio channels are alike or dead, so every sum of them has one "
                "kurtosis; put the speech and the noise in different directions"
            )
        self._path, self.kurtosis = self._longest_ascent()
        self.low, self.high = float(self.kurtosis[0]), float(self.kurtosis[-1])

    def reaches(self, target: float) -> bool:
        return self.low - _SAME_KURTOSIS <= target <= self.high + _SAME_KURTOSIS

    def weights(self, target: float) -> np.ndarray:
        """The weight of each microphone at a rung, by bisection between two iterates."""
        if not self.reaches(check_number("the target kurtosis", target)):
            raise InputError(out_of_reach(target, self.low, self.high))
        after = min(int(np.searchsorted(self.kurtosis, target)), len(self._path) - 1)
        below, above = self._path[max(after - 1, 0)], self._path[after]
        direction = _ascent.bisect(self._white.moments, below, above, float(target))
        return self._white.rms * direction @ self._white.matrix

    def sound(self, target: float) -> Sound:
        """The stimulus whose kurtosis is `target`."""
        return weighted_sum(self.mixture, self.weights(target))

    def _longest_ascent(self) -> tuple[np.ndarray, np.ndarray]:
        white = self._white
        ends = [climb(white, start, 1.0) for start in starting_points(white)]
        top = max(ends, key=lambda ascent: ascent[1][-1])[0][-1]
        # The top has a valley on each side, and one is usually the deeper.
        sides = np.linalg.svd(top[None])[2][1 : 1 + _MOST_SIDES]
        whole = []
        for side in (*sides, *-sides):
            path, values = climb(white, top + _TILT * side, _STEP)
            back, lower = climb(white, path[0], -_STEP)
            whole.append((np.vstack([back[:0:-1], path]), np.append(lower[:0:-1], values)))
        # Where both sides lead down to one valley, the shorter way round is taken.
        lowest = min(values[0] for _, values in whole)
        deepest = (found for found in whole if found[1][0] <= lowest + _SAME_KURTOSIS)
        return max(deepest, key=lambda found: found[0][0] @ top)


def kurtosis_ladder(mixture: Sound, *, targets: Sequence[float] = PAPER_TARGETS) -> list[Sound]:
    """A mono stimulus at each kurtosis in `targets`, from a mixture of two or more microphones.

    Section 3.2.1 of Li and Lutman (2006). All have the mixture's RMS level. A target out of reach
    raises `InputError` with the range that is in reach. See `Ladder` for the path and the weights.
    """
    ladder = Ladder(mixture)
    return [ladder.sound(target) for target in check_targets(targets)]


def check_targets(targets: Sequence[float]) -> list[float]:
    """The targets as floats, of which there must be at least one."""
    values = [check_number("a target kurtosis", value) for value in np.ravel(targets).tolist()]
    if not values:
        raise InputError("no target was given; give at least one kurtosis, such as 1")
    return values


def out_of_reach(target: float, low: float, high: float) -> str:
    """Why a rung cannot be made. The range is rounded inwards, so its ends can be asked for."""
    remedy = "a steadier noise" if target < low else "sparser speech, with the noise straight ahead"
    return (
        f"kurtosis {target:g} is out of reach: the reachable range is {np.ceil(low * 1e3) / 1e3:g} "
        f"to {np.floor(high * 1e3) / 1e3:g}; choose targets in it, or use {remedy}"
    )
