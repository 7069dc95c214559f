"""From a recipe to the sound that is played, at a level that protects hearing.

Everything is set against one reference level, that of the level-setting sound. The masker is
always at it and the speech moves. Prepared files share one gain. Whatever the recipe, the loudest
0.4 s of a trial never passes the reference by more than the margin, and no sample clips.
"""

import math
import statistics
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from glimpsekit.audio import Sound, rms_db
from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.listening.columns import GLIMPSE_MEASURES, MEASURES
from glimpsekit.listening.recordings import Token, levels_of
from glimpsekit.listening.settings import Settings
from glimpsekit.measures import kurtosis, measure
from glimpsekit.scenes import Scene, speech_shaped_noise
from glimpsekit.scenes.mixing import pair

_USUAL_REFERENCE_DB = -26.0
_PEAK_CEILING_DB = -1.0  # the browser's resampler may overshoot a little
_NOISE_ALLOWANCE_DB = 1.0  # for the masker's own swings, when settings are checked
_RAMP_S = 0.05
_NOISE_S = 20.0
_SPECTRUM_TOKENS = 50
_CACHED_SAMPLES = 50_000_000


@dataclass(frozen=True)
class Recipe:
    """What a trial is made from. `seed` picks the stretch of the masker."""

    tokens: tuple[str, ...]
    masker: str | None = None
    snr_db: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class Stimulus:
    """A trial's sound, and what is stored about it."""

    sound: Sound
    record: dict[str, Any]
    noise_offset_s: float | None


