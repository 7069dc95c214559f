"""Which of several measures predicts the responses best?"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from glimpsekit.errors import UndefinedError
from glimpsekit.stats.intervals import t_test_p_value
from glimpsekit.stats.labels import factorize
from glimpsekit.stats.logistic import log_likelihoods
from glimpsekit.stats.psychometric import fit_curve
from glimpsekit.stats.trials import Trials


class Predictor(NamedTuple):
    """How well one measure's curve fits. `p_behind` tests its shortfall from the best one."""

    name: str
    trials: int
    explained: float  # McFadden's pseudo R squared
    delta_aic: float
    p_behind: float | None


def rank_predictors(trials: Trials) -> list[Predictor]:
    """Fit the same curve on each predictor, over the trials that have them all; best first.

    A predictor that is missing on most trials, or has no fit, is left out. The shortfall in log
    likelihood is tested across listeners, or across trials if there is one listener (Vuong's test).
    """
    usable = {
        name: values
        for name, values in trials.predictors.items()
        if np.isfinite(values).mean() > 0.5
    }
    if len(usable) < 2:
        return []
    shared = np.isfinite(list(usable.values())).all(axis=0)
    correct, total = trials.correct[shared], trials.total[shared]
    fits = {}
    for name, values in usable.items():
        with suppress(UndefinedError):
            x = values[shared]
            curve = fit_curve(x, correct, total=total, guess=trials.guess, lapse=trials.lapse)
            fits[name] = log_likelihoods(curve(x), correct, total)
    if len(fits) < 2:
        return []
    names, who = factorize(trials.listeners[shared])
    flat = log_likelihoods(correct.sum() / total.sum(), correct, total).sum()
    order = sorted(fits, key=lambda name: -fits[name].sum())
    ranked = []
    for name in order:
        behind = fits[order[0]] - fits[name]
        gaps = np.bincount(who, behind) if len(names) > 1 else behind
        error = gaps.std(ddof=1) / np.sqrt(len(gaps))
        p_behind = t_test_p_value(gaps.mean() / error, len(gaps) - 1) if error > 1e-9 else None
        explained = float(1 - fits[name].sum() / flat)
        ranked.append(Predictor(name, len(correct), explained, float(2 * behind.sum()), p_behind))
    return ranked
