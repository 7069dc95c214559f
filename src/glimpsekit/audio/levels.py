"""Levels in dB re full scale: RMS, and the active speech level of ITU-T P.56, method B."""

import math
from typing import Any

import numpy as np

from glimpsekit.audio.encoding import peak
from glimpsekit.audio.sound import Sound, check_sound, per_audio_channel
from glimpsekit.errors import UndefinedError, check_number

_RUN = 256
_MARGIN_DB = 15.9
# P.56's thresholds are absolute. Taken from the peak, they move with gain and not with pauses.
_THRESHOLDS = 2.0 ** np.arange(-15, 0)


def mean_square(samples: np.ndarray) -> float:
    """Mean of the squares of all samples, without a copy. Short runs are totalled in float64."""
    flat = samples.reshape(-1)
    whole = flat.size - flat.size % _RUN
    runs, rest = flat[:whole].reshape(-1, _RUN), flat[whole:].astype(float)
    total = np.vecdot(runs, runs).sum(dtype=float) + rest @ rest
    if total < 1e-30 * flat.size:  # such squares lie at the end of float32's range
        total = np.einsum("i,i->", flat, flat, dtype=float)
    return float(total) / flat.size


def rms_db(sound: Sound) -> Any:
    """RMS level: a float, or an array with one for each audio channel. Silence is -inf."""

    def level(track: Sound) -> float:
        power = mean_square(track.samples)
        return 10 * math.log10(power) if power > 0 else -math.inf

    return per_audio_channel(level, sound)


def active_level_db(sound: Sound) -> Any:
    """Level of the speech while it is active, pauses left out. Shaped as `rms_db` is."""
    return per_audio_channel(_active_level_db, sound)


def _active_level_db(track: Sound) -> float:
    from glimpsekit.audio._activity import count_active  # numba stays off `gk.load`'s path

    level = rms_db(track)
    if level == -math.inf:
        raise UndefinedError("the sound is silent, so it has no active level; give speech")
    thresholds = _THRESHOLDS * peak(track.samples)
    smoothing = math.exp(-1 / (0.03 * track.rate_hz))
    samples = track.samples.astype(np.float32, copy=False)
    active = count_active(samples, thresholds, smoothing, math.ceil(0.2 * track.rate_hz))
    levels = level + 10 * np.log10(track.length / active[active > 0])
    excess = levels - 20 * np.log10(thresholds[active > 0]) - _MARGIN_DB
    crossed = np.flatnonzero(excess <= 0)
    if not len(crossed) or crossed[0] == 0:
        raise UndefinedError("the sound is too brief to have an active level; give a longer one")
    pair = [crossed[0], crossed[0] - 1]
    return float(np.interp(0, excess[pair], levels[pair]))


def trim_silence(sound: Sound, *, below_db: float = 40.0) -> Sound:
    """Cut both ends, up to the first 10 ms that is within `below_db` of the loudest 10 ms."""
    check_sound("the sound", sound)
    check_number("below_db", below_db, low=0)
    step = max(1, round(0.01 * sound.rate_hz))
    starts = np.arange(0, sound.length, step)
    power = np.add.reduceat(np.atleast_2d(sound.samples) ** 2, starts, axis=1).max(axis=0)
    if power.max() == 0:
        raise UndefinedError("the sound is silent throughout, so trimming would leave nothing")
    loud = starts[power >= power.max() * 10 ** (-below_db / 10)]
    return Sound(sound.samples[..., loud[0] : loud[-1] + step], sound.rate_hz)
