"""Figures 1 to 4 of Li and Lutman (2006)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glimpsekit.audio import Sound
from glimpsekit.plot.style import COLOURS, new_figure

_SIZE: dict[str, Any] = {"width": 7.0, "height": 3.8}
_NEAR_THE_TOP = 0.999


def talkers_figure(talkers: Sequence[str], kurtosis: np.ndarray) -> Figure:
    """Figure 1: a box for each column of `kurtosis`, which is (tokens, maskers)."""
    figure, ((ax,),) = new_figure(**_SIZE)
    names = ("whislo", "q1", "med", "q3", "whishi")
    marks = np.percentile(kurtosis, [0, 2.5, 50, 97.5, 100], axis=0).T
    ax.bxp(
        [
            dict(zip(names, row, strict=True), label=_number(label))
            for label, row in zip(talkers, marks, strict=True)
        ],
        showfliers=False,
        patch_artist=True,
        boxprops={"facecolor": "#d9ebf7", "edgecolor": COLOURS[0]},
        medianprops={"color": COLOURS[1], "linewidth": 2},
    )
    ax.set_yscale("symlog", linthresh=1)
    ticks = [tick for tick in (0, 0.5, 1, 2, 5, 10, 20, 50, 100) if tick <= kurtosis.max()]
    ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.set(xlabel="Number of talkers, N", ylabel="Kurtosis (log scale above 1)")
    return figure


def glimpse_area_figure(
    talkers: Sequence[str], kurtosis: np.ndarray, gp: np.ndarray, r: float
) -> Figure:
    """Figure 2: the means of `kurtosis` and `gp`, both (tokens, maskers), and their line."""
    figure, ((ax,),) = new_figure(**_SIZE)
    x, y = kurtosis.mean(axis=0), 100 * gp.mean(axis=0)
    errors = (cells.std(axis=0, ddof=1) / np.sqrt(len(cells)) for cells in (100 * gp, kurtosis))
    ax.errorbar(x, y, *errors, fmt="o", markersize=4, elinewidth=0.8)
    ends = np.array([x.min(), x.max()])
    ax.plot(ends, np.polyval(np.polyfit(x, y, 1), ends), linewidth=1, label=f"r = {r:.3f}")
    placed: list[np.ndarray] = []
    for label, point in zip(talkers, np.stack([x, y], axis=1), strict=True):
        place = point / [np.ptp(x), np.ptp(y)]
        if all(np.abs(place - other).max() > 0.04 for other in placed):
            ax.annotate(_number(label), point, (7, -10), textcoords="offset points", fontsize=9)
            placed.append(place)
    ax.set(xlabel="Kurtosis", ylabel="Glimpse area (%)")
    ax.legend(frameon=False, loc="upper left")
    return figure


def pursuit_figure(ascents: Mapping[float, np.ndarray], rungs: Sequence[float]) -> Figure:
    """Figure 3: the kurtosis of each iterate, as {step: values}, with the rungs marked."""
    figure, ((ax,),) = new_figure(**_SIZE)
    for step, values in ascents.items():
        shown = np.searchsorted(values, values[0] + _NEAR_THE_TOP * np.ptp(values)) + 1
        ax.plot(values[:shown], ".-", markersize=4, linewidth=0.8, label=f"Step {step:g}")
    for number, rung in enumerate(rungs, start=1):
        ax.axhline(rung, color="#b8c2cc", linewidth=0.7, zorder=0)
        ax.text(1, rung, f" S{number}", transform=ax.get_yaxis_transform(), va="center", size=9)
    ax.set_yscale("symlog", linthresh=0.5, linscale=0.5)
    ax.set_yticks(rungs, [f"{rung:.3g}" for rung in rungs])
    ax.set(xlabel="Iteration", ylabel="Kurtosis (log scale above 0.5)")
    ax.legend(loc="upper left", framealpha=1, edgecolor="none")
    ax.set_ylim(bottom=min(values[0] for values in ascents.values()) - 0.15)
    return figure


def waveforms_figure(sounds: Mapping[str, Sound]) -> Figure:
    """Figure 4: mono sounds one above another, on one scale."""
    figure, axes = new_figure(
        len(sounds), width=7.0, height=0.8 + 0.8 * len(sounds), sharex=True, sharey=True
    )
    for ax, (label, sound) in zip(axes.flat, sounds.items(), strict=True):
        ax.plot(np.arange(sound.length) / sound.rate_hz, sound.samples, linewidth=0.4)
        ax.set_ylabel(label, rotation=0, ha="right", va="center")
        ax.set(yticks=[], xlim=(0, sound.duration_s))
    axes[-1, 0].set_xlabel("Time (s)")
    return figure


def _number(label: str) -> str:
    return "\u221e" if label == "inf" else label
