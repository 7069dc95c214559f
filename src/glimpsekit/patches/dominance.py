"""Cleanness: how much of a patch one source explains (Laidler, Cooke and Lawrence, 2007, 3.1)."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from glimpsekit.audio import Sound, check_aligned
from glimpsekit.auditory import CellMap, Ratemap, ratemap
from glimpsekit.errors import InputError, check_number
from glimpsekit.patches.shapes import Shape, Sizes, channel_shapes, patch_means
from glimpsekit.scenes import Scene

TOLERANCE_DB = 3.8
CLEAN_ABOVE = 0.95

Sources = Scene | Sequence[Sound]
"""A scene, or any number of aligned sounds that add up to a mixture. The first is the target."""


class PatchClass(IntEnum):
    """What a patch of a mixture holds."""

    TARGET = 0
    BACKGROUND = 1
    AMBIGUOUS = 2
    OUTSIDE = 3  # The patch would cross an edge.


def cleanness(
    scene: Sources, *, channels: Sizes, frames: Sizes, tolerance_db: float = TOLERANCE_DB
) -> CellMap:
    """Share of each patch that its dominant source explains, (64, frames).

    Equation 1 of Laidler, Cooke and Lawrence (2007). A source explains a cell where the mixture
    exceeds it by less than `tolerance_db`. Patches that cross an edge are NaN. `channels` and
    `frames` give the patch's size: one number each, or one for each channel.
    """
    shapes = channel_shapes(channels, frames)
    check_number("tolerance_db", tolerance_db, low=0)
    mixture, excess = excess_db(scene)
    shares = patch_means(excess < tolerance_db, shapes)
    return CellMap(shares.max(axis=0), mixture.centres_hz, mixture.hop_s)


def source_sounds(scene: Sources) -> list[Sound]:
    """The sources as a checked list."""
    if isinstance(scene, Scene):
        return [scene.target, scene.masker]
    if not (isinstance(scene, Sequence) and scene and all(isinstance(s, Sound) for s in scene)):
        raise InputError(
            f"the scene is of type {type(scene).__name__}; give a Scene, or a list of the aligned "
            "sounds that make up the mixture"
        )
    for number, source in enumerate(scene[1:], start=2):
        check_aligned(scene[0], source, ("source 1", f"source {number}"))
    return list(scene)


def excess_db(scene: Sources) -> tuple[Ratemap, np.ndarray]:
    """The mixture's ratemap, and how far it exceeds each source's: (sources, channels, frames)."""
    sounds = source_sounds(scene)
    mixture = ratemap(Sound(np.sum([s.samples for s in sounds], axis=0), sounds[0].rate_hz))
    return mixture, np.stack([mixture.db - ratemap(sound).db for sound in sounds])


def patch_classes(excess: np.ndarray, shapes: dict[int, Shape]) -> np.ndarray:
    """The `PatchClass` at each cell, from `excess_db`. A clean patch goes to its best source."""
    shares = patch_means(excess < TOLERANCE_DB, shapes)
    best = shares.max(axis=0)
    return np.select(
        [np.isnan(best), best <= np.float32(CLEAN_ABOVE), shares[0] == best],
        [PatchClass.OUTSIDE, PatchClass.AMBIGUOUS, PatchClass.TARGET],
        PatchClass.BACKGROUND,
    ).astype(np.int8)
