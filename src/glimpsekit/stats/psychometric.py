"""Psychometric curves, and thresholds whose intervals respect listeners.

Trials of one listener are not independent, so the covariance is a jackknife that leaves out one
listener at a time (each refit is one scoring step), used with Student's t on the listeners.

The fit is our own because the logit of statsmodels has no guess or lapse rate. Without those, the
tests hold the two to the same values.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.errors import InputError, UndefinedError, check_number
from glimpsekit.stats import logistic
from glimpsekit.stats.intervals import Interval, critical_value
from glimpsekit.stats.labels import factorize
from glimpsekit.stats.logistic import Counts


@dataclass(frozen=True)
class Curve:
    """P(x) = guess + (1 - guess - lapse) / (1 + exp(-(intercept + slope x))), as fitted."""

    intercept: float
    slope: float
    guess: float
    lapse: float
    log_likelihood: float
    flat_log_likelihood: float  # of the mean score at every level
    tested: tuple[float, float]
    listeners: int
    # Of (intercept, slope, lapse): as the listeners vary, and as independent items would.
    covariance: np.ndarray = field(repr=False)
    binomial_covariance: np.ndarray = field(repr=False)
    degrees: float = field(repr=False)

    def __call__(self, x: ArrayLike) -> np.ndarray:
        """The proportion correct that the curve gives at `x`."""
        parameters = np.array([self.intercept, self.slope, self.lapse])
        return logistic.probability(np.asarray(x, dtype=float), parameters, self.guess)

    @property
    def halfway(self) -> float:
        """The proportion correct midway between the floor and the ceiling."""
        return (self.guess + 1 - self.lapse) / 2

    def slope_interval(self) -> Interval:
        """The slope with its 95% interval."""
        return self._interval(self.slope, np.array([0.0, 1.0, 0.0]))

    def threshold(self, proportion: float = 0.5) -> Interval:
        """The `x` at which the curve gives `proportion`, with its 95% interval.

        Raises `UndefinedError` where the data do not place that point.
        """
        if not self.guess < proportion < 1 - self.lapse:
            raise UndefinedError(
                f"the curve runs from {self.guess:.0%} to {1 - self.lapse:.0%}, "
                f"so it never crosses {proportion:.0%}"
            )
        # By likelihood ratio: a steep slope has a large standard error, yet is far from zero.
        if 2 * (self.log_likelihood - self.flat_log_likelihood) <= critical_value() ** 2:
            raise UndefinedError(
                "the slope cannot be told from zero, so the curve has no threshold; "
                "collect more trials or test a wider range"
            )
        headroom = 1 - self.lapse - proportion
        value = (math.log((proportion - self.guess) / headroom) - self.intercept) / self.slope
        low, high = self.tested
        if not 2 * low - high <= value <= 2 * high - low:
            raise UndefinedError(
                f"the curve reaches {proportion:.0%} only far outside the tested range, "
                f"{low:g} to {high:g}; test {'lower' if value < low else 'higher'} values"
            )
        gradient = np.array([-1, -value, 1 / headroom]) / self.slope
        if critical_value() * _spread(gradient, self.binomial_covariance) > high - low:
            raise UndefinedError(
                f"the {proportion:.0%} point is uncertain by more than the whole tested range; "
                "collect more trials at levels near it"
            )
        return self._interval(value, gradient)

    def _interval(self, value: float, gradient: np.ndarray) -> Interval:
        # A few listeners can agree by chance; that must not beat the binomial limit.
        half = max(
            critical_value(degrees=self.degrees) * _spread(gradient, self.covariance),
            critical_value() * _spread(gradient, self.binomial_covariance),
        )
        return Interval(value, value - half, value + half)


def fit_curve(
    x: ArrayLike,
    correct: ArrayLike,
    *,
    total: ArrayLike = 1,
    listeners: ArrayLike | None = None,
    guess: float = 0.0,
    lapse: float | None = 0.0,
) -> Curve:
    """Logistic regression of `correct` out of `total` on `x`; each has one entry a trial.

    The defaults give equation 6 of Li and Lutman (2006). `guess` is the task's chance level. A
    `lapse` of None is fitted from 0 to 0.1, or held at 0 if the data cannot tell it from the slope.
    `listeners` labels each trial. Raises `UndefinedError` for data that have no finite fit.
    """
    trials = _checked(x, correct, total)
    guess = check_number("guess", guess, low=0, high=0.75)
    if lapse is not None:
        lapse = check_number("lapse", lapse, low=0, high=0.2)
    levels, level_of = factorize(trials.x)
    _refuse_constant(trials, levels)
    # A standardised x keeps the information matrix well conditioned in any unit.
    centre, scale = levels[len(levels) // 2], levels[-1] - levels[0]
    counts = _pooled(trials, (levels - centre) / scale, level_of)
    parameters, height, free = _best_curve(counts, levels, guess, lapse)

    units, heads = _units(listeners, len(trials.x))
    gradient, _, weight = logistic.derivatives(counts, parameters, guess)
    information = (gradient[:free] * weight) @ gradient[:free].T
    # The ridge covers a unit that alone informs a parameter; its score there is zero.
    information += 1e-10 * np.diag(information.diagonal())
    jackknife = binomial = np.linalg.inv(information)
    degrees = math.inf
    # One listener's single items can vary only as the binomial says.
    if heads > 1 or (trials.total != 1).any() or (trials.correct % 1).any():
        pairs, cell_of = factorize(units * len(levels) + level_of)
        units, level_of = np.divmod(pairs, len(levels))
        cells, degrees = _pooled(trials, counts.x[level_of], cell_of), int(units[-1])
        jackknife = _jackknife(logistic.derivatives(cells, parameters, guess), units, information)
    back = np.array([[1, -centre / scale, 0], [0, 1 / scale, 0], [0, 0, 1]])
    intercept, slope, lapse_found = map(float, back @ parameters)
    back = back[:, :free]
    return Curve(
        intercept,
        slope,
        guess,
        lapse_found,
        log_likelihood=height,
        flat_log_likelihood=_flat_height(counts, guess, lapse_found),
        tested=(float(levels[0]), float(levels[-1])),
        listeners=heads,
        covariance=back @ jackknife @ back.T,
        binomial_covariance=back @ binomial @ back.T,
        degrees=degrees,
    )


def _pooled(trials: Counts, x: np.ndarray, places: np.ndarray) -> Counts:
    return Counts(x, np.bincount(places, trials.correct), np.bincount(places, trials.total))


def _flat_height(counts: Counts, guess: float, lapse: float) -> float:
    correct, total = counts.correct.sum(), counts.total.sum()
    mean = min(max(correct / total, guess), 1 - lapse)
    return float(logistic.log_likelihoods(mean, correct, total))


def _spread(gradient: np.ndarray, covariance: np.ndarray) -> float:
    return math.sqrt(max(0.0, gradient @ covariance @ gradient))


def _checked(x: ArrayLike, correct: ArrayLike, total: ArrayLike) -> Counts:
    level, right, out_of = (np.asarray(part, dtype=float) for part in (x, correct, total))
    if level.ndim != 1 or right.shape != level.shape or out_of.shape not in ((), level.shape):
        raise InputError(
            f"x, correct and total have shapes {level.shape}, {right.shape} and {out_of.shape}; "
            "give one entry a trial in each"
        )
    if not all(np.isfinite(part).all() for part in (level, right, out_of)):
        raise InputError("x, correct or total is not finite on some trials; leave those out")
    if np.any((right < 0) | (right > out_of) | (out_of <= 0)):
        raise InputError("correct must lie from 0 to total; give total= for counts")
    return Counts(level, right, np.broadcast_to(out_of, level.shape))


def _refuse_constant(trials: Counts, levels: np.ndarray) -> None:
    if not len(levels):
        raise UndefinedError("there are no trials to fit")
    if (trials.correct == trials.total).all():
        raise UndefinedError("every response is correct, so there is no curve; test harder levels")
    if not trials.correct.any():
        raise UndefinedError("every response is wrong, so there is no curve; test easier levels")
    if len(levels) < 2:
        raise UndefinedError(f"every trial is at {levels[0]:g}; a curve needs two levels or more")


def _best_curve(
    counts: Counts, levels: np.ndarray, guess: float, lapse: float | None
) -> tuple[np.ndarray, float, int]:
    """Parameters, log likelihood and the number of free parameters."""
    start = logistic.rough_line(counts, guess) + np.array([0, 0, lapse or 0.0])
    parameters, height = logistic.maximise(counts, start, guess, free_lapse=False)
    margin = 1e-6 + 1e-10 * counts.total.sum()
    if lapse is None and len(levels) > 3:
        # Lapses flatten a curve that cannot explain them, so the search starts steeper.
        start = start * [1.5, 1.5, 0] + [0, 0, 0.03]
        freed, raised = logistic.maximise(counts, start, guess, free_lapse=True)
        if raised > max(height, logistic.best_step(counts, guess, None)[0]) + margin:
            return freed, raised, 3 if 0 < freed[2] < logistic.MOST_LAPSE else 2
    step_height, at = logistic.best_step(counts, guess, lapse or 0.0)
    if height > step_height + margin:
        return parameters, height, 2
    if counts.correct.sum() <= guess * counts.total.sum():
        raise UndefinedError("the scores are at chance, so there is no curve; test easier levels")
    low, high = levels[max(at - 1, 0)], levels[min(at + 1, len(levels) - 1)]
    raise UndefinedError(
        f"the data are separable: a vertical step between {low:g} and {high:g} fits as well as "
        "any curve, so the slope has no finite value; test more levels there"
    )


def _units(listeners: ArrayLike | None, trials: int) -> tuple[np.ndarray, int]:
    """Each trial's independent unit, and the number of listeners. One listener's are the trials."""
    if listeners is not None:
        if (labels := np.asarray(listeners)).shape != (trials,):
            raise InputError(
                f"listeners has {labels.size} labels for {trials} trials; give one each"
            )
        names, who = factorize(labels)
        if len(names) > 1:
            return who, len(names)
    return np.arange(trials), 1


def _jackknife(
    derivatives: tuple[np.ndarray, ...], units: np.ndarray, information: np.ndarray
) -> np.ndarray:
    """The covariance from leaving out each of `units`, which are sorted, in turn."""
    gradient, residual, weight = derivatives
    gradient, starts = gradient[: len(information)], units.searchsorted(np.arange(units[-1] + 1))
    scores = np.add.reduceat(gradient * residual, starts, axis=-1).T
    shares = np.add.reduceat(gradient * weight * gradient[:, None], starts, axis=-1).T
    moves = np.linalg.solve(information - shares, scores[..., None])[..., 0]
    moves -= moves.mean(axis=0)
    return moves.T @ moves * (1 - 1 / len(moves))
