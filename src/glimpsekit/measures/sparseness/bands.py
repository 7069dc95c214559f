"""Kurtosis by auditory band and time, as the discussion of Li and Lutman (2006) proposes."""

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import FLOOR_DB, CellMap, FrontEnd
from glimpsekit.auditory.front_end import decay_per_s
from glimpsekit.errors import check_number
from glimpsekit.measures.sparseness import _kernels
from glimpsekit.measures.sparseness.sliding import KurtosisStream

_CACHED_VALUES = 2**17


def band_kurtosis(
    sound: Sound,
    *,
    window_s: float | None = 0.25,
    channels: int = 64,
    low_hz: float = 50.0,
    high_hz: float | None = None,
    hop_s: float = 0.01,
) -> CellMap:
    """Equation 1 of each gammatone channel's waveform, in a window centred on each frame.

    `.values` is laid out as `ratemap(sound).db` is. The window is a whole number of frames. It is
    cut short at the sound's start and stays put on reaching its end. With `window_s=None` there is
    one frame, of the whole sound.

    A steady tone gives -1.5, Gaussian noise about 0, and a channel in digital silence NaN.
    """
    front_end = FrontEnd(channels, low_hz, high_hz, hop_s)
    rate_hz = sound.rate_hz
    centres_hz, hop = front_end.centres_hz(rate_hz), front_end.hop(rate_hz)
    frames = front_end.frames(sound.length, rate_hz)
    step_s = hop / rate_hz
    if window_s is None:
        # Longer hops keep the sliding window's state small however long the sound is.
        hop *= 1 + frames // 10_000
        span = -(-sound.length // hop)
    else:
        span = round(check_number("window_s", window_s, low=hop_s, high=60) / step_s)
    maps = np.stack(
        [_sliding(track, centres_hz, hop, span) for track in sound.split()], dtype=np.float32
    )
    if window_s is None:
        values, step_s = maps[..., -1:], sound.duration_s
    else:
        values = maps[..., np.minimum(np.arange(frames) + span // 2, frames - 1)]
    return CellMap(values if len(values) > 1 else values[0], centres_hz, step_s)


def _sliding(track: Sound, centres_hz: np.ndarray, hop: int, span: int) -> np.ndarray:
    """Kurtosis (channels, frames) of the `span` frames that end with each frame."""
    rate_hz, count = track.rate_hz, len(centres_hz)
    decay = decay_per_s(centres_hz) / rate_hz
    pole = np.exp(-decay + 2j * np.pi * centres_hz / rate_hz)
    poles, gains, state = np.stack([pole.real, pole.imag]), decay**4 / 3, np.zeros((8, count))
    stream = KurtosisStream(
        rate_hz, audio_channels=count, window_s=span * hop / rate_hz, hop_s=hop / rate_hz
    )
    step = hop * max(1, _CACHED_VALUES // (hop * count))
    parts = []
    for start in range(0, track.length, step):
        samples = track.samples[start : start + step].astype(np.float64)
        samples = np.pad(samples, (0, -len(samples) % hop))
        waveforms = np.empty((len(samples), count), np.float32)
        _kernels.band_waveforms(samples, poles, gains, state, waveforms)
        readings = stream._advance(np.ascontiguousarray(waveforms.T))
        parts.append(np.where(readings.level_db > FLOOR_DB, readings.kurtosis, np.nan))
    return np.concatenate(parts, axis=-1).reshape(count, -1)
