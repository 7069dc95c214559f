"""Figures of cleanness by patch size and shape, and of the choice of components."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from glimpsekit.auditory import ratemap
from glimpsekit.patches import TOLERANCES_DB, ComponentChoice, SizeSurvey, cleanness
from glimpsekit.patches.dominance import CLEAN_ABOVE
from glimpsekit.patches.features import CENTRES_HZ
from glimpsekit.patches.shapes import covered
from glimpsekit.patches.sizes import on_model_channels
from glimpsekit.plot.cells import RANGE_DB, draw_cells
from glimpsekit.plot.style import COLOURS, new_figure
from glimpsekit.scenes import Scene

_DRAWN_SIZES = range(2, 17, 2)
_TICKS_HZ = (100, 250, 500, 1000, 2000, 4000, 8000)


def frequency_axis(ax: Any, centres_hz: np.ndarray = CENTRES_HZ) -> None:
    """Label an axis of channel numbers in hertz."""
    ticks = [hz for hz in _TICKS_HZ if hz <= centres_hz[-1]]
    ax.set_xticks(np.interp(ticks, centres_hz, range(len(centres_hz))), map(str, ticks))
    ax.set_xlabel("Centre frequency (Hz)")


def sizes_figure(survey: SizeSurvey) -> Figure:
    """The paper's figure 2, a Hinton diagram, beside the search for the tolerance."""
    figure, ((blocks, search),) = new_figure(1, 2, height=4.2)
    for channels in _DRAWN_SIZES:
        for frames in _DRAWN_SIZES:
            if not np.isnan(share := survey.share(channels, frames)):
                side = 1.9 * np.sqrt(share)
                corner = frames - side / 2, channels - side / 2
                blocks.add_patch(Rectangle(corner, side, side, color=COLOURS[5], linewidth=0))
                blocks.text(
                    frames, channels, f"{100 * share:.0f}", ha="center", va="center", size=8
                )
    blocks.set(xlim=(1, 17), ylim=(17, 1), xticks=_DRAWN_SIZES, yticks=_DRAWN_SIZES, aspect="equal")
    blocks.set(xlabel="Frames", ylabel="Channels", title="Clean patches (%)")
    search.plot(TOLERANCES_DB, 100 * survey.unique_shares)
    best = survey.best_tolerance_db, 100 * survey.unique_shares.max()
    search.plot(*best, "o", label="Best: {:.1f} dB, {:.1f}%".format(*best))
    search.set(xlabel="Tolerance (dB)", ylim=(0, 100), title="Cells with exactly one source (%)")
    search.legend(frameon=False, loc="lower right")
    return figure


def shapes_figure(survey: SizeSurvey, shapes: Mapping[str, Sequence[int]], scene: Scene) -> Figure:
    """The paper's figure 3: clean patches of each channel's shape, beside the shapes themselves."""
    figure, ((picture, extents),) = new_figure(1, 2, width=10, height=3.8, width_ratios=(3, 2))
    sources, heard = on_model_channels(scene)
    scene = Scene(sources[0], sources[1])
    cells = ratemap(scene.mixture)
    top = cells.db.max()
    draw_cells(
        picture,
        cells.db,
        cells.centres_hz,
        cells.hop_s,
        vmin=top - RANGE_DB,
        vmax=top,
        cmap="Greys",
    )
    clean = (
        cleanness(scene, channels=shapes["channels"], frames=shapes["frames"]).values > CLEAN_ABOVE
    )
    clean[heard:] = False
    taken = np.zeros(clean.shape, bool)
    for centre, frame in np.random.default_rng(0).permutation(np.argwhere(clean)):
        rows, columns = (
            covered(centre, shapes["channels"][centre]),
            covered(frame, shapes["frames"][centre]),
        )
        if not taken[rows, columns].any():
            taken[rows, columns] = True
            corner = columns.start * cells.hop_s, rows.start - 0.5
            size = shapes["frames"][centre] * cells.hop_s, shapes["channels"][centre]
            picture.add_patch(Rectangle(corner, *size, fill=False, edgecolor=COLOURS[1]))
    picture.set_title("Some clean patches of one mixture")
    for name, sizes in shapes.items():
        extents.step(range(len(sizes)), sizes, where="mid", label=name.capitalize())
    frequency_axis(extents, survey.centres_hz)
    extents.set(ylim=(0, 19), yticks=range(0, 17, 4), title="Each channel's patch")
    extents.legend(frameon=False, ncols=2, loc="upper center")
    return figure


def components_figure(choice: ComponentChoice) -> Figure:
    """The paper's figure 4, beside the held-out likelihoods from which it is read."""
    figure, ((best, curves),) = new_figure(1, 2)
    best.plot(list(choice.by_channel), [s.best for s in choice.by_channel.values()], "o-")
    frequency_axis(best)
    best.set(ylabel="Best number of components", ylim=(0, None))
    for channel, selection in choice.by_channel.items():
        mean = selection.log_likelihoods.mean(axis=1)
        curves.plot(selection.counts, mean - mean.max(), color=colormaps["viridis"](channel / 63))
    curves.set(xlabel="Components", ylabel="Held-out log likelihood, less its best")
    curves.set_title("A line for each channel: dark is low, light is high", size="medium")
    return figure
