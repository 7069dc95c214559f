"""The delay that processing has put between a recording and its clean reference.

It is the peak of the whitened cross-correlation of the waveforms (the phase transform of Knapp and
Carter, 1976). A peak counts only if chance cannot explain it, so noise never invents a delay.
"""

import numpy as np

from glimpsekit.audio import Sound, check_sound
from glimpsekit.audio.spectrum import fast_length, padded
from glimpsekit.measures.envelopes import RATE_HZ, at_10_khz

MAX_DELAY_S = 0.5
_LEAST_DELAY = 10  # samples: under 1 ms is any filter's own lag, and no measure here minds it
_STRETCH = 8 * RATE_HZ
_SIGNIFICANT = 10.0  # in standard deviations of the other lags


def estimate_delay_s(clean: Sound, degraded: Sound) -> float:
    """Seconds by which mono `degraded` lags `clean`, to 0.1 ms and up to 0.5 s either way.

    It is 0 for less than 1 ms, and where the waveforms show no clear delay, as after a vocoder.
    """
    check_sound("the clean speech", clean)
    check_sound("the degraded speech", degraded)
    return delay_at_10_khz(at_10_khz(clean.mono()), at_10_khz(degraded.mono())) / RATE_HZ


def delay_at_10_khz(clean: np.ndarray, degraded: np.ndarray) -> int:
    """`estimate_delay_s` in samples, for signals that are at 10 kHz."""
    reach = min(round(MAX_DELAY_S * RATE_HZ), max(len(clean), len(degraded)) // 2)
    start = _loudest_stretch(clean)
    length = min(_STRETCH, max(len(clean), len(degraded)) - start)
    size = fast_length(length + reach)
    pair = np.stack(
        [padded(samples[start : start + length], 0, size) for samples in (clean, degraded)]
    )
    # Ends that are cut off together would line up at no delay, whatever lies between them.
    fade = np.linspace(0, 1, min(200, length // 2), dtype=np.float32)
    pair[:, : len(fade)] *= fade
    pair[:, length - len(fade) : length] *= fade[::-1]
    first, second = np.fft.rfft(pair, norm="ortho")
    cross = second * first.conj()
    sizes = np.abs(cross)
    if not (floor := 1e-4 * float(sizes.mean())) > 1e-35:
        return 0
    match = np.abs(np.roll(np.fft.irfft(cross / (sizes + floor), size), reach)[: 2 * reach + 1])
    best = int(match.argmax())
    # Unrelated speech matches best by chance where the pauses coincide, so only the lags nearby
    # show what chance can do.
    nearby = match[max(0, best - 300) : best + 301]
    chance = np.partition(nearby, len(nearby) // 2)[len(nearby) // 2] / 0.6745
    clear = match[best] > max(_SIGNIFICANT * chance, 2 * match[reach])
    return best - reach if clear and abs(best - reach) >= _LEAST_DELAY else 0


def _loudest_stretch(samples: np.ndarray) -> int:
    whole = samples[: len(samples) // _STRETCH * _STRETCH].reshape(-1, _STRETCH)
    return int(np.einsum("ij,ij->i", whole, whole).argmax()) * _STRETCH if len(whole) else 0


def overlap(clean: np.ndarray, degraded: np.ndarray, delay: int) -> tuple[np.ndarray, np.ndarray]:
    """The samples that the two share once `delay` is taken out of `degraded`."""
    clean, degraded = clean[..., max(-delay, 0) :], degraded[..., max(delay, 0) :]
    length = min(clean.shape[-1], degraded.shape[-1])
    return clean[..., :length], degraded[..., :length]
