"""Speech for training, by talker, and the ways in which one recording is made into many."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import soxr

from glimpsekit.audio import Sound, rms_db, trim_silence
from glimpsekit.auditory import erb_rate
from glimpsekit.auditory.model_grid import MODEL_RATE_HZ
from glimpsekit.errors import InputError


def prepared(sound: Sound) -> Sound:
    """A mono sound at the model's rate and unit RMS, without its silent ends."""
    sound = trim_silence(sound.mono("a training sound").resampled(MODEL_RATE_HZ))
    return Sound(sound.gained(-rms_db(sound)).samples.astype(np.float32), MODEL_RATE_HZ)


@dataclass(frozen=True)
class Voices:
    """Utterances by talker, and how often each talker is drawn."""

    talkers: list[list[Sound]]
    shares: np.ndarray

    @classmethod
    def of(cls, talkers: Sequence[Sequence[Sound]]) -> Voices:
        """Prepare each talker's sounds.

        Shares grow only with the root of a talker's first 200 s, so that large corpora do not
        crowd out the other voices, and favour sentences over single words.
        """
        if isinstance(talkers, Sound) or any(isinstance(sounds, Sound) for sounds in talkers):
            raise InputError(
                "the speech is not grouped by talker; give a list of sounds for each talker, "
                "as in [[first, second]]"
            )
        ready = [[prepared(sound) for sound in sounds] for sounds in talkers if len(sounds)]
        if not ready:
            raise InputError("there is no speech to train on; give at least one recording")
        durations = [[sound.duration_s for sound in sounds] for sounds in ready]
        shares = np.array([math.sqrt(min(sum(d), 200)) * min(fmean(d), 2.0) for d in durations])
        return cls(ready, shares / shares.sum())

    @property
    def duration_s(self) -> float:
        return round(sum(sound.duration_s for sounds in self.talkers for sound in sounds), 1)

    def talker(self, rng: np.random.Generator) -> list[Sound]:
        """The utterances of a talker drawn at random."""
        return self.talkers[rng.choice(len(self.talkers), p=self.shares)]

    def crowd(self, count: int, rng: np.random.Generator) -> list[Sound]:
        """One utterance from each of `count` draws of a talker."""
        drawn = rng.choice(len(self.talkers), count, p=self.shares)
        return [self.talkers[t][rng.integers(len(self.talkers[t]))] for t in drawn]


def speak(
    sounds: Sequence[Sound], length: int, rng: np.random.Generator, *, pauses: bool
) -> np.ndarray:
    """`length` samples of utterances in a row, at slightly different levels."""
    out = np.zeros(length, np.float32)
    start = int(rng.uniform(0, 0.45) * length) if pauses else 0
    while start < length:
        samples = sounds[int(rng.integers(len(sounds)))].samples
        spare = len(samples) - (length - start)
        if spare > 0 and (start == 0 or len(samples) > 2 * length):
            samples = samples[rng.integers(spare + 1) :]
        part = samples[: length - start]
        out[start : start + len(part)] = part * 10 ** (rng.normal(0, 1.5) / 20)
        gap_s = rng.exponential(0.6) if pauses else rng.uniform(0, 0.04)
        start += len(part) + int(gap_s * MODEL_RATE_HZ)
    return out


def played_at(samples: np.ndarray, speed: float, length: int) -> np.ndarray:
    """The first `length` samples at another speed, which moves pitch and formants alike."""
    # Plain interpolation leaves mirror images, which fill the top of a slowed sound's band.
    return soxr.resample(samples, speed, 1.0, quality="QQ")[:length]


def colour_db(rates: np.ndarray, depth_db: float, rng: np.random.Generator) -> np.ndarray:
    """A smooth random gain curve over ERB `rates`: a tilt with ripples of about `depth_db`."""
    knots = np.linspace(0, erb_rate(MODEL_RATE_HZ / 2), 10)
    gains = rng.normal(0, depth_db, len(knots)) + rng.normal(0, depth_db) * np.linspace(
        -1.5, 1.5, 10
    )
    # Microphones, hum and codecs differ most at the two ends.
    gains[[0, -1]] += rng.normal(0, 1.5 * depth_db, 2)
    return np.interp(rates, knots, gains).astype(np.float32)


def line_db(frequencies_hz: np.ndarray, rng: np.random.Generator, *, narrow: bool) -> np.ndarray:
    """Gains of a resampler or of nothing; if `narrow`, of a telephone, a low rate or a codec."""
    tops_hz = [3400, 3750, 3750, rng.uniform(4000, 7500)] if narrow else [7400, 7600, 8000, 8000]
    top_hz = rng.choice(tops_hz)
    gains = np.interp(frequencies_hz, [top_hz, top_hz + 250], [0, -rng.uniform(40, 120)])
    if top_hz < 4000 and rng.random() < 0.5:
        gains -= 10 * np.log10(1 + (300 / (frequencies_hz + 1)) ** rng.choice([4, 8, 12]))
    return gains.astype(np.float32)


def room(length: int, rng: np.random.Generator) -> np.ndarray:
    """An impulse response: the direct sound, then decaying noise from 0 to 15 dB weaker."""
    decay = rng.uniform(0.15, 0.8) * MODEL_RATE_HZ
    times = np.arange(min(length, int(decay)))
    response = rng.standard_normal(len(times)) * 10 ** (-3 * times / decay)
    response *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)
