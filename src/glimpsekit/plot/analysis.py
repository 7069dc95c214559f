"""Figures of one analysis."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glimpsekit.auditory import Mask, Ratemap, erb_rate
from glimpsekit.measures.glimpsing import GlimpseShapes
from glimpsekit.plot.cells import RANGE_DB, draw_cells, draw_outline
from glimpsekit.plot.style import COLOURS, new_figure, plain

Records = Sequence[Mapping[str, Any]]

_OUTLINE = "#5ff2ff"
_MOST_POINTS = 1000
_PANELS = (
    ("Glimpse measures", ("gp", "extended_gp", "hegp", "dwgp")),
    ("Other indices", ("stoi", "estoi", "sii")),
    ("Sparseness", ("kurtosis",)),
)


def ratemaps_figure(ratemaps: Mapping[str, Ratemap], *, outline: Mask | None = None) -> Figure:
    """Ratemaps side by side on one colour scale; with `outline`, the last lies below, outlined."""
    titles, top_db = list(ratemaps), max(float(cells.db.max()) for cells in ratemaps.values())
    figure = Figure(figsize=(10, 5.8 if outline and len(titles) > 1 else 3.4), layout="constrained")
    below = outline is not None and len(titles) > 1
    layout = [titles[:-1], titles[-1:] * (len(titles) - 1)] if below else [titles]
    axes = figure.subplot_mosaic(layout, height_ratios=[1, 1.7] if below else None)  # type: ignore[arg-type]
    for title, cells in ratemaps.items():
        image = draw_cells(
            axes[title],
            cells.db,
            cells.centres_hz,
            cells.hop_s,
            vmin=top_db - RANGE_DB,
            vmax=top_db,
        )
        axes[title].set_title(plain(title), loc="left")
    if outline:
        draw_outline(axes[titles[-1]], outline, colour=_OUTLINE, width=1.1)
    figure.colorbar(image, ax=list(axes.values()), label="Level (dB re full scale)", aspect=30)
    return figure


def probability_figure(mask: Mask) -> Figure:
    """A soft mask."""
    figure, axes = new_figure(width=10)
    image = draw_cells(
        axes[0, 0], mask.values, mask.centres_hz, mask.hop_s, cmap="Blues", vmin=0, vmax=1
    )
    figure.colorbar(image, ax=axes[0, 0], label="Probability of a glimpse", aspect=30)
    return figure


def snr_figure(rows: Records, marked_db: float | None) -> Figure | None:
    """Each measure against SNR, in a panel for each family."""
    rows = sorted(rows, key=lambda row: row["snr_db"])
    panels = [
        (title, shown)
        for title, names in _PANELS
        if (shown := [name for name in names if any(row.get(name) is not None for row in rows)])
    ]
    if not panels:
        return None
    figure, axes = new_figure(1, len(panels), width=3.4 * len(panels))
    for ax, (title, names) in zip(axes.flat, panels, strict=True):
        for name in names:
            values = np.array([row[name] for row in rows], dtype=float)
            ax.plot([row["snr_db"] for row in rows], values, marker="o", markersize=4, label=name)
        if marked_db is not None:
            ax.axvline(marked_db, color="0.75", linewidth=1, zorder=0)
        ax.set(xlabel="SNR (dB)", ylim=(None, None) if "kurtosis" in names else (0, 1))
        ax.set_title(title, loc="left")
        ax.legend(frameon=False)
    return figure


def spread_figure(mask: Mask, shapes: GlimpseShapes) -> Figure:
    """Where the glimpses lie in frequency and in time, and how large they are."""
    figure, axes = new_figure(1, 3, width=10.2)
    by_frequency, by_time, sizes = axes.flat
    by_frequency.fill_between(erb_rate(mask.centres_hz), mask.proportion_by_channel, alpha=0.8)
    ticks = np.array([100, 500, 1000, 2000, 4000])
    by_frequency.set_xticks(erb_rate(ticks), list(map(str, ticks)))
    by_frequency.set(xlabel="Frequency (Hz)", ylabel="Glimpse proportion", ylim=(0, None))
    draw_course(by_time, mask)
    # Many glimpses share one size, so each size is drawn once, by the area that it holds.
    kinds, which = np.unique([shapes.duration_s, shapes.bandwidth_erb], axis=1, return_inverse=True)
    areas = np.bincount(which.ravel(), shapes.area, minlength=kinds.shape[1])
    points = 6 + 300 * areas / areas.max(initial=1)
    sizes.scatter(1000 * kinds[0], kinds[1], s=points, alpha=0.55, linewidths=0, color=COLOURS[1])
    sizes.set(xlabel="Duration of a glimpse (ms)", ylabel="Its bandwidth (ERB)")
    return figure


def course_figure(mask: Mask, times_s: np.ndarray, kurtosis: np.ndarray) -> Figure:
    """The glimpse proportion and kurtosis over time."""
    figure, axes = new_figure(2, width=10, height=4, sharex=True)
    draw_course(axes[0, 0], mask)
    axes[0, 0].set_xlabel("")
    axes[1, 0].plot(times_s, kurtosis, color=COLOURS[1])
    axes[1, 0].set(xlabel="Time (s)", ylabel="Kurtosis")
    return figure


def draw_course(ax: Any, mask: Mask) -> None:
    """The share of channels that are glimpsed, over time."""
    starts = np.arange(0, mask.frames, math.ceil(mask.frames / _MOST_POINTS))
    edges = np.append(starts, mask.frames)
    shares = np.add.reduceat(mask.values.mean(axis=0), starts) / np.diff(edges)
    ax.stairs(shares, edges * mask.hop_s, fill=True, alpha=0.8)
    ax.set(xlabel="Time (s)", ylabel="Glimpse proportion", ylim=(0, None))


def conditions_figure(summary: Records, names: Sequence[str]) -> Figure:
    """Means with their intervals: against SNR with a line for each group, or else by group."""
    columns = min(3, len(names))
    figure, axes = new_figure(-(-len(names) // columns), columns, width=3.4 * columns + 0.4)
    figure.set_figheight(3.1 * len(axes))
    groups = list(dict.fromkeys(row["group"] for row in summary))
    snrs = {row["snr_db"] for row in summary}
    curves = len(snrs) > 1 and None not in snrs
    for ax, name in zip(axes.flat, names, strict=False):
        for place, group in enumerate(groups):
            rows = [row for row in summary if row["group"] == group and row["measure"] == name]
            rows.sort(key=lambda row: row["snr_db"] or 0)
            mean, low, high = (
                np.array([r[k] for r in rows], float) for k in ("mean", "low", "high")
            )
            x = [row["snr_db"] if curves else place for row in rows]
            errors = [mean - low, high - mean]
            ax.errorbar(
                x, mean, errors, marker="o", markersize=4, capsize=2, label=f" {plain(group)}"
            )
        ax.set_title(name, loc="left")
        if curves:
            ax.set_xlabel("SNR (dB)")
        else:
            ax.set_xticks(range(len(groups)), list(map(plain, groups)), rotation=30, ha="right")
            ax.set_xlim(-0.5, len(groups) - 0.5)
    for ax in axes.flat[len(names) :]:
        ax.set_visible(False)
    if curves and len(groups) > 1:
        handles = axes[0, 0].get_legend_handles_labels()
        across = max(1, 38 * columns // (max(map(len, groups)) + 8))  # labels that fit in a line
        figure.legend(*handles, loc="outside lower center", ncols=across, frameon=False)
    return figure
