"""Bringing any sound to a model's front end, and the model's output back to the sound's cells."""

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory.cells import Ratemap
from glimpsekit.auditory.front_end import FrontEnd, erb_rate
from glimpsekit.auditory.ratemaps import ratemap

MODEL_RATE_HZ = 16_000


def model_ratemap(sound: Sound, rate_hz: int = MODEL_RATE_HZ) -> Ratemap:
    """The default ratemap of a mono sound at a model's rate, whatever the sound's own."""
    return ratemap(sound.mono().resampled(rate_hz))


def to_input_grid(
    values: np.ndarray, sound: Sound, *, fill: float | None = None, rate_hz: int = MODEL_RATE_HZ
) -> np.ndarray:
    """Lay `values`, which are on the grid of `model_ratemap`, out as `ratemap(sound)` is.

    Each cell takes the nearest value in time and frequency, so labels stay labels. `fill`, where
    given, replaces NaN.
    """
    front_end = FrontEnd()
    frames = front_end.frames(sound.length, sound.rate_hz)
    stretch = front_end.hop(sound.rate_hz) * rate_hz / (front_end.hop(rate_hz) * sound.rate_hz)
    if stretch != 1 or frames != values.shape[-1]:
        nearest = ((np.arange(frames) + 0.5) * stretch).astype(np.intp)
        values = np.take(values, nearest, axis=-1, mode="clip")
    if front_end.top_hz(sound.rate_hz) != front_end.top_hz(rate_hz):
        wanted, held = (erb_rate(front_end.centres_hz(rate)) for rate in (sound.rate_hz, rate_hz))
        values = np.take(values, np.abs(wanted[:, None] - held).argmin(axis=1), axis=-2)
    return values if fill is None else np.nan_to_num(values, nan=fill)
