"""What the word models see: a compressed ratemap, y = R^0.3, and its change over time."""

from dataclasses import dataclass, replace

import numpy as np

from glimpsekit.audio import Sound, active_level_db
from glimpsekit.auditory import FrontEnd, Mask, model_ratemap
from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.fragments import Fragments

POWER = 0.3
MAX_DURATION_S = 300
FLOOR_DB = -70.0  # re the sound's active level, so that digital silence has no gain either
_USABLE_BAND = 0.92  # of half the rate: resampling and recording filters take the rest
_MODEL_TOP_HZ = 8000


def gain_of(change_db: float) -> float:
    """The factor by which features grow when a sound grows by `change_db`."""
    return float(10 ** (change_db * POWER / 20))


@dataclass(frozen=True, eq=False)
class Features:
    """`y` (channels, frames) of a sound brought from its active level, `level_db`, to 0 dB.

    Only the lowest `band` channels hold anything where the sound's rate is under 16 kHz.
    """

    y: np.ndarray
    centres_hz: np.ndarray
    hop_s: float
    level_db: float
    band: int

    @classmethod
    def of(cls, sound: Sound, name: str = "the sound", *, least_frames: int = 1) -> Features:
        """Features of a mono sound at any rate. `name` is what an error calls it."""
        _check(sound, name, least_frames * FrontEnd().hop_s)
        try:
            level_db = active_level_db(sound)
        except UndefinedError as error:
            raise InputError(f"{name} is silent or a mere click; give speech") from error
        cells = model_ratemap(sound)
        y = np.float32(10) ** (np.maximum(cells.db - level_db, FLOOR_DB) * (POWER / 20))
        top_hz = np.inf if sound.rate_hz >= 2 * _MODEL_TOP_HZ else _USABLE_BAND * sound.rate_hz / 2
        band = int(np.count_nonzero(cells.centres_hz <= top_hz))
        return cls(y, cells.centres_hz, cells.hop_s, level_db, band)

    def at_level(self, level_db: float) -> Features:
        """The features of the same sound, were it brought to 0 dB from `level_db`."""
        y = np.maximum(self.y * gain_of(self.level_db - level_db), gain_of(FLOOR_DB))
        return replace(self, y=y, level_db=level_db)

    @property
    def frames(self) -> int:
        return self.y.shape[1]

    @property
    def duration_s(self) -> float:
        return self.frames * self.hop_s

    @property
    def vectors(self) -> np.ndarray:
        """(frames, 2, channels): `y` and its deltas."""
        return np.stack([self.y.T, self.deltas.T], axis=1)

    @property
    def deltas(self) -> np.ndarray:
        """The next frame less the one before."""
        before, after = neighbours(self.y)
        return after - before

    def adopt(self, mask: Mask | None, fragments: Fragments | None, name: str) -> Fragments:
        """Whichever of the two is given, as fragments on this grid. With neither, all is speech."""
        if mask is not None and fragments is not None:
            raise InputError("both a mask and fragments are given; give one of them")
        if fragments is None:
            if mask is None:
                mask = Mask(np.ones(self.y.shape, bool), self.centres_hz, self.hop_s)
            fragments = Fragments.from_mask(mask)
        if not isinstance(fragments, Fragments):
            raise InputError(
                f"the fragments are of type {type(fragments).__name__}; "
                "give Fragments, or pass a Mask as mask="
            )
        covered_s = fragments.frames * fragments.hop_s
        if abs(covered_s - self.duration_s) > 2 * max(fragments.hop_s, self.hop_s):
            raise InputError(
                f"the mask or fragments cover {covered_s:.2f} s and {name} {self.duration_s:.2f} "
                "s; give the sound that they were made for"
            )
        return fragments.on_grid(self.centres_hz, self.hop_s, self.frames)


def _check(sound: Sound, name: str, least_s: float) -> None:
    if not isinstance(sound, Sound):
        raise InputError(
            f"{name} is of type {type(sound).__name__}; give a Sound, such as scene.mixture"
        )
    if sound.mono(name).duration_s > MAX_DURATION_S:
        raise InputError(
            f"{name} lasts {sound.duration_s:.0f} s, and the limit is {MAX_DURATION_S}; "
            "cut it into sentences"
        )
    if sound.duration_s < least_s:
        raise InputError(
            f"{name} lasts {sound.duration_s:.2f} s, too short for the grammar, whose quickest "
            f"sentence takes {least_s:.2f} s; give a whole sentence, or another grammar"
        )


def neighbours(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`values` a frame earlier and a frame later. The end frames stand in for those beyond."""
    padded = np.concatenate([values[:, :1], values, values[:, -1:]], axis=1)
    return padded[:, :-2], padded[:, 2:]
