"""The front end of STOI and ESTOI: third-octave envelopes at 10 kHz, without the silent frames.

It is linear up to the spectra. A speech and a masker are therefore transformed once, and the
envelopes of their mixture at any SNR follow from three arrays.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.audio.spectrum import padded
from glimpsekit.errors import UndefinedError
from glimpsekit.measures import _stoi

RATE_HZ = 10_000
_FRAME, _HOP, _FFT = 256, 128, 512
_RANGE_DB = 40.0
_BANDS = 15
_WINDOW = np.hanning(_FRAME + 2)[1:-1].astype(np.float32)
_EDGES_HZ = 150 * 2 ** ((np.arange(_BANDS + 1) - 0.5) / 3)
_EDGES = 2 * np.rint(_EDGES_HZ * _FFT / RATE_HZ).astype(np.intp)  # in interleaved re and im
_BLOCK_FRAMES = 512
_BLOCK_SAMPLES = 2**16


def at_10_khz(sound: Sound) -> np.ndarray:
    """A mono sound through the resampler of the authors' code, whose gentle slope STOI can see."""
    if sound.rate_hz == RATE_HZ:
        return sound.samples.astype(np.float32, copy=False)
    taps, down, lead = _resampler(sound.rate_hz)
    up, width = taps.shape
    out = np.empty(-(-sound.length * up // down), np.float32)
    step = up * max(4, _BLOCK_SAMPLES // up)
    for first in range(0, len(out), step):
        part = out[first : first + step]
        needed = len(part) * down // up + 4 * down + width
        stretch = padded(sound.samples, first * down // up - lead, needed)
        _stoi.resample(stretch.astype(np.float32, copy=False), taps, down, part)
    return out


@functools.lru_cache(maxsize=8)
def _resampler(rate_hz: int) -> tuple[np.ndarray, int, int]:
    """Kaiser's design for 60 dB and a tenth of the cut-off: (phases, taps), the step, the lead."""
    common = math.gcd(RATE_HZ, rate_hz)
    up, down = RATE_HZ // common, rate_hz // common
    cutoff = 1 / (2 * max(up, down))
    half = math.ceil((60 - 8) / (28.714 * cutoff / 10))
    response = np.kaiser(2 * half + 1, 0.1102 * (60 - 8.7))
    response *= np.sinc(2 * cutoff * np.arange(-half, half + 1))
    lead = half // up
    width = -(-(2 * lead + 2) // 16) * 16
    places = half + np.arange(up)[:, None] - (np.arange(width) - lead) * up
    inside = (places >= 0) & (places <= 2 * half)
    taps = np.where(inside, response.take(places, mode="clip"), 0) * (up / response.sum())
    return taps.astype(np.float32), down, lead


class Reference:
    """Clean speech at 10 kHz, and the frames of it that are within 40 dB of the loudest."""

    def __init__(self, samples: np.ndarray) -> None:
        count = max(0, -(-(len(samples) - _FRAME) // _HOP))
        hops = samples[: (count + 1) * _HOP if count else 0].reshape(-1, _HOP)
        rise, fall = _WINDOW.reshape(2, _HOP).astype(float) ** 2
        energy = np.empty(count)
        for first in range(0, count, _BLOCK_FRAMES):
            squares = np.square(hops[first : first + _BLOCK_FRAMES + 1], dtype=float)
            energy[first : first + _BLOCK_FRAMES] = squares[:-1] @ rise + squares[1:] @ fall
        if not samples.any():
            raise UndefinedError("the clean speech is silent; STOI needs speech to compare with")
        loud = energy > energy.max(initial=0) * 10 ** (-_RANGE_DB / 10)
        self._samples, self._starts = samples, np.flatnonzero(loud) * _HOP
        self._frames = len(self._starts) - 1
        if self._frames < _stoi.SEGMENT:
            raise UndefinedError(
                f"there is only {len(self._starts) * _HOP / RATE_HZ:.2f} s of speech; "
                "STOI needs 0.4 s: join several tokens"
            )
        # A sentence's spectra are worth keeping for the next masker; an hour's are too large.
        self._held = list(self._spectra(samples)) if self._frames <= 4 * _BLOCK_FRAMES else None
        self.power = self._power(self._own_spectra())
        self.envelopes = np.sqrt(self.power)

    def envelopes_of(self, samples: np.ndarray) -> np.ndarray:
        """(bands, frames) envelopes of another signal, over the speech's frames."""
        return np.sqrt(self._power(self._spectra(samples)))

    def masker_terms(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The masker's power and its product with the speech, for `mixture_envelopes`."""
        power, product = np.empty((2, _BANDS, self._frames))
        pairs = zip(self._own_spectra(), self._spectra(samples), strict=True)
        for index, (own, other) in enumerate(pairs):
            _stoi.band_products(other, other, _EDGES, index * _BLOCK_FRAMES, power)
            _stoi.band_products(own, other, _EDGES, index * _BLOCK_FRAMES, product)
        return power, product

    def mixture_envelopes(self, terms: tuple[np.ndarray, np.ndarray], gain: float) -> np.ndarray:
        """Envelopes of the speech plus `gain` times the masker."""
        power = self.power + gain * (2 * terms[1] + gain * terms[0])
        return np.sqrt(np.maximum(power, 0, out=power), out=power)

    def _own_spectra(self) -> Iterator[np.ndarray]:
        return iter(self._held or self._spectra(self._samples))

    def _spectra(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        for first in range(0, self._frames, _BLOCK_FRAMES):
            frames = np.zeros((min(_BLOCK_FRAMES, self._frames - first), _FFT), np.float32)
            _stoi.kept_frames(samples, self._starts, _WINDOW, first, frames)
            yield np.fft.rfft(frames, norm="ortho").view(np.float32)

    def _power(self, spectra: Iterator[np.ndarray]) -> np.ndarray:
        power = np.empty((_BANDS, self._frames))
        for index, block in enumerate(spectra):
            _stoi.band_products(block, block, _EDGES, index * _BLOCK_FRAMES, power)
        return power
