"""The maskers that the detector trains against, made afresh for each round."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory.model_grid import MODEL_RATE_HZ
from glimpsekit.detection.voices import Voices
from glimpsekit.scenes import babble, fit_masker, modulated_noise, speech_shaped_noise

DURATION_S = 8.0
_LENGTH = round(DURATION_S * MODEL_RATE_HZ)
_TIMES_S = np.arange(_LENGTH, dtype=np.float32) / MODEL_RATE_HZ


@dataclass(frozen=True)
class Maskers:
    """Where maskers come from: other people's speech, and recordings of noise, if any."""

    voices: Voices
    recordings: Sequence[Sound]

    def make(self, kind: str, rng: np.random.Generator) -> np.ndarray:
        """`DURATION_S` of one kind of masker, at about unit RMS."""
        samples = self._plain(kind, rng)
        if kind in ("crowd", "recorded", "machine"):
            # Real places hold several kinds of sound at once, and grow louder and quieter.
            if rng.random() < 0.35:
                other = self._plain(str(rng.choice(["crowd", "recorded", "machine"])), rng)
                samples += other * 10 ** (-rng.uniform(0, 15) / 20)
            if rng.random() < 0.3:
                knots_s = np.linspace(0, DURATION_S, rng.integers(4, 20))
                drift_db = rng.normal(0, rng.uniform(0.5, 2.5), len(knots_s))
                samples *= np.interp(_TIMES_S, knots_s, 10 ** (drift_db / 20))
        return samples

    def _plain(self, kind: str, rng: np.random.Generator) -> np.ndarray:
        if kind == "recorded" and self.recordings:
            recording = self.recordings[int(rng.integers(len(self.recordings)))]
            like = Sound(_TIMES_S, MODEL_RATE_HZ)
            samples = fit_masker(recording, like, rng=rng).samples
        elif kind in ("recorded", "machine"):
            samples = _machine(rng)
        else:
            samples = self._from_speech(kind, rng).samples
        # A recording may hold long stretches of digital silence.
        return (samples / max(samples.std(), 1e-9)).astype(np.float32)

    def _from_speech(self, kind: str, rng: np.random.Generator) -> Sound:
        if kind == "steady":
            return speech_shaped_noise(self.voices.crowd(4, rng), duration_s=DURATION_S, rng=rng)
        if kind == "modulated":
            talkers = int(rng.choice([1, 2, 3, 3, 4, 6, 12]))
            sounds = self.voices.crowd(12, rng)
            return modulated_noise(sounds, talkers=talkers, duration_s=DURATION_S, rng=rng)
        talkers = int(rng.choice([3, 4, 4, 4, 5, 6] if kind == "babble" else [8, 12, 20, 32, 48]))
        sounds = self.voices.crowd(min(6 * talkers, 64), rng)
        many = babble(sounds, talkers=talkers, duration_s=DURATION_S, rng=rng)
        if kind == "babble" or rng.random() < 0.5:
            return many
        # In a real crowd, a few voices are nearer than the rest.
        near = babble(sounds, talkers=3, duration_s=DURATION_S, rng=rng)
        return Sound(many.samples + near.gained(-rng.uniform(3, 12)).samples, MODEL_RATE_HZ)


def _machine(rng: np.random.Generator) -> np.ndarray:
    """White to brown noise, often with a beat, hum, notes or knocks: the sounds of no voice."""
    frequencies_hz = np.fft.rfftfreq(_LENGTH, 1 / MODEL_RATE_HZ)
    slope = (frequencies_hz + 30) ** -rng.choice([0, 0, 0.5, 0.5, 1])
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(_LENGTH)) * slope)
    noise /= noise.std()
    match rng.integers(6):
        case 0:
            beat = np.sin(2 * np.pi * np.exp(rng.uniform(-1.5, 3)) * _TIMES_S)
            return noise * (1 + rng.uniform(0.3, 1) * np.tanh(beat * rng.choice([1.5, 20])))
        case 1:
            return _tone(_TIMES_S, np.exp(rng.uniform(3.8, 7.5)), rng) + noise * 10 ** -rng.uniform(
                0, 3
            )
        case 2:
            return _events(noise, rng, pitched=True)
        case 3:
            return _events(noise, rng, pitched=False)
    return noise


def _tone(times_s: np.ndarray, pitch_hz: float, rng: np.random.Generator) -> np.ndarray:
    harmonics = np.arange(1, min(int(rng.integers(1, 12)), 7500 // pitch_hz) + 1, dtype=np.float32)
    weights = (rng.random(len(harmonics)) / harmonics).astype(np.float32)
    tone = weights @ np.sin(np.outer(harmonics * np.float32(2 * np.pi * pitch_hz), times_s))
    return tone / np.linalg.norm(weights)


def _events(noise: np.ndarray, rng: np.random.Generator, *, pitched: bool) -> np.ndarray:
    """Decaying notes or bursts over a weaker bed of the noise."""
    out = noise * 10 ** -rng.uniform(0.3, 2)
    for start in rng.integers(_LENGTH - 100, size=rng.integers(10, 60)):
        decay_s = rng.uniform(0.05, 0.4) if pitched else rng.uniform(0.003, 0.06)
        times_s = _TIMES_S[: min(_LENGTH - start, int(5 * decay_s * MODEL_RATE_HZ))]
        pitch_hz = 110 * 2 ** (rng.integers(48) / 12)
        event = _tone(times_s, pitch_hz, rng) if pitched else rng.standard_normal(len(times_s))
        out[start : start + len(times_s)] += (
            event * np.exp(-times_s / decay_s) * rng.uniform(0.3, 2)
        )
    return out
