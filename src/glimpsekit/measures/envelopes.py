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
_HELD_SAMPLES = 2**23  # 14 minutes; longer speech is resampled again in place of being kept


class Resampled:
    """A mono sound at 10 kHz, of which each slice is made when it is asked for.

    The resampler is that of the authors' code, whose gentle slope STOI can see.
    """

    def __init__(self, sound: Sound) -> None:
        self._sound = sound

    def __len__(self) -> int:
        return -(-self._sound.length * RATE_HZ // self._sound.rate_hz)

    def __getitem__(self, span: slice) -> np.ndarray:
        samples = self._sound.samples
        if self._sound.rate_hz == RATE_HZ:
            return samples[span].astype(np.float32, copy=False)
        taps, down, lead = _resampler(self._sound.rate_hz)
        up, width = taps.shape
        start, stop, _ = span.indices(len(self))
        origin = start - start % up  # where the filter's phases begin anew
        out = np.empty(stop - origin, np.float32)
        step = up * max(4, _BLOCK_SAMPLES // up)
        for first in range(0, len(out), step):
            part = out[first : first + step]
            needed = len(part) * down // up + 4 * down + width
            stretch = padded(samples, (origin + first) * down // up - lead, needed)
            _stoi.resample(stretch.astype(np.float32, copy=False), taps, down, part)
        return out[start - origin :]


Samples = np.ndarray | Resampled


def at_10_khz(sound: Sound) -> np.ndarray:
    """All of a mono sound at STOI's rate."""
    return Resampled(sound)[:]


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

    def __init__(self, samples: Samples) -> None:
        if len(samples) <= _HELD_SAMPLES:
            samples = samples[:]
        count = max(0, -(-(len(samples) - _FRAME) // _HOP))
        rise, fall = _WINDOW.reshape(2, _HOP).astype(float) ** 2
        energy = np.empty(count)
        for first in range(0, count, _BLOCK_FRAMES):
            end = min(first + _BLOCK_FRAMES, count)
            hops = samples[first * _HOP : (end + 1) * _HOP].reshape(-1, _HOP)
            squares = np.square(hops, dtype=float)
            energy[first:end] = squares[:-1] @ rise + squares[1:] @ fall
        if count and not energy.any():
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
        self.envelopes = self._envelopes(self._own_spectra())

    def envelopes_of(self, samples: Samples) -> np.ndarray:
        """(bands, frames) envelopes of another signal, over the speech's frames."""
        return self._envelopes(self._spectra(samples))

    def masker_terms(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """The masker's power and its product with the speech, for `mixture_envelopes`."""
        power, product = np.empty((2, _BANDS, self._frames))
        pairs = zip(self._own_spectra(), self._spectra(samples), strict=True)
        for index, (own, other) in enumerate(pairs):
            _stoi.band_products(other, other, _EDGES, index * _BLOCK_FRAMES, power)
            _stoi.band_products(own, other, _EDGES, index * _BLOCK_FRAMES, product)
        return power, product

    def mixture_envelopes(self, terms: tuple[np.ndarray, np.ndarray], gain: float) -> np.ndarray:
        """Envelopes of the speech plus `gain` times the masker."""
        power = terms[0] * gain**2
        for band, product, own in zip(power, terms[1], self.envelopes, strict=True):
            band += 2 * gain * product + own * own
        return np.sqrt(np.maximum(power, 0, out=power), out=power)

    def _own_spectra(self) -> Iterator[np.ndarray]:
        return iter(self._held or self._spectra(self._samples))

    def _spectra(self, samples: Samples) -> Iterator[np.ndarray]:
        for first in range(0, self._frames, _BLOCK_FRAMES):
            frames = np.zeros((min(_BLOCK_FRAMES, self._frames - first), _FFT), np.float32)
            starts = self._starts[max(first - 1, 0) : first + len(frames) + 1]
            stretch = samples[starts[0] : starts[-1] + _FRAME]
            _stoi.kept_frames(stretch, starts - starts[0], _WINDOW, min(first, 1), frames)
            yield np.fft.rfft(frames, norm="ortho").view(np.float32)

    def _envelopes(self, spectra: Iterator[np.ndarray]) -> np.ndarray:
        power = np.empty((_BANDS, self._frames))
        for index, block in enumerate(spectra):
            _stoi.band_products(block, block, _EDGES, index * _BLOCK_FRAMES, power)
        return np.sqrt(power, out=power)
