"""Tang and Cooke's glimpse-based indices of intelligibility: extended GP, HEGP and DWGP.

All use 34 channels from 100 to 7500 Hz, in dB above the threshold of hearing. Channels that a low
rate cannot hold count as unglimpsed.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from glimpsekit.audio import Sound, check_sound, per_audio_channel, rms_db
from glimpsekit.auditory import FLOOR_DB, FrontEnd, Ratemap, ratemap
from glimpsekit.errors import UndefinedError
from glimpsekit.measures import speech_index
from glimpsekit.measures.glimpsing import glimpsed
from glimpsekit.measures.pchip import pchip
from glimpsekit.measures.speech_index import calibration_db
from glimpsekit.parallel import Progress
from glimpsekit.scenes.scene import Scene, check_scene

_CENTRES_HZ = FrontEnd(34, 100.0, 7500.0).centres_hz(16_000)
# The threshold of hearing: hertz, and dB SPL.
_HEARING_HZ, _HEARING_DB_SPL = np.array(
    [
        *((20, 74.3), (25, 65), (31.5, 56.3), (40, 48.4), (50, 41.7), (63, 35.5), (80, 29.8)),
        *((100, 25.1), (125, 20.7), (160, 16.8), (200, 13.8), (250, 11.2), (315, 8.9), (400, 7.2)),
        *((500, 6.0), (630, 5.0), (800, 4.4), (1000, 4.2), (1250, 3.7), (1600, 2.6), (2000, 1.0)),
        *((2500, -1.2), (3150, -3.6), (4000, -3.9), (5000, -1.1), (6300, 6.6), (8000, 15.3)),
        *((10000, 16.4), (12500, 11.6)),
    ]
).T
_THRESHOLDS_DB = pchip(_HEARING_HZ, _HEARING_DB_SPL, _CENTRES_HZ)
_WEIGHTS = pchip(speech_index.CENTRES_HZ, speech_index.IMPORTANCE, _CENTRES_HZ).clip(0)
_WEIGHTS /= _WEIGHTS.sum()
_MIXTURE_DB_SPL, _SPEECH_DB_SPL = 74.0, 63.0
_BLOCK_CELLS = 2**18


def extended_gp(
    scene: Scene, *, unmodified: Sound | None = None, speech_db_spl: float | None = None
) -> Any:
    """Glimpse proportion of the audible cells, compressed to follow intelligibility; 0 to 1.

    The mixture is at 74 dB SPL, unless `speech_db_spl` sets the speech's level. `unmodified` is the
    speech before a modification that changed its length. Each audio channel gets its own value.
    """
    return _each_ear("extended_gp", scene, unmodified, speech_db_spl)


def hegp(scene: Scene, *, speech_db_spl: float | None = None) -> Any:
    """High-energy glimpse proportion: glimpses where the mixture is above its channel's mean.

    Channels are weighted by the SII's importance, as in Tang's code. The speech is at 63 dB SPL
    unless `speech_db_spl` is given.
    """
    return _each_ear("hegp", scene, None, speech_db_spl)


def dwgp(
    scene: Scene, *, unmodified: Sound | None = None, speech_db_spl: float | None = None
) -> Any:
    """Distortion-weighted glimpse proportion: channels count as far as their envelopes survive.

    Envelopes are compared with those of `unmodified`, if it is given and is of the same length.
    """
    return _each_ear("dwgp", scene, unmodified, speech_db_spl)


def index_ratemap(sound: Sound, progress: Progress | None = None) -> Ratemap:
    """The ratemap in those of the 34 channels that the sound's rate holds."""
    held = _CENTRES_HZ[sound.rate_hz / 2 >= _CENTRES_HZ]
    if not len(held):
        raise UndefinedError(f"a rate of {sound.rate_hz} Hz holds none of the index's channels")
    return ratemap(sound, channels=len(held), low_hz=held[0], high_hz=held[-1], progress=progress)


