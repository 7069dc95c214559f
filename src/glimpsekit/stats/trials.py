"""The trials of a listening test as plain arrays, and their scores by listener and condition."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from glimpsekit.stats.intervals import Interval, mean_interval, wilson_interval
from glimpsekit.stats.labels import factorize

MOST_CONDITIONS = 40
_BINS = 10


@dataclass(frozen=True)
class Trials:
    """One entry a trial in each array. Labels are arrays of text; a missing number is NaN.

    `predictors` holds `x_name` and any rivals to it. `groups` label trials that get a curve of
    their own. `srt_db` is set on the trial that ends an adaptive track. `presented` and
    `responses` are (trials, slots), since a trial may have several items.
    """

    correct: np.ndarray
    total: np.ndarray
    x_name: str
    predictors: Mapping[str, np.ndarray]
    listeners: np.ndarray
    conditions: np.ndarray | None = None
    groups: np.ndarray | None = None
    presented: np.ndarray | None = None
    responses: np.ndarray | None = None
    srt_db: np.ndarray | None = None
    guess: float = 0.0
    lapse: float | None = 0.0
    simulated: bool = False
    notes: tuple[str, ...] = ()

    @property
    def x(self) -> np.ndarray:
        """The predictor that the curve is fitted on."""
        return self.predictors[self.x_name]


@dataclass(frozen=True)
class Scores:
    """Items right and items presented, as (listeners, conditions), in order of the mean `x`."""

    listeners: tuple[str, ...]
    conditions: tuple[str, ...]
    correct: np.ndarray
    total: np.ndarray
    cells: np.ndarray = field(repr=False)  # each trial's place in the flattened table
    binned: bool = False

    @property
    def columns(self) -> np.ndarray:
        """Each trial's condition, as an index."""
        return self.cells % len(self.conditions)

    @property
    def proportions(self) -> np.ndarray:
        """Each listener's score in each condition; NaN where they did not take it."""
        return _ratio(self.correct, self.total)

    def cell_means(self, values: np.ndarray) -> np.ndarray:
        """The mean of a value of each trial, as (listeners, conditions)."""
        return _means(values, self.cells, self.total.size).reshape(self.total.shape)

    def condition_means(self, values: np.ndarray) -> np.ndarray:
        """The mean of a value of each trial, for each condition."""
        return _means(values, self.columns, len(self.conditions))

    def intervals(self) -> list[Interval]:
        """Each condition's mean score over listeners, with a 95% interval.

        The interval is Student's over listeners, and never narrower than Wilson's over items,
        which is all that one listener, or a ceiling, can give.
        """
        found = []
        for scores, total in zip(self.proportions.T, self.total.sum(axis=0), strict=True):
            taken = scores[np.isfinite(scores)]
            mean, low, high = wilson_interval(taken.mean() * total, total)
            if len(taken) > 1:
                among = mean_interval(taken)
                low, high = max(0.0, min(low, among.low)), min(1.0, max(high, among.high))
            found.append(Interval(mean, low, high))
        return found


def score_trials(trials: Trials, *, by_level: bool = False) -> Scores:
    """Scores in each condition, or at each level of `x` if there are none or `by_level` is set.

    Too many levels to list, as an adaptive track gives, are put into bins of about equal counts.
    """
    binned = False
    if trials.conditions is None or by_level:
        names, column, binned = _levels(trials.x)
    else:
        labels, column = factorize(trials.conditions)
        order = np.argsort(_means(trials.x, column, len(labels)), kind="stable")
        names, column = labels[order].tolist(), np.argsort(order)[column]
    listeners, row = factorize(trials.listeners)
    cells, shape = row * len(names) + column, (len(listeners), len(names))
    correct, total = (
        np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)
        for values in (trials.correct, trials.total)
    )
    return Scores(tuple(listeners.tolist()), tuple(names), correct, total, cells, binned)


def scores_along_x(trials: Trials, scores: Scores) -> Scores:
    """Scores to set beside a curve: by condition if those are levels of `x`, else by level.

    Noises that each span all SNRs are not, nor are tracks, which hold the score still.
    """
    x = trials.x[known := np.isfinite(trials.x)]
    within = x - scores.condition_means(trials.x)[scores.columns[known]]
    if trials.srt_db is None and (not len(x) or within.var() <= x.var() / 2):
        return scores
    return score_trials(trials, by_level=True)


def _levels(x: np.ndarray) -> tuple[list[str], np.ndarray, bool]:
    levels, column = factorize(x)
    if len(levels) <= MOST_CONDITIONS:
        return ["no value" if np.isnan(level) else f"{level:g}" for level in levels], column, False
    edges = np.nanquantile(x, np.arange(1, _BINS) / _BINS)
    bins, column = factorize(np.where(np.isnan(x), _BINS, np.digitize(x, edges)))
    names = [
        "no value"
        if label == _BINS
        else f"{x[column == i].min():.3g} to {x[column == i].max():.3g}"
        for i, label in enumerate(bins)
    ]
    return names, column, True


def _means(values: np.ndarray, places: np.ndarray, size: int) -> np.ndarray:
    known = np.isfinite(values)
    sums = np.bincount(places[known], values[known], size)
    return _ratio(sums, np.bincount(places[known], minlength=size))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(below.shape, np.nan), where=below > 0)
