"""Everything that a listening test's trials say. What they cannot say is left out, with a note."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from glimpsekit.errors import UndefinedError
from glimpsekit.stats.anova import (
    Anova,
    Comparison,
    compare_conditions,
    one_way_anova,
    repeated_measures_anova,
)
from glimpsekit.stats.confusions import Confusions, confusions_of_slots
from glimpsekit.stats.intervals import Correlation, Interval, correlation, mean_interval
from glimpsekit.stats.labels import factorize
from glimpsekit.stats.predictors import Predictor, rank_predictors
from glimpsekit.stats.psychometric import Curve, fit_curve
from glimpsekit.stats.trials import MOST_CONDITIONS, Scores, Trials, score_trials, scores_along_x

Record = dict[str, Any]


class Fit(NamedTuple):
    """A curve and its thresholds, each None if the data do not give it; `reason` then says why."""

    curve: Curve | None
    threshold_50: Interval | None = None
    midpoint: Interval | None = None
    reason: str | None = None

    def record(self) -> Record:
        """The fit as plain numbers."""
        curve = self.curve
        return {
            "intercept": curve and curve.intercept,
            **_ends("slope", curve.slope_interval() if curve else None),
            **_ends("threshold_50", self.threshold_50),
            **_ends("midpoint", self.midpoint),
            "guess": curve and curve.guess,
            "lapse": curve and curve.lapse,
            "reason": self.reason,
        }


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """The results of `analyze_trials`. `summary()` gives them all as plain values.

    The ANOVA and comparisons are of `outcome`: the scores, or the thresholds of adaptive tracks.
    """

    trials: Trials
    scores: Scores
    levels: Scores  # along x, where the conditions are not
    fit: Fit
    listener_fits: dict[str, Fit]
    group_fits: dict[str, Fit]
    outcome: str
    srts_db: np.ndarray | None  # (listeners, conditions)
    one_way: Anova | None
    repeated_measures: Anova | None
    comparisons: list[Comparison]
    correlations: dict[tuple[str, str], Correlation]
    predictors: list[Predictor]
    confusions: list[Confusions]
    notes: list[str]

    def __repr__(self) -> str:
        point, size = self.fit.threshold_50, len(self.trials.correct)
        found = point and "50% at {} = {:.3g}, from {:.3g} to {:.3g}".format(
            self.trials.x_name, *point
        )
        return f"Analysis({size} trials; {found or self.fit.reason})"

    def summary(self) -> Record:
        """Plain values, as `glimpsekit listen analyze --json` prints them."""
        names = self.scores.conditions
        return {
            "x": self.trials.x_name,
            **self.fit.record(),
            "trials": len(self.trials.correct),
            "listeners": len(self.scores.listeners),
            "simulated": self.trials.simulated,
            "scores": self._score_records(),
            "listener_fits": self._listener_records(),
            "group_fits": [
                {"group": name, **fit.record()} for name, fit in self.group_fits.items()
            ],
            "tracks": self._track_records(),
            "outcome": self.outcome,
            "one_way_anova": self.one_way and self.one_way._asdict(),
            "repeated_measures_anova": self.repeated_measures and self.repeated_measures._asdict(),
            "comparisons": [
                {
                    "first": names[pair.first],
                    "second": names[pair.second],
                    **_ends("difference", pair.difference),
                    "paired": pair.paired,
                    "p_value": pair.p_value,
                    "p_holm": pair.p_holm,
                }
                for pair in self.comparisons
            ],
            "correlations": [
                {"predictor": name, "over": over, **_ends("r", Interval(*found[:3]))}
                | {"p_value": found.p_value, "pairs": found.pairs}
                for (name, over), found in self.correlations.items()
            ],
            "predictors": [predictor._asdict() for predictor in self.predictors],
            "confusions": [
                {
                    "labels": matrix.labels,
                    "counts": matrix.counts.tolist(),
                    "transmitted_bits": matrix.transmitted_bits,
                    "presented_bits": matrix.presented_bits,
                    "bits_by_condition": matrix.bits_by_condition,
                }
                for matrix in self.confusions
            ],
            "notes": self.notes,
        }

    def _score_records(self) -> list[Record]:
        scores, x = self.scores, self.scores.condition_means(self.trials.x)
        return [
            {
                "condition": scores.conditions[i],
                "x": float(x[i]) if np.isfinite(x[i]) else None,
                **_ends("score", interval),
                "listeners": int(np.count_nonzero(scores.total[:, i])),
                "items": int(scores.total[:, i].sum()),
            }
            for i, interval in enumerate(scores.intervals())
        ]

    def _listener_records(self) -> list[Record]:
        scores, records = self.scores, []
        for i, name in enumerate(scores.listeners):
            record: Record = {
                "listener": name,
                "score": float(scores.correct[i].sum() / scores.total[i].sum()),
            }
            if self.srts_db is not None:
                own = zip(scores.conditions, self.srts_db[i].tolist(), strict=True)
                record["srt_db"] = {label: srt_db for label, srt_db in own if np.isfinite(srt_db)}
            records.append(record | self.listener_fits.get(name, self.fit).record())
        return records

    def _track_records(self) -> list[Record]:
        records = []
        for i, name in enumerate(self.scores.conditions if self.srts_db is not None else ()):
            column = np.asarray(self.srts_db)[:, i]
            if len(found := column[np.isfinite(column)]):
                ends = _ends("srt_db", mean_interval(found) if len(found) > 1 else None)
                mean = float(found.mean())
                records.append({"condition": name, **ends, "srt_db": mean, "listeners": len(found)})
        return records


def analyze_trials(trials: Trials) -> Analysis:
    """Score the trials, fit their curves and run each test that they allow."""
    notes = list(trials.notes)

    def attempt(test: Callable[[np.ndarray], Anova], name: str) -> Anova | None:
        try:
            return test(outcome)
        except UndefinedError as error:
            notes.append(f"No {name}: {error}.")
            return None

    scores = score_trials(trials)
    who = scores.cells // len(scores.conditions)
    fit = _fit(trials, who, np.arange(len(trials.x)))
    if unplaced := int(np.isnan(trials.x).sum()):
        notes.append(f"{unplaced} trials have no {trials.x_name}: they are scored but not fitted.")
    if fit.curve and fit.threshold_50:
        low, high = fit.curve.tested
        if not low <= fit.threshold_50.value <= high:
            notes.append(f"The 50% point lies outside the tested range, {low:g} to {high:g}.")

    srts_db = None if trials.srt_db is None else scores.cell_means(trials.srt_db)
    outcome = scores.proportions if srts_db is None else srts_db
    one_way, repeated, comparisons = None, None, []
    if len(scores.listeners) > 1 and 1 < len(scores.conditions) <= MOST_CONDITIONS:
        if scores.binned:
            notes.append("No ANOVA: the levels are not set conditions; name a condition column.")
        else:
            one_way = attempt(one_way_anova, "one-way ANOVA")
            repeated = attempt(repeated_measures_anova, "repeated-measures ANOVA")
            comparisons = compare_conditions(outcome)
            if repeated and (partial := int(np.isnan(outcome).any(axis=1).sum())):
                notes.append(
                    f"The repeated-measures ANOVA leaves out {partial} of the listeners, "
                    "who missed a condition."
                )

    levels = scores_along_x(trials, scores)
    return Analysis(
        trials,
        scores,
        levels,
        fit,
        listener_fits=_fits(trials, who, trials.listeners),
        group_fits=_fits(trials, who, trials.groups),
        outcome="score" if srts_db is None else "srt_db",
        srts_db=srts_db,
        one_way=one_way,
        repeated_measures=repeated,
        comparisons=comparisons,
        correlations=_correlations(trials, levels),
        predictors=rank_predictors(trials),
        confusions=_confusions(trials, scores),
        notes=notes,
    )


def _fit(trials: Trials, who: np.ndarray, rows: np.ndarray) -> Fit:
    rows = rows[np.isfinite(trials.x[rows])]
    curve = midpoint = None
    try:
        curve = fit_curve(
            trials.x[rows],
            trials.correct[rows],
            total=trials.total[rows],
            listeners=who[rows],
            guess=trials.guess,
            lapse=trials.lapse,
        )
        with suppress(UndefinedError):
            midpoint = curve.threshold(curve.halfway)
        return Fit(curve, curve.threshold(0.5), midpoint)
    except UndefinedError as error:
        return Fit(curve, None, midpoint, str(error))


def _fits(trials: Trials, who: np.ndarray, labels: np.ndarray | None) -> dict[str, Fit]:
    if labels is None:
        return {}
    names, codes = factorize(labels)
    if len(names) < 2:
        return {}
    parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return {str(name): _fit(trials, who, rows) for name, rows in zip(names, parts, strict=True)}


def _confusions(trials: Trials, scores: Scores) -> list[Confusions]:
    if trials.presented is None or trials.responses is None:
        return []
    names = scores.conditions if 1 < len(scores.conditions) <= MOST_CONDITIONS else ()
    conditions = {name: scores.columns == column for column, name in enumerate(names)}
    return confusions_of_slots(trials.presented, trials.responses, conditions)


def _correlations(trials: Trials, scores: Scores) -> dict[tuple[str, str], Correlation]:
    found = {}
    means = np.nanmean(scores.proportions, axis=0)
    for name, values in trials.predictors.items():
        pairs = {"conditions": (scores.condition_means(values), means)}
        if len(scores.listeners) > 1:
            pairs["listeners and conditions"] = (scores.cell_means(values), scores.proportions)
        for over, (x, y) in pairs.items():
            known = np.isfinite(x + y)
            with suppress(UndefinedError):
                # Rounded, so that the means of a constant are constant.
                found[name, over] = correlation(x[known].round(12), y[known])
    return found


def _ends(name: str, interval: Interval | None) -> Record:
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval or [None] * 3, strict=True))
