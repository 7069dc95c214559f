"""Mixtures whose truth is known, on the model's grid: for the second model, and for evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from glimpsekit.audio import Sound, active_level_db
from glimpsekit.auditory.model_grid import MODEL_RATE_HZ
from glimpsekit.corpus import Utterance
from glimpsekit.errors import InputError, blaming
from glimpsekit.parallel import Seed, generator
from glimpsekit.patches.checkpoints import Runner
from glimpsekit.patches.dominance import excess_db, patch_classes
from glimpsekit.patches.features import Patch, Tape, mono_sound, shapes_of
from glimpsekit.patches.shapes import Shape, patch_means
from glimpsekit.scenes import Scene, mix
from glimpsekit.scenes.mixing import mono_masker

GROUPS = 20
"""Scenes are dealt into this many groups, whose spread gives a figure its interval."""

LazyScene = Scene | Callable[[], Scene]
"""A scene, or a picklable function that makes it when a worker needs it."""


@dataclass(frozen=True, eq=False)
class Labelled:
    """Mixtures on a tape, with each cell's `PatchClass` and its patch's mean local SNR."""

    tape: Tape
    classes: np.ndarray
    local_snr_db: np.ndarray


def scene_list(scenes: LazyScene | Sequence[LazyScene]) -> list[LazyScene]:
    """`scenes` as a checked list."""
    items = [scenes] if isinstance(scenes, Scene) or callable(scenes) else list(scenes)
    if not items or not all(isinstance(item, Scene) or callable(item) for item in items):
        raise InputError("the scenes are missing or of another type; give Scenes, as mix() makes")
    return items


def label_scenes(scenes: Sequence[LazyScene], patches: Sequence[Patch], runner: Runner) -> Labelled:
    """The truth about each of the `patches` in each scene."""
    parts = runner.map(partial(_label, shapes_of(patches)), scenes, "Mixing")
    return Labelled(
        Tape.join([part.tape for part in parts]),
        np.concatenate([part.classes for part in parts], axis=1),
        np.concatenate([part.local_snr_db for part in parts], axis=1),
    )


def _label(shapes: dict[int, Shape], lazy: LazyScene) -> Labelled:
    scene = lazy() if callable(lazy) else lazy
    sources = [sound.mono().resampled(MODEL_RATE_HZ) for sound in (scene.target, scene.masker)]
    _, excess = excess_db(sources)
    local_snr_db = patch_means(excess[1] - excess[0], shapes)
    return Labelled(Tape.of(scene.mixture), patch_classes(excess, shapes), local_snr_db)


def random_scenes(
    speech: Sequence[Sound | Utterance],
    maskers: Sequence[Sound | Utterance],
    *,
    count: int,
    snr_db: tuple[float, float],
    rng: Seed = 0,
) -> list[LazyScene]:
    """The speech in turn, each time in a random masker other than itself, at an SNR in a range."""
    random, scenes = generator(rng), []
    order = random.permutation(len(speech))
    for index in range(count):
        target = speech[order[index % len(speech)]]
        first = int(random.integers(len(maskers)))
        masker = maskers[first] if maskers[first] != target else maskers[first - 1]
        if masker == target:
            raise InputError("a recording cannot mask itself; give more speech, or other maskers")
        seed = int(random.integers(2**53))
        scenes.append(partial(_mix, target, masker, random.uniform(*snr_db), seed))
    return list(scenes)


def _mix(target: Sound | Utterance, masker: Sound | Utterance, snr_db: float, seed: int) -> Scene:
    noise = masker if isinstance(masker, Sound) else masker.sound
    noise = mono_masker(noise, getattr(masker, "path", "a masker"))
    scene = mix(mono_sound(target), noise, snr_db=snr_db, rng=seed)
    with blaming(getattr(target, "path", "a sound")):
        active_level_db(scene.mixture)  # A model needs it later, when the file is no longer known.
    return scene
