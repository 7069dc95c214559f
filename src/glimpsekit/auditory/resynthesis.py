"""Hearing a sound through a mask.

Each frame's mask becomes a gain at every frequency: the mean of the channels' values, weighted by
their gammatone power responses there. The gains act on a short-time Fourier transform, so a mask
of ones returns the sound itself, with no delay and no ripple. Outside the bank's range the
nearest channels decide.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glimpsekit.audio import Sound, check_sound
from glimpsekit.audio.spectrum import fast_length, padded
from glimpsekit.auditory.cells import Mask
from glimpsekit.auditory.front_end import decay_per_s, erb_hz
from glimpsekit.errors import InputError, check_type

_OVERLAP = 3  # frames under one window
_BLOCK_SAMPLES = 2**16
# A ratemap lags its sound by the gammatone's delay and by the smoother's. The first is the group
# delay at the centre, in time constants. With it, ideal masks restore development speech best at
# 4 to 6 ms for the second: see benchmarks/resynthesis_lags.py.
_FILTER_LAG = 4.0
_SMOOTHER_LAG_S = 0.004


def resynthesize(sound: Sound, mask: Mask) -> Sound:
    """What is left of `sound` when each cell is weighted by `mask`, aligned with `sound`.

    The mask may be hard or soft, and from any bank. One mask serves all audio channels, unless it
    has a layer for each.
    """
    check_sound("the sound", sound)
    check_type("the mask", mask, Mask, "Mask(values, centres_hz, hop_s)")
    hop = max(1, round(mask.hop_s * sound.rate_hz))
    frames = -(-sound.length // hop)
    if abs(mask.frames * mask.hop_s - sound.duration_s) > 2 * mask.hop_s:
        raise InputError(
            f"the mask covers {mask.frames * mask.hop_s:.2f} s and the sound "
            f"{sound.duration_s:.2f} s; give the sound that the mask was made for"
        )
    if mask.values.ndim == 3 and len(mask.values) != sound.audio_channels:
        raise InputError(
            f"the mask is for {len(mask.values)} audio channels and the sound has "
            f"{sound.audio_channels}; give a matching sound, or mask.in_either_ear()"
        )
    size = fast_length(_OVERLAP * hop)
    spread = _spread(mask.centres_hz, np.fft.rfftfreq(size, 1 / sound.rate_hz))
    lags = (_FILTER_LAG / decay_per_s(mask.centres_hz) + _SMOOTHER_LAG_S) / mask.hop_s
    layers = np.broadcast_to(mask.values, (sound.audio_channels, *mask.values.shape[-2:]))
    out = np.empty((sound.audio_channels, sound.length), sound.samples.dtype)
    step = max(1, _BLOCK_SAMPLES // hop)
    for samples, layer, heard in zip(np.atleast_2d(sound.samples), layers, out, strict=True):
        for first in range(0, frames, step):
            # One window more at each end completes the overlap of the frames between.
            windows = np.arange(first - 1, min(first + step, frames) + 1)
            places = (windows + 0.5) * (hop / sound.rate_hz / mask.hop_s) - 0.5
            gains = _sample(layer, places + lags[:, None]).T @ spread
            part = heard[first * hop : (first + step) * hop]
            part[:] = _filter(samples, (first - 2) * hop, hop, size, gains)[: len(part)]
    return Sound(out, sound.rate_hz)


def _spread(centres_hz: np.ndarray, frequencies_hz: np.ndarray) -> np.ndarray:
    """(channels, frequencies) weights that add up to 1 at each frequency."""
    inside = np.clip(frequencies_hz, centres_hz[0], centres_hz[-1])
    detuning = (inside - centres_hz[:, None]) / (1.019 * erb_hz(centres_hz[:, None]))
    power = (1 / (1 + detuning**2)) ** 4
    return (power / power.sum(axis=0)).astype(np.float32)


def _sample(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each row of `values` at its row of fractional frame `places`."""
    places = np.clip(places, 0, values.shape[1] - 1)
    before = places.astype(np.intp)
    rows = np.arange(len(values))[:, None]
    low, high = values[rows, before], values[rows, np.minimum(before + 1, values.shape[1] - 1)]
    return low + (high - low) * (places - before).astype(np.float32)


def _filter(samples: np.ndarray, start: int, hop: int, size: int, gains: np.ndarray) -> np.ndarray:
    """Apply one row of gains to each window from `start` on; return the fully overlapped part."""
    count, width = len(gains), _OVERLAP * hop
    stretch = padded(samples, start, (count - 1) * hop + width)
    window = (np.sin(np.pi * (np.arange(width) + 0.5) / width) * (2 / _OVERLAP) ** 0.5).astype(
        samples.dtype
    )
    spectra = np.fft.rfft(sliding_window_view(stretch, width)[::hop] * window, size, norm="ortho")
    spectra *= gains
    thirds = (np.fft.irfft(spectra, size, norm="ortho")[:, :width] * window).reshape(count, -1, hop)
    return (thirds[:-2, 2] + thirds[1:-1, 1] + thirds[2:, 0]).ravel()
