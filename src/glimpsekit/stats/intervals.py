"""Estimates with two-sided confidence intervals, 95% unless `level` says otherwise.

The closed forms use `scipy.special` and not `scipy.stats`, whose import alone would double the
time of `listen analyze`. Also, `binomtest` takes only whole counts, and a mean over listeners is
none. The tests hold each result to that of `scipy.stats`.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.errors import InputError, UndefinedError, check_count, check_number


class Interval(NamedTuple):
    """An estimate and the ends of its confidence interval."""

    value: float
    low: float
    high: float


class Correlation(NamedTuple):
    """Pearson's r, the ends of its interval, its two-sided p value and the number of pairs."""

    value: float
    low: float
    high: float
    p_value: float
    pairs: int


def critical_value(level: float = 0.95, degrees: float = math.inf) -> float:
    """Half the width of an interval in standard errors: Student's t, or normal by default."""
    upper = (1 + check_number("level", level, low=0.5, high=0.999999)) / 2
    if math.isinf(degrees):
        return NormalDist().inv_cdf(upper)
    from scipy.special import stdtrit

    return float(stdtrit(degrees, upper))


def t_test_p_value(t: float, degrees: float) -> float:
    """The two-sided p value of Student's t."""
    from scipy.special import stdtr

    return float(2 * stdtr(degrees, -abs(t)))


def wilson_interval(successes: float, trials: float, *, level: float = 0.95) -> Interval:
    """A proportion of independent trials, with Wilson's score interval."""
    trials = check_number("trials", trials, low=1)
    share = check_number("successes", successes, low=0, high=trials) / trials
    pull = critical_value(level) ** 2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    # Rounding must not leave a share of 0 or 1 outside its own interval.
    low, high = min(share, centre - half), max(share, centre + half)
    return Interval(share, max(0.0, low), min(1.0, high))


def mean_interval(values: ArrayLike, *, level: float = 0.95) -> Interval:
    """The mean of independent values, with Student's t interval."""
    sample = _sample("values", values, least=2)
    mean = float(sample.mean())
    error = float(sample.std(ddof=1)) / math.sqrt(len(sample))
    half = critical_value(level, len(sample) - 1) * error
    return Interval(mean, mean - half, mean + half)


def bootstrap_interval(
    values: ArrayLike,
    statistic: Callable[[np.ndarray], float] = np.mean,
    *,
    resamples: int = 2000,
    level: float = 0.95,
    rng: int | np.random.Generator = 0,
) -> Interval:
    """`statistic(values)`, with a percentile interval from resampling along the first axis.

    Make each row one independent unit, such as a sentence or a listener.
    """
    sample = np.asarray(values)
    if sample.ndim == 0 or len(sample) < 2:
        raise UndefinedError("an interval needs at least 2 values; give more")
    from scipy.stats import bootstrap

    low, high = bootstrap(
        (np.arange(len(sample)),),
        lambda rows: statistic(sample[rows]),
        n_resamples=check_count("resamples", resamples, low=20),
        batch=100,
        vectorized=False,
        confidence_level=check_number("level", level, low=0.5, high=0.999999),
        method="percentile",
        rng=np.random.default_rng(rng),
    ).confidence_interval
    return Interval(float(statistic(sample)), float(low), float(high))


def correlation(x: ArrayLike, y: ArrayLike, *, level: float = 0.95) -> Correlation:
    """Pearson's correlation of independent pairs, with Fisher's z interval."""
    first, second = _sample("x", x, least=3), _sample("y", y, least=3)
    pairs = len(first)
    if pairs != len(second):
        raise InputError(f"x has {pairs} values and y has {len(second)}; give them in pairs")
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        raise UndefinedError("a constant has no correlation; give values that vary")
    r = float(np.corrcoef(first, second)[0, 1])
    if abs(r) == 1:
        return Correlation(r, r, r, 0.0, pairs)
    half = critical_value(level) / math.sqrt(pairs - 3) if pairs > 3 else math.inf
    p_value = t_test_p_value(r * math.sqrt((pairs - 2) / (1 - r * r)), pairs - 2)
    z = math.atanh(r)
    return Correlation(r, math.tanh(z - half), math.tanh(z + half), p_value, pairs)


def _sample(name: str, values: ArrayLike, *, least: int) -> np.ndarray:
    sample = np.asarray(values, dtype=np.float64)
    if sample.ndim != 1 or not np.isfinite(sample).all():
        raise InputError(f"{name} must be a flat list of finite numbers; leave out missing ones")
    if len(sample) < least:
        raise UndefinedError(f"{name} has {len(sample)} values; this needs at least {least}")
    return sample
