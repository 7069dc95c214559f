"""Figures of a listening test: figures 5 and 6 of Li and Lutman (2006), confusions and tracks."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glimpsekit.plot.style import COLOURS, new_figure, plain
from glimpsekit.stats.analysis import Analysis
from glimpsekit.stats.confusions import Confusions

_LABELS = {"snr_db": "SNR (dB)", "snr": "SNR", "kurtosis": "Kurtosis", "gp": "Glimpse proportion"}
_FAINT = "#b8c2cc"
_MOST_LISTENER_CURVES = 60


def scores_figure(analysis: Analysis) -> Figure:
    """Figure 5: the listeners' scores in each condition, as boxes. Kurtosis goes on a log axis."""
    trials = analysis.trials
    scores = analysis.scores if analysis.srts_db is None else analysis.levels
    figure, ((ax,),) = new_figure(width=7.5, height=4.2)
    x = scores.condition_means(trials.x)
    # Boxes sit at their mean x only where that keeps them apart.
    logged = trials.x_name.lower() == "kurtosis" and bool((x > 0).all())
    places = np.log(x) if logged else x
    gap = np.diff(np.sort(places)).min(initial=np.inf)
    to_scale = len(x) > 1 and gap > np.ptp(places) / 40
    if not to_scale:
        places, gap = np.arange(len(x)), 1.0
    percents = [100 * column[np.isfinite(column)] for column in scores.proportions.T]
    ax.boxplot(
        percents,
        positions=places,
        widths=0.6 * gap,
        whis=(0, 100),
        patch_artist=True,
        manage_ticks=False,
        boxprops={"facecolor": "#d9ebf7", "edgecolor": COLOURS[0]},
        medianprops={"color": COLOURS[1], "linewidth": 2},
    )
    for place, values in zip(places, percents, strict=True):
        spread = np.linspace(-0.18, 0.18, len(values) + 2)[1:-1] * gap
        ax.plot(place + spread, values, ".", color=COLOURS[6], alpha=0.6, markersize=4, zorder=3)
    labels = [f"{value:.3g}" for value in x] if to_scale else list(map(plain, scores.conditions))
    crowded = sum(map(len, labels)) > 60
    ax.set_xticks(places, labels, rotation=35 * crowded, ha="right" if crowded else "center")
    ax.set_xlim(places.min() - gap, places.max() + gap)
    _label(ax, analysis)
    if to_scale and logged:
        ax.set_xlabel("Kurtosis (log scale)")
    elif not to_scale and trials.conditions is not None and analysis.srts_db is None:
        ax.set_xlabel("Condition")
    return figure


def curve_figure(analysis: Analysis, *, reference: tuple[float, float] | None = None) -> Figure:
    """Figure 6: the fitted curve, the scores as asterisks, and the 50% point with its interval.

    `reference` is the (intercept, slope) of a published plain logistic curve to draw beside it.
    """
    trials, fit = analysis.trials, analysis.fit
    figure, ((ax,),) = new_figure(width=7.5, height=4.6)
    scores = analysis.levels
    x = scores.condition_means(trials.x)
    value, low, high = 100 * np.array(scores.intervals()).T
    errors = [value - low, high - value]
    ax.errorbar(
        x, value, errors, fmt="*", color="black", elinewidth=0.8, ms=9, label="Scores", zorder=4
    )
    span = np.append(
        trials.x[np.isfinite(trials.x)], fit.threshold_50[:1] if fit.threshold_50 else []
    )
    grid = np.linspace(span.min(), span.max(), 200) if len(span) else span
    own = [one.curve for one in analysis.listener_fits.values() if one.curve]
    for number, curve in enumerate(own[:_MOST_LISTENER_CURVES]):
        label = None if number else "Each listener"
        ax.plot(grid, 100 * curve(grid), color=_FAINT, linewidth=0.6, label=label, zorder=1)
    groups = [(name, one.curve) for name, one in analysis.group_fits.items() if one.curve]
    for (name, curve), colour in zip(groups, COLOURS[2:], strict=False):
        ax.plot(grid, 100 * curve(grid), color=colour, label=plain(name))
    if fit.curve:
        ax.plot(grid, 100 * fit.curve(grid), color=COLOURS[0], linewidth=2.5, label="Fitted curve")
    if reference:
        published = 50 + 50 * np.tanh((reference[0] + reference[1] * grid) / 2)
        ax.plot(grid, published, "--", color=COLOURS[6], label="Published curve")
    if point := fit.threshold_50:
        label, half = f"50% at {point.value:.3g}", point.high - point.value
        ax.errorbar(
            point.value, 50, xerr=half, fmt="o", color=COLOURS[1], capsize=4, label=label, zorder=5
        )
    _label(ax, analysis)
    _legend(figure)
    return figure


def confusions_figure(confusions: Confusions) -> Figure:
    """The confusion matrix: a row for each label that was presented, shaded by share."""
    presented = np.flatnonzero(confusions.counts.any(axis=1))
    size, counts = len(confusions.labels), confusions.counts[presented]
    side = min(9.0, 3 + 0.22 * size)
    figure, ((ax,),) = new_figure(width=side, height=1 + (side - 1) * len(presented) / size)
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts) if size <= 26 else ():
        colour = "white" if shares[row, column] > 0.55 else "black"
        ax.text(column, row, counts[row, column], ha="center", va="center", color=colour, size=8)
    labels = [plain(label[:20]) for label in confusions.labels]
    ax.set_xticks(range(size), labels, rotation=90 if max(map(len, labels)) > 2 else 0)
    ax.set_yticks(range(len(presented)), [labels[row] for row in presented])
    ax.set(xlabel="Response", ylabel="Presented")
    return figure


def tracks_figure(analysis: Analysis) -> Figure:
    """The SNR of each trial of each adaptive track, with a dot at its threshold."""
    trials, scores = analysis.trials, analysis.scores
    figure, ((ax,),) = new_figure(width=7.5, height=3.9)
    snr_db = trials.predictors["snr_db"]
    for cell in np.unique(scores.cells)[:_MOST_LISTENER_CURVES]:
        rows = np.flatnonzero(scores.cells == cell)
        colour = COLOURS[cell % len(scores.conditions) % len(COLOURS)]
        steps = np.arange(1, len(rows) + 1)
        ax.plot(steps, snr_db[rows], color=colour, linewidth=0.9, alpha=0.5)
        ax.plot(steps + 1, np.asarray(trials.srt_db)[rows], "o", color=colour, markersize=4)
    for name, colour in zip(scores.conditions, COLOURS, strict=False):
        ax.plot([], color=colour, label=plain(name))
    ax.set(xlabel="Trial", ylabel="SNR (dB)")
    _legend(figure)
    return figure


def _legend(figure: Figure) -> None:
    figure.legend(frameon=False, loc="outside lower center", ncols=4, fontsize=9)


def _label(ax: Axes, analysis: Analysis) -> None:
    name = analysis.trials.x_name
    ax.set(xlabel=_LABELS.get(name.lower(), plain(name)), ylabel="Correct (%)", ylim=(-3, 103))
    ax.grid(axis="y", color="#e6eaef")
    ax.set_axisbelow(True)
    if analysis.trials.simulated:
        ax.set_title("Simulated listeners", loc="right", fontsize=10, color=COLOURS[1])
