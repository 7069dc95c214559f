"""Figures of keyword accuracy, and of a decoding's fragments and choice."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from glimpsekit.audio import Sound
from glimpsekit.auditory import model_ratemap
from glimpsekit.plot.cells import RANGE_DB, draw_cells, draw_outline
from glimpsekit.plot.style import new_figure, plain
from glimpsekit.recognition import Decoding
from glimpsekit.stats import Interval

Curves = Mapping[str, Mapping[float, Interval]]
"""For each label, the accuracy at each SNR in dB."""


def draw_accuracy(ax: Any, curves: Curves) -> None:
    """Keyword accuracy against SNR, with intervals. The SNR falls to the right, as in the paper."""
    for label, curve in curves.items():
        snrs_db = sorted(curve)
        value, low, high = 100 * np.array([curve[snr_db] for snr_db in snrs_db]).T
        (line,) = ax.plot(snrs_db, value, "o-", markersize=4, label=plain(label))
        ax.fill_between(snrs_db, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    ticks = sorted({snr_db for curve in curves.values() for snr_db in curve})
    ax.set_xticks(ticks[:: 1 + len(ticks) // 12])
    ax.set(xlabel="SNR (dB)", ylabel="Keywords right (%)", ylim=(0, 102))
    ax.xaxis.set_inverted(True)


def accuracy_figure(panels: Mapping[str, Curves]) -> Figure:
    """A panel for each kind of masker, and one legend."""
    figure, axes = new_figure(1, len(panels), width=min(3 + 2 * len(panels), 11), sharey=True)
    for ax, (title, curves) in zip(axes.flat, panels.items(), strict=True):
        draw_accuracy(ax, curves)
        ax.set_title(plain(title))
        ax.label_outer()
    handles, labels = axes[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    return figure


def decoding_figure(sound: Sound, decoding: Decoding) -> Figure:
    """The sound, its fragments if it had any, and the cells given to the target, with the words."""
    cells, fragments = model_ratemap(sound), decoding.fragments
    rows = 3 if fragments.count else 2
    figure, axes = new_figure(rows, height=2.2 * rows + 0.4, sharex=True)
    grid = (cells.centres_hz, cells.hop_s)
    scale = {"vmin": cells.db.max() - RANGE_DB, "vmax": cells.db.max()}
    first, last = axes[0, 0], axes[-1, 0]
    draw_cells(first, cells.db, *grid, **scale)
    first.set_title("The sound", loc="left")
    if fragments.count:
        colours = np.where(fragments.labels > 0, fragments.labels * 7 % 20, np.nan)
        draw_cells(axes[1, 0], colours, *grid, cmap=colormaps["tab20"], vmin=-0.5, vmax=19.5)
        axes[1, 0].set_title(f"Its {fragments.count} fragments", loc="left")
    taken = fragments.mask(decoding.chosen)
    draw_cells(last, cells.db, *grid, **scale, cmap="Greys", alpha=0.25)
    draw_cells(last, np.where(taken.values > 0.5, cells.db, np.nan), *grid, **scale)
    draw_outline(last, taken, colour="black", width=0.4)
    last.set_title("The cells taken for the target", loc="left", pad=20)
    place = last.get_xaxis_transform()
    for word, (start_s, end_s) in zip(decoding.words, decoding.times_s, strict=True):
        last.text((start_s + end_s) / 2, 1.02, plain(word), transform=place, ha="center")
        last.vlines(
            [start_s, end_s], 1, 1.1, "black", linewidth=0.6, transform=place, clip_on=False
        )
    for ax in axes.flat:
        ax.label_outer()
    return figure
