"""Hearing protection: how loud a sound is, and the levels that a test may use.

Everything is set against one reference level, that of the level-setting sound. The masker is
always at it and the speech moves. Prepared files share one gain. The loudest 0.4 s of a trial never
passes the reference by more than the margin, and no sample clips.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.audio.encoding import peak
from glimpsekit.errors import InputError
from glimpsekit.listening.settings import Settings

_LOUDNESS_BLOCKS = 40  # of 10 ms
_USUAL_REFERENCE_DB = -26.0
_PEAK_CEILING_DB = -1.0  # the browser's resampler may overshoot a little
_MASKER_SWING_DB = 1.0
_MASKER_PEAK = 4.0  # times its RMS


@dataclass(frozen=True)
class Levels:
    """In dB re full scale, at the louder ear. `loudest_db` is the RMS of the loudest 0.4 s."""

    rms_db: float
    loudest_db: float
    peak_db: float


def levels_of(sound: Sound) -> Levels:
    """The levels that hearing protection goes by. The sound must not be silent."""
    squares = np.square(np.atleast_2d(sound.samples), dtype=np.float64)
    block = max(1, sound.rate_hz // 100)
    sums = np.add.reduceat(squares, np.arange(0, sound.length, block), axis=1)
    sums = np.concatenate([np.zeros((len(sums), 1)), sums.cumsum(axis=1)], axis=1)
    width = min(_LOUDNESS_BLOCKS, sums.shape[1] - 1)
    power = sums[:, -1].max() / sound.length
    loudest = (sums[:, width:] - sums[:, :-width]).max() / min(width * block, sound.length)
    return Levels(
        10 * math.log10(power),
        10 * math.log10(max(loudest, power)),
        20 * math.log10(peak(sound.samples)),
    )


@dataclass(frozen=True)
class LevelPlan:
    """A test's levels. The reference, and the level of speech in quiet, are re full scale."""

    reference_db: float
    margin_db: float
    quiet_db: float
    prepared_gain_db: float = 0.0
    max_snr_db: float = math.nan

    def excess_db(self, own: Levels) -> float:
        """How far a trial must be lowered as a whole: the backstop, which the plan keeps rare."""
        ceiling_db = self.reference_db + self.margin_db
        return max(0.0, own.loudest_db - ceiling_db, own.peak_db - _PEAK_CEILING_DB)


def plan_levels(
    settings: Settings, speech: Sequence[Levels], prepared: Sequence[Levels]
) -> LevelPlan:
    """Plan for clean `speech`, each recording of which is set to a level, and `prepared` files."""
    margin_db = settings.level.margin_db
    crest_db = max((own.peak_db - own.rms_db for own in speech), default=0)
    if not prepared:
        swell_db = max(own.loudest_db - own.rms_db for own in speech)
        max_snr_db = _highest_snr_db(settings, swell_db)
        speech_peak = 10 ** ((max(max_snr_db, 0) + crest_db) / 20)
        reference_db = _reference_db(20 * math.log10(speech_peak + _MASKER_PEAK))
        return LevelPlan(reference_db, margin_db, reference_db, max_snr_db=max_snr_db)
    # The usual file plays at the reference, unless that would put the loudest past the margin.
    usual_db = statistics.median(own.rms_db for own in prepared)
    anchor_db = max(usual_db, *(own.loudest_db - margin_db for own in prepared))
    peak_db = max(usual_db + crest_db, *(own.peak_db for own in prepared))
    reference_db = _reference_db(peak_db - anchor_db)
    gain_db = reference_db - anchor_db
    return LevelPlan(reference_db, margin_db, usual_db + gain_db, prepared_gain_db=gain_db)


def _reference_db(peak_above_db: float) -> float:
    return min(_USUAL_REFERENCE_DB, float(math.floor(_PEAK_CEILING_DB - peak_above_db)))


def _highest_snr_db(settings: Settings, swell_db: float) -> float:
    """The highest SNR that the test can reach, once it is known to keep within the margin."""
    margin_db, track = settings.level.margin_db, settings.track
    room_db = 10 * math.log10(10 ** ((margin_db - _MASKER_SWING_DB) / 10) - 1)
    allowed_db = float(math.floor(room_db - swell_db))
    if track is None:
        highest_db = max(settings.stimuli.snr_db)
    elif track.max_snr_db is None:
        highest_db = max(allowed_db, track.start_snr_db)
    else:
        highest_db = track.max_snr_db
    if highest_db > allowed_db:
        raise InputError(
            f"at {highest_db:g} dB SNR this speech would pass the level-setting sound by more than "
            f"level.margin_db, {margin_db:g} dB; keep to {allowed_db:g} dB SNR, or raise the margin"
        )
    if track and not track.min_snr_db <= track.start_snr_db <= highest_db:
        raise InputError(
            f"track.start_snr_db is {track.start_snr_db:g}; give a value within the track's "
            f"limits, {track.min_snr_db:g} to {highest_db:g}"
        )
    return highest_db
