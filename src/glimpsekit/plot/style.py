"""The look that all figures share. Figures are made without pyplot, so they need no screen."""

import io
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from glimpsekit.storage import PathLike, atomic_path

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#8C6D31")
"""Mostly Okabe and Ito's palette, which colour-blind readers can tell apart."""

_DPI = 130


def new_figure(
    rows: int = 1, columns: int = 1, *, width: float = 9.0, height: float = 3.4, **options: Any
) -> tuple[Figure, Any]:
    """A figure of `width` by `height` inches and its (rows, columns) axes."""
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options)
    for ax in axes.flat:
        ax.set_prop_cycle(color=COLOURS)
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plain(text: object) -> str:
    """A user's text as a label: matplotlib would read what lies between dollar signs as maths."""
    return str(text).replace("$", r"\$")


def png_bytes(figure: Figure) -> bytes:
    """The figure as a PNG file in memory."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DPI, metadata={"Software": None})
    return buffer.getvalue()


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a figure atomically, in the format of the suffix."""
    with atomic_path(path) as temporary:
        figure.savefig(temporary, format=Path(path).suffix[1:] or "png", dpi=_DPI)