class Indices:
    """The three indices of one mono mixture, from the ratemaps of its parts.

    `mixture` makes the mixed sound when it is needed, and `gain_db` is the masker's gain in it.
    """

    def __init__(
        self,
        speech: Ratemap,
        masker: Ratemap,
        mixture: Callable[[], Sound],
        *,
        speech_db: float,
        gain_db: float = 0.0,
        speech_db_spl: float | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._speech, self._mixture, self._progress = speech, mixture, progress
        self._speech_db, self._given_db_spl = speech_db, speech_db_spl
        self._glimpsed = glimpsed(speech, masker, gain_db=gain_db)
        self._held = slice(len(speech.centres_hz))

    def extended_gp(self, stretch: float = 1.0) -> float:
        by_mixture = self._given_db_spl is None
        level_db = rms_db(self._mixture()) if by_mixture else self._speech_db
        audible = self._speech.db > self._floor_db(25, level_db, _MIXTURE_DB_SPL)
        cells = len(_CENTRES_HZ) * self._speech.frames
        return _compressed(min(1, stretch * np.count_nonzero(self._glimpsed & audible) / cells))

    def hegp(self) -> float:
        floor_db = self._floor_db(20, self._speech_db, _SPEECH_DB_SPL)
        mean_db = self._mixture_db.mean(axis=1, keepdims=True, dtype=float)
        # The ratemap's floor belongs at the listening level. Left where the file's own gain puts
        # it, digital silence would make that gain matter.
        silent = np.count_nonzero(self._mixture_db <= FLOOR_DB, axis=1, keepdims=True)
        shift_db = calibration_db(self._speech_db, self._given_db_spl, _SPEECH_DB_SPL)
        mean_db = (mean_db - shift_db * silent / self._speech.frames).astype(np.float32)
        counted = self._glimpsed & (self._mixture_db >= np.maximum(floor_db, mean_db))
        return _compressed(_WEIGHTS[self._held] @ counted.mean(axis=1))

    def dwgp(self, stretch: float = 1.0, reference: Ratemap | None = None) -> float:
        audible = self._speech.db >= self._floor_db(25, self._speech_db, _SPEECH_DB_SPL)
        clean, step = (reference or self._speech).db, max(1, _BLOCK_CELLS // self._speech.frames)
        groups = (slice(first, first + step) for first in range(0, len(clean), step))
        kept = np.hstack([_envelope_correlations(clean[g], self._mixture_db[g]) for g in groups])
        shares = (self._glimpsed & audible).mean(axis=1)
        return _compressed(stretch * (kept * _WEIGHTS[self._held]) @ shares)

    @cached_property
    def _mixture_db(self) -> np.ndarray:
        return index_ratemap(self._mixture(), self._progress).db

    def _floor_db(self, above_db: float, level_db: float, published_db_spl: float) -> np.ndarray:
        """The level re full scale that is `above_db` over each channel's hearing threshold."""
        shift_db = calibration_db(level_db, self._given_db_spl, published_db_spl)
        return (_THRESHOLDS_DB[self._held, None] + above_db - shift_db).astype(np.float32)


def _each_ear(name: str, scene: Scene, unmodified: Sound | None, level: float | None) -> Any:
    check_scene(scene)

    def index(speech: Sound, masker: Sound, mixture: Sound) -> float:
        ratemaps = index_ratemap(speech), index_ratemap(masker)
        indices = Indices(*ratemaps, lambda: mixture, speech_db=rms_db(speech), speech_db_spl=level)
        if unmodified is None:
            return getattr(indices, name)()
        check_sound("the unmodified speech", unmodified)
        plain = unmodified.mono("the unmodified speech").resampled(speech.rate_hz)
        if name == "dwgp" and plain.length == speech.length:
            return indices.dwgp(reference=index_ratemap(plain))
        return getattr(indices, name)(speech.length / plain.length)

    return per_audio_channel(index, scene.target, scene.masker, scene.mixture)


def _envelope_correlations(first_db: np.ndarray, second_db: np.ndarray) -> np.ndarray:
    """Absolute correlation over time of each channel's linear values; 0 for a constant channel."""
    centred = []
    for db in (first_db, second_db):
        linear = db - db.max(axis=1, keepdims=True)
        np.exp(np.multiply(linear, math.log(10) / 20, out=linear), out=linear)
        linear -= linear.mean(axis=1, keepdims=True)
        centred.append(linear)
    x, y = centred
    xy, xx, yy = (np.einsum("ij,ij->i", *pair, dtype=float) for pair in ((x, y), (x, x), (y, y)))
    return np.abs(xy) / np.sqrt(np.where(xx * yy > 0, xx * yy, np.inf))


def _compressed(share: float) -> float:
    return math.log1p(share / 0.01) / math.log(101)
