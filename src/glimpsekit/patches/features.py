"""From sounds to the rows that a mixture models: levelled ratemaps, patches and their DCT."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glimpsekit.audio import Sound, active_level_db
from glimpsekit.auditory import FrontEnd, model_ratemap
from glimpsekit.auditory.model_grid import MODEL_RATE_HZ
from glimpsekit.corpus import Utterance
from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.parallel import Progress, map_ordered
from glimpsekit.patches.shapes import Shape, covered

FLOOR_DB = -90.0  # Digital silence would otherwise lie 150 dB from every other cell.
CENTRES_HZ = FrontEnd().centres_hz(MODEL_RATE_HZ)
FRONT_END = {"rate_hz": MODEL_RATE_HZ, "level": "active", "floor_db": FLOOR_DB}

Speech = Sound | Utterance | Iterable[Sound | Utterance]


@dataclass(frozen=True)
class Patch:
    """The patch that is modelled at one channel. `dct` keeps a quarter of its coefficients."""

    centre: int
    channels: int
    frames: int
    dct: bool

    def rows(self, band: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """(patches, features) from this patch's `band` of a ratemap, at the given first frames."""
        windows = sliding_window_view(band, self.frames, axis=1).transpose(1, 0, 2)[starts]
        raw = windows.reshape(-1, self.channels * self.frames)
        return raw @ dct_basis(self.channels, self.frames) if self.dct else raw

    def heard_at(self, rate_hz: int) -> bool:
        """Whether a sound at this rate reaches the patch's highest channel."""
        return CENTRES_HZ[covered(self.centre, self.channels)][-1] <= rate_hz / 2


def shapes_of(patches: Iterable[Patch]) -> dict[int, Shape]:
    """Each patch's shape, by its centre channel."""
    return {patch.centre: (patch.channels, patch.frames) for patch in patches}


@cache
def dct_basis(channels: int, frames: int) -> np.ndarray:
    """The orthonormal 2-D DCT-II's lower half in each direction: (cells, kept coefficients)."""

    def lower_half(size: int) -> np.ndarray:
        cosines = np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(-(-size // 2))))
        return cosines / np.linalg.norm(cosines, axis=0)

    return np.kron(lower_half(channels), lower_half(frames))


@dataclass(frozen=True, eq=False)
class Tape:
    """Many utterances' cells laid end to end: `db` (channels, frames), and each frame's owner.

    `rate_hz` is the lowest sample rate among them, which bounds the channels that hold speech.
    """

    db: np.ndarray
    utterances: np.ndarray
    rate_hz: int

    @classmethod
    def of(cls, sound: Sound) -> Tape:
        """A mono sound's ratemap at the model's rate, in dB re its active speech level.

        The active level, unlike the RMS, does not change with the silence around the speech.
        """
        resampled = sound.mono().resampled(MODEL_RATE_HZ)
        db = model_ratemap(resampled).db - np.float32(active_level_db(resampled))
        return cls(np.maximum(db, FLOOR_DB), np.zeros(db.shape[1], np.int32), sound.rate_hz)

    @classmethod
    def join(cls, tapes: Sequence[Tape]) -> Tape:
        """One tape from tapes of one utterance each."""
        if not tapes:
            raise InputError("there are no sounds; give some speech")
        lengths = [len(tape.utterances) for tape in tapes]
        return cls(
            np.concatenate([tape.db for tape in tapes], axis=1),
            np.repeat(np.arange(len(tapes), dtype=np.int32), lengths),
            min(tape.rate_hz for tape in tapes),
        )

    def under(self, patch: Patch) -> Tape:
        """Only the channels that `patch` covers, which is all that its worker needs."""
        return replace(self, db=self.db[covered(patch.centre, patch.channels)])

    def starts(self, frames: int) -> np.ndarray:
        """First frames of the patches that lie within one utterance."""
        last = self.utterances[frames - 1 :]
        return np.flatnonzero(self.utterances[: len(last)] == last)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """`values`, whose last axis runs along the tape, cut into its utterances."""
        return np.split(values, np.flatnonzero(np.diff(self.utterances)) + 1, axis=-1)


def speech_items(speech: Speech, name: str = "sounds") -> list[Sound | Utterance]:
    """`speech` as a checked list."""
    items = list(speech) if isinstance(speech, Iterable) else [speech]
    if strays := [item for item in items if not isinstance(item, Sound | Utterance)]:
        raise InputError(
            f"{name} holds a {type(strays[0]).__name__}; give Sounds, or corpus.read(folder)"
        )
    if not items:
        raise InputError(f"{name} is empty; give at least one recording")
    return items


def mono_sound(item: Sound | Utterance) -> Sound:
    """The item's sound, which must be mono and audible."""
    name = "a sound" if isinstance(item, Sound) else str(item.path)
    sound = (item if isinstance(item, Sound) else item.sound).mono(name)
    if not sound.samples.any():
        raise InputError(f"{name} is silent; leave it out")
    return sound


def read_tape(
    speech: Speech, *, executor: Executor | None = None, progress: Progress | None = None
) -> Tape:
    """The levelled ratemaps of mono sounds or utterances."""
    items = speech_items(speech)
    tapes = map_ordered(_read, items, executor=executor, progress=progress, label="Reading")
    return Tape.join(list(tapes))


def _read(item: Sound | Utterance) -> Tape:
    try:
        return Tape.of(mono_sound(item))
    except UndefinedError as error:
        raise InputError(f"{getattr(item, 'path', item)} is too brief; leave it out") from error
