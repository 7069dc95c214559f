"""The speech intelligibility index of ANSI S3.5-1997, by its one-third-octave procedure."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.audio import Sound, per_audio_channel, rms_db
from glimpsekit.audio.spectrum import energy_spectrum
from glimpsekit.errors import InputError, UndefinedError, check_number
from glimpsekit.scenes.scene import Scene, check_scene

NORMAL_SPEECH_DB_SPL = 62.35
# Centre in Hz, importance, spectrum level of normal speech, and internal noise.
CENTRES_HZ, IMPORTANCE, _NORMAL_SPEECH_DB, _INTERNAL_NOISE_DB = np.array(
    [
        (160, 0.0083, 32.41, 0.6),
        (200, 0.0095, 34.48, -1.7),
        (250, 0.0150, 34.75, -3.9),
        (315, 0.0289, 33.98, -6.1),
        (400, 0.0440, 34.59, -8.2),
        (500, 0.0578, 34.27, -9.7),
        (630, 0.0653, 32.06, -10.8),
        (800, 0.0711, 28.30, -11.9),
        (1000, 0.0818, 25.01, -12.5),
        (1250, 0.0844, 23.00, -13.5),
        (1600, 0.0882, 20.15, -15.4),
        (2000, 0.0898, 17.32, -17.7),
        (2500, 0.0868, 13.18, -21.2),
        (3150, 0.0844, 11.55, -24.2),
        (4000, 0.0771, 9.33, -25.9),
        (5000, 0.0527, 5.31, -23.6),
        (6300, 0.0364, 2.59, -15.8),
        (8000, 0.0185, 1.13, -7.1),
    ]
).T
_WIDTHS_DB = 15.65 + np.arange(18)
_EDGES_HZ = 10 ** ((np.arange(19) + 21.5) / 10)
_OCTAVES_UP = 3.32 * np.log10(0.89 * CENTRES_HZ[:, None] / CENTRES_HZ)
_BELOW = np.tri(18, k=-1, dtype=bool)
_WINDOW_S = 0.2

Audiogram = Mapping[float, float]
"""Hearing level in dB HL at some frequencies in hertz."""


def sii(
    scene: Scene, *, speech_db_spl: float | None = None, audiogram: Audiogram | None = None
) -> Any:
    """The share of the speech's information that is audible, from 0 to 1.

    The speech's RMS is taken to be `speech_db_spl`, by default 62.35, and the masker is scaled with
    it. Returns a float, or an array with one for each audio channel, each set to that level.
    """
    check_scene(scene)

    def index(speech: Sound, masker: Sound) -> float:
        shift_db = calibration_db(rms_db(speech), speech_db_spl, NORMAL_SPEECH_DB_SPL)
        levels = (spectrum_levels_db(sound) + shift_db for sound in (speech, masker))
        return sii_from_spectra(*levels, hearing_db=hearing_levels_db(audiogram))

    return per_audio_channel(index, scene.target, scene.masker)


def sii_from_spectra(
    speech_db: ArrayLike, noise_db: ArrayLike, *, hearing_db: ArrayLike = 0.0
) -> float:
    """SII from spectrum levels (dB SPL per Hz) and hearing levels (dB HL) in the 18 bands."""
    speech, noise = _bands("speech_db", speech_db), _bands("noise_db", noise_db)
    hearing = _bands("hearing_db", hearing_db)
    masking = np.maximum(noise, speech - 24)
    slopes = -80 + 0.6 * (masking + 10 * np.log10(CENTRES_HZ) - 6.353)
    spread = 10 ** (np.where(_BELOW, masking + slopes * _OCTAVES_UP, -np.inf) / 10)
    equivalent = 10 * np.log10(10 ** (noise / 10) + spread.sum(axis=1))
    equivalent[0] = masking[0]
    disturbance = np.maximum(equivalent, _INTERNAL_NOISE_DB + hearing)
    undistorted = np.clip(1 - (speech - _NORMAL_SPEECH_DB - 10) / 160, 0, 1)
    audible = np.clip((speech - disturbance + 15) / 30, 0, 1)
    return float(IMPORTANCE @ (undistorted * audible))


def calibration_db(level_db: float, given_db_spl: float | None, published_db_spl: float) -> float:
    """What to add to levels re full scale, so that a signal of `level_db` is at its dB SPL."""
    if level_db == -math.inf:
        raise UndefinedError("the speech is silent, so it cannot be set to a listening level")
    if given_db_spl is None:
        return published_db_spl - level_db
    return check_number("speech_db_spl", given_db_spl, low=0, high=140) - level_db


def spectrum_levels_db(sound: Sound) -> np.ndarray:
    """Power per hertz in each band, in dB re full scale; -inf where there is none."""
    size = 2 ** max(1, math.ceil(math.log2(_WINDOW_S * sound.rate_hz)))
    energy = energy_spectrum(sound.samples, size)
    # A bin that straddles an edge is shared between the two bands.
    edges, bins = _EDGES_HZ[:, None] * size / sound.rate_hz, np.arange(len(energy))
    shares = np.diff(np.clip(edges - bins + 0.5, 0, 1), axis=0)
    with np.errstate(divide="ignore"):
        return 10 * np.log10(2 * (shares @ energy) / sound.length) - _WIDTHS_DB


def hearing_levels_db(audiogram: Audiogram | None) -> np.ndarray:
    """An audiogram in the 18 bands: straight lines over log frequency, level beyond its ends."""
    if audiogram is None or (isinstance(audiogram, Mapping) and not audiogram):
        return np.zeros(len(CENTRES_HZ))
    if not isinstance(audiogram, Mapping):
        raise InputError("the audiogram must map hertz to dB HL, as {500: 20, 4000: 45} does")
    points = sorted(
        (
            check_number("an audiogram's frequency", hz, low=20, high=20_000),
            check_number(f"the hearing level at {hz} Hz", db, low=-30, high=140),
        )
        for hz, db in audiogram.items()
    )
    frequencies_hz, levels_db = np.array(points).T
    return np.asarray(np.interp(np.log(CENTRES_HZ), np.log(frequencies_hz), levels_db))


def _bands(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    if array.shape not in ((), CENTRES_HZ.shape) or not (array < 1000).all():
        raise InputError(f"{name} must be 18 levels in dB, for the bands from 160 to 8000 Hz")
    return np.maximum(np.broadcast_to(array, CENTRES_HZ.shape), -500)
