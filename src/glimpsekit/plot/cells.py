"""Pictures of ratemaps, masks and other values on the grid of cells."""

import math
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from glimpsekit.auditory import Mask, Ratemap, erb_rate
from glimpsekit.plot.style import new_figure, png_bytes

RANGE_DB = 60.0
_MOST_COLUMNS = 2000
_TICKS_HZ = np.array([100, 250, 500, 1000, 2000, 4000, 8000, 16000, 32000])


def draw_cells(
    ax: Any, values: np.ndarray, centres_hz: np.ndarray, hop_s: float, **options: Any
) -> Any:
    """Draw (channels, frames) values against seconds and channel number, labelled in hertz.

    `options` go to `imshow`. More frames than a screen can show are averaged. Returns the image.
    """
    channels, frames = values.shape
    if frames > _MOST_COLUMNS:
        starts = np.arange(0, frames, math.ceil(frames / _MOST_COLUMNS))
        values = np.add.reduceat(values, starts, axis=1, dtype=float) / np.diff([*starts, frames])
    extent = (0, frames * hop_s, -0.5, channels - 0.5)
    defaults = {"cmap": "magma", "interpolation": "nearest", "aspect": "auto"}
    image = ax.imshow(values, origin="lower", extent=extent, **{**defaults, **options})
    ticks = _TICKS_HZ[(centres_hz[0] <= _TICKS_HZ) & (centres_hz[-1] >= _TICKS_HZ)]
    places = np.interp(erb_rate(ticks), erb_rate(centres_hz), np.arange(channels))
    ax.set_yticks(places, [str(tick) for tick in ticks])
    ax.set(xlabel="Time (s)", ylabel="Frequency (Hz)")
    return image


def draw_outline(ax: Any, mask: Mask, *, colour: str = "white", width: float = 0.8) -> None:
    """Outline the cells of a mono mask that are above one half, over a `draw_cells` picture."""
    inside = np.pad(mask.values > 0.5, 1)
    rows, columns = np.nonzero(inside[1:-1, 1:] != inside[1:-1, :-1])
    upright = np.stack([columns, rows, columns, rows + 1], axis=1)
    rows, columns = np.nonzero(inside[1:, 1:-1] != inside[:-1, 1:-1])
    level = np.stack([columns, rows, columns + 1, rows], axis=1)
    edges = np.concatenate([upright, level]).reshape(-1, 2, 2) * (mask.hop_s, 1) - (0, 0.5)
    lines = LineCollection(list(edges), colors=colour, linewidths=width, capstyle="projecting")
    ax.add_collection(lines, autolim=False)


def notebook_png(cells: Any) -> bytes:
    """A ratemap, mask or cell map as a picture, with a panel for each audio channel."""
    layers = cells.values.reshape(-1, *cells.values.shape[-2:])
    options: dict[str, Any] = {}
    if isinstance(cells, Ratemap):
        options = {"vmin": cells.db.max() - RANGE_DB, "vmax": cells.db.max()}
    elif isinstance(cells, Mask):
        options = {"vmin": 0, "vmax": 1, "cmap": "Greys"}
    figure, axes = new_figure(len(layers), width=7, height=2.4 * len(layers))
    for ax, layer in zip(axes.flat, layers, strict=True):
        image = draw_cells(ax, layer, cells.centres_hz, cells.hop_s, **options)
        figure.colorbar(image, ax=ax, label="dB" if isinstance(cells, Ratemap) else "")
    return png_bytes(figure)
