"""Do conditions differ? Each test takes scores laid out as (listeners, conditions).

NaN marks a listener who did not take a condition.

The distributions are SciPy's. The sums of squares are written out, because importing `scipy.stats`
or statsmodels takes longer than the whole of `listen analyze` does without them, and because
`AnovaRM` has no correction for sphericity. The tests hold each result to those libraries'.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.stats.intervals import Interval, critical_value, t_test_p_value

_NO_VARIANCE = 1e-20


class Anova(NamedTuple):
    """An F test. `p_value` uses both degrees of freedom times `epsilon`."""

    f: float
    degrees: int
    error_degrees: int
    p_value: float
    partial_eta_squared: float
    epsilon: float = 1.0


class Comparison(NamedTuple):
    """Condition `second` minus condition `first`. The interval is uncorrected; `p_holm` is not."""

    first: int
    second: int
    difference: Interval
    paired: bool
    p_value: float
    p_holm: float


def one_way_anova(scores: ArrayLike) -> Anova:
    """One-way ANOVA, which treats the conditions as independent groups."""
    table = _checked(scores)
    table = table[:, np.isfinite(table).any(axis=0)]
    sizes = np.isfinite(table).sum(axis=0)
    if len(sizes) < 2 or sizes.max() < 2:
        raise UndefinedError("ANOVA needs at least 2 conditions and 2 listeners")
    means = np.nanmean(table, axis=0)
    effect = sizes @ (means - np.nanmean(table)) ** 2
    return _f_test(effect, np.nansum((table - means) ** 2), len(sizes) - 1, int(sum(sizes - 1)))


def repeated_measures_anova(scores: ArrayLike) -> Anova:
    """ANOVA within the listeners who took every condition, with Greenhouse-Geisser's epsilon."""
    table = _checked(scores)
    table = table[np.isfinite(table).all(axis=1)]
    listeners, conditions = table.shape
    if listeners < 2 or conditions < 2:
        raise UndefinedError(
            "repeated-measures ANOVA needs at least 2 listeners who each took all of 2 or more "
            "conditions"
        )
    within = table - table.mean(axis=1, keepdims=True)
    means = within.mean(axis=0)
    scatter = (within - means).T @ (within - means)
    error, degrees = np.trace(scatter), conditions - 1
    epsilon = error**2 / max(degrees * (scatter**2).sum(), _NO_VARIANCE**2)
    return _f_test(listeners * means @ means, error, degrees, degrees * (listeners - 1), epsilon)


def compare_conditions(scores: ArrayLike) -> list[Comparison]:
    """A t test for each pair of conditions, with Holm's correction over all of them.

    The test is paired where two listeners or more took both conditions, and Welch's where none
    did. A pair with too few scores, or whose differences do not vary, has no test and is left out.
    """
    table = _checked(scores)
    tests = [
        (first, second, *test)
        for first, second in combinations(range(table.shape[1]), 2)
        if (test := _t_test(table[:, first], table[:, second]))
    ]
    corrected = holm([test[-1] for test in tests])
    return [Comparison(*test, float(p)) for test, p in zip(tests, corrected, strict=True)]


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down correction, which holds the chance of any false positive."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    corrected = np.empty_like(raw)
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(corrected, 1)


def _checked(scores: ArrayLike) -> np.ndarray:
    table = np.asarray(scores, dtype=float)
    if table.ndim != 2:
        raise InputError(f"scores has shape {table.shape}; give (listeners, conditions)")
    return table


def _f_test(
    effect: float, error: float, degrees: int, error_degrees: int, epsilon: float = 1.0
) -> Anova:
    from scipy.special import fdtrc

    if error < _NO_VARIANCE:
        raise UndefinedError("the listeners' scores do not vary, so there is no error to test by")
    f = float(effect / degrees / (error / error_degrees))
    p_value = float(fdtrc(degrees * epsilon, error_degrees * epsilon, f))
    share = float(effect / (effect + error))
    return Anova(f, degrees, error_degrees, p_value, share, float(epsilon))


def _t_test(first: np.ndarray, second: np.ndarray) -> tuple[Interval, bool, float] | None:
    paired = bool(np.isfinite(second - first).any())
    groups = [
        part[np.isfinite(part)] for part in ([second - first] if paired else [second, -first])
    ]
    sizes = np.array([len(group) for group in groups])
    if sizes.min() < 2:
        return None
    variances = np.array([group.var(ddof=1) for group in groups]) / sizes
    if variances.sum() < _NO_VARIANCE:
        return None
    # Welch's degrees of freedom, which for one group of differences are the usual n - 1.
    degrees = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    mean, error = float(sum(group.mean() for group in groups)), float(np.sqrt(variances.sum()))
    half = critical_value(degrees=degrees) * error
    return Interval(mean, mean - half, mean + half), paired, t_test_p_value(mean / error, degrees)