class Stimuli:
    """Makes every sound of a test. A masker of None stands for speech-shaped noise."""

    def __init__(
        self, settings: Settings, tokens: Mapping[str, Token], maskers: Mapping[str, Sound | None]
    ) -> None:
        self._settings, self._tokens = settings, tokens
        stimuli, margin_db = settings.stimuli, settings.level.margin_db
        # One rate, length and channel count, so that a trial's size and header say nothing of it.
        self.rate_hz = min(max(8000, *(token.rate_hz for token in tokens.values())), 96_000)
        self._stereo = any(token.audio_channels == 2 for token in tokens.values())
        if self._stereo and settings.procedure.ear != "both":
            raise InputError('some stimuli are stereo, so they need procedure.ear = "both"')
        longest_s = max(token.duration_s for token in tokens.values()) + stimuli.gap_s
        lead_s = stimuli.lead_s if maskers else 0
        self.length = math.ceil((stimuli.join * longest_s + 2 * lead_s + 0.01) * self.rate_hz)
        self._start_cache()

        prepared = [token.levels for token in tokens.values() if token.entry.prepared]
        speech = [token.levels for token in tokens.values() if not token.entry.prepared]
        swell_db = max((own.loudest_db - own.rms_db for own in speech), default=0)
        crest_db = max((own.peak_db - own.rms_db for own in speech), default=0)
        if prepared:
            usual_db = statistics.median(own.rms_db for own in prepared)
            anchor_db = max(usual_db, *(own.loudest_db - margin_db for own in prepared))
            self._quiet_db = usual_db - anchor_db
            peak_db = max(self._quiet_db + crest_db, *(own.peak_db - anchor_db for own in prepared))
            self.max_snr_db = math.nan
        else:
            anchor_db = self._quiet_db = 0.0
            self.max_snr_db = _highest_snr_db(settings, swell_db)
            # Twelve dB over its RMS holds the peaks of the masker, which add to those of the speech.
            peak_db = 20 * math.log10(10 ** ((max(self.max_snr_db, 0) + crest_db) / 20) + 4)
        self.reference_db = min(_USUAL_REFERENCE_DB, math.floor(_PEAK_CEILING_DB - peak_db))
        self._prepared_gain_db = self.reference_db - anchor_db

        chosen = list(tokens)[:: math.ceil(len(tokens) / _SPECTRUM_TOKENS)]
        parts = [part for name in chosen for part in self._read(name).split() if part.samples.any()]
        self._steady = speech_shaped_noise(parts, duration_s=_NOISE_S, rng=settings.seed)
        self._maskers = {
            name: self._steady if sound is None else sound.resampled(self.rate_hz)
            for name, sound in maskers.items()
        }

    def trial(self, recipe: Recipe, *, measured: bool = True) -> Stimulus:
        """Make a trial. Its measures cover the speech's span, without the masker's lead and tail."""
        speech = self._speech(recipe)
        record: dict[str, Any] = dict.fromkeys(MEASURES) | {"snr_db": recipe.snr_db}
        record |= self._tokens[recipe.tokens[0]].entry.measures
        sound, heard, offset_s = speech, speech, None
        if recipe.masker is not None:
            sound, scene, offset_s = self._mixed(speech, self._maskers[recipe.masker], recipe.seed)
            heard = scene.mixture
            if measured:
                found = measure(scene, names=GLIMPSE_MEASURES)
                record |= {name: found[name] for name in GLIMPSE_MEASURES}
        if measured and record["kurtosis"] is None:
            with suppress(UndefinedError):
                record["kurtosis"] = float(np.mean(kurtosis(heard)))
        own = levels_of(sound)
        ceiling_db = self.reference_db + self._settings.level.margin_db
        excess_db = max(0.0, own.loudest_db - ceiling_db, own.peak_db - _PEAK_CEILING_DB)
        level_db, calibration = own.rms_db - excess_db, self._settings.level.calibration_db_spl
        record["limited_db"], record["level_dbfs"] = round(excess_db, 2), round(level_db, 2)
        if calibration is not None:
            record["level_db_spl"] = round(calibration + level_db - self.reference_db, 2)
        routed = self._routed(sound.gained(-excess_db), self._settings.procedure.ear, self.length)
        return Stimulus(routed, record, offset_s)

    def level_sound(self) -> Sound:
        """Three seconds of speech-shaped noise at the reference level, in the test's ear."""
        return self._burst(3.0, self._settings.procedure.ear)

    def ear_sound(self, side: str) -> Sound:
        """A short noise in the "left" or the "right" ear."""
        return self._burst(0.6, side)

    def _speech(self, recipe: Recipe) -> Sound:
        sounds = [self._read(name) for name in recipe.tokens]
        if self._tokens[recipe.tokens[0]].entry.prepared:
            return sounds[0].gained(self._prepared_gain_db)
        gap = np.zeros(round(self._settings.stimuli.gap_s * self.rate_hz), np.float32)
        parts = [part for sound in sounds for part in (gap, _at_level(sound, 0).samples)]
        above_db = self._quiet_db if recipe.snr_db is None else recipe.snr_db
        # The level is that of the words, so the gaps between them do not change the SNR.
        joined = Sound(np.concatenate(parts[1:]), self.rate_hz)
        return joined.gained(self.reference_db + above_db)

    def _mixed(self, speech: Sound, noise: Sound, seed: int) -> tuple[Sound, Scene, float]:
        lead = round(self._settings.stimuli.lead_s * self.rate_hz)
        padded = Sound(np.pad(speech.samples, lead), self.rate_hz)
        for attempt in range(100):
            paired = pair(padded, noise, rng=seed + attempt)
            under = Sound(paired.masker.samples[lead:-lead], self.rate_hz)
            # A pause in the masker, once raised to the reference, would make its ends roar.
            if rms_db(under) > rms_db(paired.masker) - 6:
                break
        else:
            raise InputError("the noise is mostly silent; give one without long pauses")
        gain_db = self.reference_db - rms_db(under)
        masker = _ramped(paired.masker.gained(gain_db))
        mixture = Sound(padded.samples + masker.samples, self.rate_hz)
        return mixture, Scene(speech, under.gained(gain_db)), paired.recipe["noise_offset_s"]

    def _burst(self, duration_s: float, ear: str) -> Sound:
        sound = _at_level(_ramped(self._steady.cut(0, duration_s)), self.reference_db)
        return self._routed(sound, ear, sound.length)

    def _routed(self, sound: Sound, ear: str, length: int) -> Sound:
        """The sound in its ear, followed by silence up to `length`."""
        samples = np.zeros((2 if self._stereo or ear != "both" else 1, length), np.float32)
        rows = {"left": slice(0, 1), "right": slice(1, 2), "both": slice(None)}[ear]
        samples[rows, : sound.length] = sound.samples
        return Sound(samples, self.rate_hz)

    def _start_cache(self) -> None:
        self._read = lru_cache(_CACHED_SAMPLES // self.length + 1)(self._read_anew)

    def _read_anew(self, name: str) -> Sound:
        return self._tokens[name].read().resampled(self.rate_hz)

    def __getstate__(self) -> dict[str, Any]:
        """The cache stays behind when a study goes to another process."""
        return {name: value for name, value in vars(self).items() if name != "_read"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_cache()


def _highest_snr_db(settings: Settings, swell_db: float) -> float:
    """The highest SNR that the test can reach, once it is known to keep within the margin."""
    margin_db, track = settings.level.margin_db, settings.track
    room_db = 10 * math.log10(10 ** ((margin_db - _NOISE_ALLOWANCE_DB) / 10) - 1)
    allowed_db = float(math.floor(room_db - swell_db))
    if track is None:
        highest_db = max(settings.stimuli.snr_db)
    else:
        highest_db = max(allowed_db, track.start_snr_db)
        highest_db = highest_db if track.max_snr_db is None else track.max_snr_db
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


def _at_level(sound: Sound, level_db: float) -> Sound:
    return sound.gained(level_db - rms_db(sound))


def _ramped(sound: Sound) -> Sound:
    width = round(_RAMP_S * sound.rate_hz)
    ramp = np.sin(np.linspace(0, np.pi / 2, width, dtype=np.float32)) ** 2
    samples = sound.samples.copy()
    samples[:width] *= ramp
    samples[-width:] *= ramp[::-1]
    return Sound(samples, sound.rate_hz)
