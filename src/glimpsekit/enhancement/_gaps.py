"""Deepening the speech's gaps where a steady noise fills them, with no delay.

Weights cannot cancel a diffuse noise. Here a band's noise is the least power that it has had in
2 s, and as much of the band is subtracted as leaves the power of the speech. Each band is a
state-variable filter, whose phase is zero at its centre; with nothing to subtract, the output is
the input.
"""

import math

import numpy as np

from glimpsekit.auditory import erb_rate, erb_rate_to_hz
from glimpsekit.jit import kernel, ordered_kernel

_BANDS, _LOW_HZ, _HIGH_HZ = 16, 80.0, 8000.0
_TICK_S = 0.002  # gains are revised this often, and the lengths below count ticks
_FAST, _SLOW, _LONG = 3, 16, 1000
_WINDOWS, _WINDOW = 8, 125
_WARM_UP, _FADE_IN = 30, 500
_MEAN_OVER_LEAST = 2.0  # a steady noise's mean power over its least
_LEAST_GAIN = 0.3
_OVERLAP = math.pi / 2  # the sum of all the bands' gains at any frequency
_NOISY_DB, _CLEAN_DB = 20.0, 30.0  # mean power over the least, between which the cuts fade out
_TINY = 1e-60  # states are cleared below this, before they turn subnormal and slow

_TUNING, _DAMPING, _FEEDBACK = range(3)
# The states of a band's filter, and of a second one that sharpens it for measuring.
_BAND, _LOW, _SHARP_BAND, _SHARP_LOW = range(3, 7)
_ENERGY, _CUT, _CUT_STEP, _FAST_POWER, _SLOW_POWER, _LONG_POWER, _LEAST = range(7, 14)


def design(rate_hz: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The arguments of `deepen` at a stream's start. The top band reaches to half the rate."""
    top_hz = min(_HIGH_HZ, rate_hz / 2)
    edges_hz = erb_rate_to_hz(np.linspace(erb_rate(_LOW_HZ), erb_rate(top_hz), _BANDS + 1))
    edges_hz[-1] = 0.49 * rate_hz
    warped = np.tan(np.pi * edges_hz / rate_hz)
    bank = np.zeros((_LEAST + _WINDOWS, _BANDS))
    bank[_TUNING] = np.sqrt(warped[1:] * warped[:-1])
    bank[_DAMPING] = np.diff(warped) / bank[_TUNING]
    bank[_FEEDBACK] = 1 / (1 + bank[_TUNING] * (bank[_TUNING] + bank[_DAMPING]))
    bank[_LEAST:] = np.inf
    return bank.ravel(), np.zeros(1, np.int64), round(_TICK_S * rate_hz)


@kernel
def deepen(samples: np.ndarray, bank: np.ndarray, clock: np.ndarray, tick: int) -> None:
    """Process `samples` in place. `bank` holds a row of `_BANDS` values for each name above."""
    done = 0
    while done < len(samples):
        count = min(tick - clock[0] % tick, len(samples) - done)
        _subtract(samples[done : done + count], bank)
        done += count
        clock[0] += count
        if clock[0] % tick == 0:
            _revise(bank.reshape(-1, _BANDS), clock[0] // tick, tick)


@kernel
def _subtract(samples: np.ndarray, bank: np.ndarray) -> None:
    # The bank is flat here, so that the compiler sees that its rows do not overlap.
    for n in range(len(samples)):
        x, unwanted = np.float64(samples[n]), 0.0
        for b in range(_BANDS):
            band = _filter(x, bank, b, _BAND, _LOW)
            bank[_ENERGY * _BANDS + b] += _filter(band, bank, b, _SHARP_BAND, _SHARP_LOW) ** 2
            bank[_CUT * _BANDS + b] += bank[_CUT_STEP * _BANDS + b]
            unwanted += bank[_CUT * _BANDS + b] * band
        samples[n] = x - unwanted


@kernel
def _filter(x: float, bank: np.ndarray, b: int, band_row: int, low_row: int) -> float:
    """One sample through band `b`, whose gain is 1 at its centre."""
    tuning, damping = bank[_TUNING * _BANDS + b], bank[_DAMPING * _BANDS + b]
    first, second = band_row * _BANDS + b, low_row * _BANDS + b
    high = (x - (tuning + damping) * bank[first] - bank[second]) * bank[_FEEDBACK * _BANDS + b]
    band = tuning * high + bank[first]
    bank[first] = band + tuning * high
    bank[second] += 2 * tuning * band
    return damping * band


@ordered_kernel
def _revise(bank: np.ndarray, ticks: int, tick: int) -> None:
    """Follow each band's power and noise, and aim its cut at a new value a tick from now."""
    window, depth = _LEAST + ticks // _WINDOW % _WINDOWS, 1.0
    for b in range(_BANDS):
        for row in range(_BAND, _ENERGY):
            bank[row, b] *= abs(bank[row, b]) > _TINY
        energy, bank[_ENERGY, b] = bank[_ENERGY, b] + _TINY, 0
        for row, length in ((_FAST_POWER, _FAST), (_SLOW_POWER, _SLOW), (_LONG_POWER, _LONG)):
            bank[row, b] += (energy - bank[row, b]) / min(length, ticks)
        restart = ticks % _WINDOW == 0 or ticks <= _WARM_UP
        noise = bank[window, b] = min(np.inf if restart else bank[window, b], bank[_SLOW_POWER, b])
        for row in range(_LEAST, _LEAST + _WINDOWS):
            noise = min(noise, bank[row, b])
        depth *= bank[_LONG_POWER, b] / noise
        speech_share = 1 - _MEAN_OVER_LEAST * noise / bank[_FAST_POWER, b]
        bank[_CUT_STEP, b] = (1 - math.sqrt(max(speech_share, _LEAST_GAIN**2))) / _OVERLAP
    noisiness = (_CLEAN_DB - 10 * math.log10(depth) / _BANDS) / (_CLEAN_DB - _NOISY_DB)
    strength = min(1.0, max(0.0, noisiness)) * min(1.0, ticks / _FADE_IN)
    for b in range(_BANDS):
        bank[_CUT_STEP, b] = (strength * bank[_CUT_STEP, b] + _TINY - bank[_CUT, b]) / tick
