"""From a recipe to the sound that is played, at the levels that `loudness` plans."""

import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from glimpsekit.audio import Sound, rms_db
from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.listening.columns import GLIMPSE_MEASURES, MEASURES
from glimpsekit.listening.loudness import levels_of, plan_levels
from glimpsekit.listening.recordings import Token
from glimpsekit.listening.settings import Settings
from glimpsekit.measures import kurtosis, measure
from glimpsekit.scenes import Scene, speech_shaped_noise
from glimpsekit.scenes.mixing import pair

_RAMP_S = 0.05
_NOISE_S = 20.0
_SPECTRUM_TOKENS = 50
_CACHED_SAMPLES = 50_000_000
_log = logging.getLogger(__name__)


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
        stimuli = settings.stimuli
        # One rate, length and channel count, so that a trial's size and header say nothing of it.
        self.rate_hz = min(max(8000, *(token.rate_hz for token in tokens.values())), 96_000)
        self._stereo = any(token.audio_channels == 2 for token in tokens.values())
        if self._stereo and settings.procedure.ear != "both":
            raise InputError(
                'some stimuli are stereo; set procedure.ear = "both", or pick one of their '
                "audio channels with stimuli.audio_channel"
            )
        longest_s = max(token.duration_s for token in tokens.values()) + stimuli.gap_s
        lead_s = stimuli.lead_s if maskers else 0
        self.length = math.ceil((stimuli.join * longest_s + 2 * lead_s + 0.01) * self.rate_hz)
        self._start_cache()

        self.levels = plan_levels(
            settings,
            speech=[token.levels for token in tokens.values() if not token.entry.prepared],
            prepared=[token.levels for token in tokens.values() if token.entry.prepared],
        )
        chosen = list(tokens)[:: math.ceil(len(tokens) / _SPECTRUM_TOKENS)]
        parts = [part for name in chosen for part in self._read(name).split() if part.samples.any()]
        self._steady = speech_shaped_noise(parts, duration_s=_NOISE_S, rng=settings.seed)
        self._maskers = {
            name: self._steady if sound is None else sound.resampled(self.rate_hz)
            for name, sound in maskers.items()
        }
        for name, sound in self._maskers.items():
            if sound.length < self.length:
                _log.info("The noise %s is shorter than a trial, so it is looped.", name)

    def known_facts(self, recipe: Recipe) -> dict[str, Any]:
        """A trial's masker and measures as its recipe or manifest gives them; the rest are None."""
        entry = self._tokens[recipe.tokens[0]].entry
        facts = {"masker": recipe.masker or entry.masker, "snr_db": recipe.snr_db}
        return {**dict.fromkeys(MEASURES), **facts, **entry.measures}

    def trial(self, recipe: Recipe, *, measured: bool = True) -> Stimulus:
        """Make a trial. Its measures cover the speech's span, not the masker's lead and tail."""
        speech = self._speech(recipe)
        record = self.known_facts(recipe)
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
        excess_db = self.levels.excess_db(own)
        level_db, calibration = own.rms_db - excess_db, self._settings.level.calibration_db_spl
        record["limited_db"], record["level_dbfs"] = round(excess_db, 2), round(level_db, 2)
        if calibration is not None:
            record["level_db_spl"] = round(calibration + level_db - self.levels.reference_db, 2)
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
            return sounds[0].gained(self.levels.prepared_gain_db)
        gap = np.zeros(round(self._settings.stimuli.gap_s * self.rate_hz), np.float32)
        parts = [part for sound in sounds for part in (gap, _at_level(sound, 0).samples)]
        levels, snr_db = self.levels, recipe.snr_db
        # The level is that of the words, so the gaps between them do not change the SNR.
        joined = Sound(np.concatenate(parts[1:]), self.rate_hz)
        return joined.gained(levels.quiet_db if snr_db is None else levels.reference_db + snr_db)

    def _mixed(self, speech: Sound, noise: Sound, seed: int) -> tuple[Sound, Scene, float]:
        lead = round(self._settings.stimuli.lead_s * self.rate_hz)
        # In a closed set, a masker that ended with the speech would hint at the answer.
        typed = self._settings.task.kind == "typed"
        tail = lead if typed else self.length - lead - speech.length
        padded = Sound(np.pad(speech.samples, (lead, tail)), self.rate_hz)
        for attempt in range(100):
            paired = pair(padded, noise, rng=seed + attempt)
            under = Sound(paired.masker.samples[lead:-tail], self.rate_hz)
            # A pause in the masker, once raised to the reference, would make its ends roar.
            if rms_db(under) > rms_db(paired.masker) - 6:
                break
        else:
            raise InputError("the noise is mostly silent; give one without long pauses")
        gain_db = self.levels.reference_db - rms_db(under)
        masker = _ramped(paired.masker.gained(gain_db))
        mixture = Sound(padded.samples + masker.samples, self.rate_hz)
        return mixture, Scene(speech, under.gained(gain_db)), paired.recipe["noise_offset_s"]

    def _burst(self, duration_s: float, ear: str) -> Sound:
        sound = _at_level(_ramped(self._steady.cut(0, duration_s)), self.levels.reference_db)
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


def _at_level(sound: Sound, level_db: float) -> Sound:
    return sound.gained(level_db - rms_db(sound))


def _ramped(sound: Sound) -> Sound:
    width = round(_RAMP_S * sound.rate_hz)
    ramp = np.sin(np.linspace(0, np.pi / 2, width, dtype=np.float32)) ** 2
    samples = sound.samples.copy()
    samples[:width] *= ramp
    samples[-width:] *= ramp[::-1]
    return Sound(samples, sound.rate_hz)
