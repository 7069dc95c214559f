"""The report of a listening test."""

from collections.abc import Mapping
from typing import Any

from glimpsekit.formatting import readable
from glimpsekit.plot.listening import confusions_figure, curve_figure, scores_figure, tracks_figure
from glimpsekit.report.page import Page
from glimpsekit.stats.analysis import Analysis
from glimpsekit.stats.trials import MOST_CONDITIONS

Record = Mapping[str, Any]


def listening_report(analysis: Analysis, *, title: str = "Listening test") -> Page:
    """Scores, curve, tests, predictors and confusions on one page. Intervals are 95%."""
    summary = analysis.summary()
    who = ("simulated " if summary["simulated"] else "") + "listener"
    plural = "s" * (summary["listeners"] != 1)
    page = Page(title, f"{summary['trials']:,} trials of {summary['listeners']} {who}{plural}")
    if point := analysis.fit.threshold_50:
        page.highlights(
            {
                f"{summary['x']} at 50% correct": f"{point.value:.3g}",
                "95% interval": f"{point.low:.3g} to {point.high:.3g}",
                f"slope, per unit of {summary['x']}": f"{summary['slope']:.3g}",
            }
        )
    for note in summary["notes"]:
        page.text(note)
    for section in (_curve, _tracks, _scores, _differences, _predictors, _confusions, _listeners):
        section(page, analysis, summary)
    return page


def _curve(page: Page, analysis: Analysis, summary: Record) -> None:
    page.heading("Psychometric curve")
    if summary["reason"]:
        page.text(f"No 50% point: {summary['reason']}.")
    if curve := analysis.fit.curve:
        span = 1 - curve.guess - curve.lapse
        top = "1" if span == 1 else f"{curve.guess:.3g} + {span:.3g}"
        line = f"{curve.intercept:.4g} {'+-'[curve.slope < 0]} {abs(curve.slope):.4g} x"
        page.text(f"P = {top} / (1 + exp(-({line}))), where x is {summary['x']}.")
    page.figure(
        curve_figure(analysis),
        "Logistic regression, as in figure 6 of Li and Lutman (2006). Bars are 95% intervals.",
    )
    if summary["group_fits"]:
        page.table([_fit_row("group", fit) for fit in summary["group_fits"]])


def _tracks(page: Page, analysis: Analysis, summary: Record) -> None:
    if summary["tracks"]:
        page.heading("Speech reception thresholds")
        page.table(
            [
                {"condition": row["condition"], **_ranged("SRT (dB)", row, "srt_db")}
                | {"listeners": row["listeners"]}
                for row in summary["tracks"]
            ]
        )
        page.figure(tracks_figure(analysis), "Each track, with a dot at its threshold.")


def _scores(page: Page, analysis: Analysis, summary: Record) -> None:
    page.heading("Scores")
    if len(summary["scores"]) <= MOST_CONDITIONS:
        page.figure(
            scores_figure(analysis),
            "Each listener's score, as in figure 5 of Li and Lutman (2006). Boxes show the median "
            "and quartiles, and whiskers the extremes.",
        )
    page.table(
        [
            {"condition": row["condition"], f"mean {summary['x']}": row["x"]}
            | _ranged("score", row, "score")
            | {"listeners": row["listeners"], "items": row["items"]}
            for row in summary["scores"]
        ]
    )


def _differences(page: Page, analysis: Analysis, summary: Record) -> None:
    tests = {"one-way": analysis.one_way, "repeated measures": analysis.repeated_measures}
    rows = [
        {
            "ANOVA": name,
            "F": test.f,
            "degrees of freedom": f"{test.degrees}, {test.error_degrees}",
            "Greenhouse-Geisser epsilon": test.epsilon if name != "one-way" else None,
            "p": _p(test.p_value),
            "partial eta squared": test.partial_eta_squared,
        }
        for name, test in tests.items()
        if test
    ]
    if rows:
        page.heading(f"Differences in {summary['outcome']} between conditions")
        page.table(rows)
    if summary["comparisons"]:
        page.text("Each pair by t test. Holm's method corrects the p values, not the intervals.")
        page.table(
            [
                {"from": row["first"], "to": row["second"]}
                | _ranged("difference", row, "difference")
                | {"test": "paired" if row["paired"] else "Welch", "corrected p": _p(row["p_holm"])}
                for row in summary["comparisons"]
            ]
        )


def _predictors(page: Page, analysis: Analysis, summary: Record) -> None:
    if analysis.predictors or analysis.correlations:
        page.heading("What predicts the scores")
    if analysis.predictors:
        best, *others = analysis.predictors
        close = [one.name for one in others if one.p_behind is None or one.p_behind >= 0.05]
        doubt = f", though these data cannot tell it from {', '.join(close)}" if close else ""
        page.text(f"Over {best.trials:,} trials, {best.name} predicts best{doubt}.")
        page.table(
            [
                {"predictor": one.name, "pseudo R squared": one.explained}
                | {"AIC above the best": one.delta_aic, "p against the best": _p(one.p_behind)}
                for one in analysis.predictors
            ]
        )
    if analysis.correlations:
        page.text(
            "Pearson's correlation with the score. Over listeners and conditions, each listener "
            "gives several points, so its interval and p value are optimistic."
        )
        page.table(
            [
                {"predictor": row["predictor"], "over": row["over"], **_ranged("r", row, "r")}
                | {"p": _p(row["p_value"]), "points": row["pairs"]}
                for row in summary["correlations"]
            ]
        )


def _confusions(page: Page, analysis: Analysis, summary: Record) -> None:
    if analysis.confusions:
        page.heading("Confusions")
    for matrix in analysis.confusions:
        page.text(
            f"Transmitted information is {matrix.transmitted_bits:.2f} of the "
            f"{matrix.presented_bits:.2f} bits presented, over all conditions. "
            "With few trials for each cell, it is an overestimate."
        )
        page.figure(confusions_figure(matrix), "Responses, shaded by their share of each row.")
        if parts := matrix.bits_by_condition.items():
            page.table([{"condition": name, "bits transmitted": bits} for name, bits in parts])


def _listeners(page: Page, analysis: Analysis, summary: Record) -> None:
    if summary["listeners"] > 1:
        page.heading("Each listener")
        page.table(
            [
                {"listener": own["listener"], "score": own["score"]}
                | {f"SRT (dB), {name}": srt_db for name, srt_db in own.get("srt_db", {}).items()}
                | _fit_row("listener", own)
                for own in summary["listener_fits"]
            ]
        )


def _fit_row(label: str, fit: Record) -> dict[str, Any]:
    row = {label: fit[label], **_ranged("50% point", fit, "threshold_50"), "slope": fit["slope"]}
    return row | ({"note": fit["reason"]} if fit["reason"] else {})


def _ranged(label: str, record: Record, name: str) -> dict[str, Any]:
    low, high = record[f"{name}_low"], record[f"{name}_high"]
    ends = None if low is None else f"{readable(low)} to {readable(high)}"
    return {label: record[name], "95% interval": ends}


def _p(value: float | None) -> str | None:
    return None if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"
