"""Figures of a patch model's scores: on one sound, and against the truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glimpsekit.auditory import CellMap, Ratemap
from glimpsekit.patches.evaluation import CLASSES, Evaluation
from glimpsekit.plot.cells import RANGE_DB, draw_cells
from glimpsekit.plot.patch_sizes import frequency_axis
from glimpsekit.plot.style import new_figure, plain
from glimpsekit.stats import auc

_SNR_EDGES_DB = np.arange(-40, 41, 2)
_NAMES = {
    "log_likelihood": "Log likelihood",
    "ratio": "Likelihood ratio",
    "probability": "Probability of clean target",
    "energy": "Energy",
    "energy_fitted": "Energy, fitted",
}


def likelihood_figure(evaluations: Mapping[str, Evaluation]) -> Figure:
    """The paper's figure 5, with a row for each model."""
    figure, axes = new_figure(len(evaluations), 3, width=11, height=3 * len(evaluations))
    for (name, evaluation), (spread, channels, snrs) in zip(evaluations.items(), axes, strict=True):
        snr_db, likelihoods = evaluation.against_local_snr()
        edges = np.linspace(np.quantile(likelihoods, 0.01), np.quantile(likelihoods, 0.999) + 1, 61)
        for kind in CLASSES:
            counts = np.histogram(evaluation.likelihoods(kind), edges)[0]
            spread.stairs(counts / max(1, int(counts.sum())), edges, label=kind.name.capitalize())
            means = [evaluation.mean_likelihood(kind, channel) for channel in evaluation.channels]
            channels.plot(evaluation.channels, means)
        spread.set(xlabel="Log likelihood", ylabel="Share of patches", title=plain(name))
        frequency_axis(channels)
        channels.set_ylabel("Mean log likelihood")
        _draw_against_snr(snrs, snr_db, likelihoods, edges)
    axes[0, 0].legend(frameon=False, loc="upper left", fontsize="small")
    return figure


def _draw_against_snr(
    ax: Any, snr_db: np.ndarray, likelihoods: np.ndarray, edges: np.ndarray
) -> None:
    """Each column of the histogram sums to 1, since few patches have an extreme SNR."""
    counts = np.histogram2d(snr_db, likelihoods, (_SNR_EDGES_DB, edges))[0]
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    ax.pcolormesh(_SNR_EDGES_DB, edges, shares.T, cmap="Greys", vmax=np.quantile(shares, 0.995))
    ax.set(xlabel="Mean local SNR (dB)", ylabel="Log likelihood")


def separation_figure(evaluation: Evaluation) -> Figure:
    """Each score's AUC by channel and, if the model gives probabilities, how true they are."""
    calibrated = "probability" in evaluation.scores
    figure, axes = new_figure(1, 1 + calibrated, height=3.8)
    for name in evaluation.scores:
        axes[0, 0].plot(evaluation.channels, evaluation.separation(auc, name), label=_NAMES[name])
    axes[0, 0].axhline(0.5, color="grey", linewidth=0.6)
    frequency_axis(axes[0, 0])
    axes[0, 0].set(ylabel="AUC, target against the rest", ylim=(None, 1))
    figure.legend(frameon=False, loc="outside lower center", ncols=5, fontsize="small")
    if calibrated:
        rows = evaluation.reliability()
        axes[0, 1].plot([0, 1], [0, 1], color="grey", linewidth=0.6)
        axes[0, 1].plot(
            *([row[key] for row in rows] for key in ("probability", "target_share")), "o-"
        )
        axes[0, 1].set(xlabel="Stated probability", ylabel="Share that is clean target")
    return figure


def maps_figure(cells: Ratemap, maps: Mapping[str, CellMap]) -> Figure:
    """A mono sound's ratemap above the maps of `PatchModel.score`."""
    figure, axes = new_figure(1 + len(maps), height=2.1 * (1 + len(maps)), sharex=True)
    panels = {"Level (dB)": (cells.db, cells.db.max() - RANGE_DB, cells.db.max())}
    for name, scored in maps.items():
        low, high = (0, 1) if name == "probability" else np.nanquantile(scored.values, [0.02, 0.99])
        panels[_NAMES[name]] = (scored.values, low, high)
    for ax, (title, (values, low, high)) in zip(axes.flat, panels.items(), strict=True):
        image = draw_cells(ax, values, cells.centres_hz, cells.hop_s, vmin=low, vmax=high)
        figure.colorbar(image, ax=ax, pad=0.01)
        ax.set_title(title, loc="left")
        ax.label_outer()
    return figure
