"""Maskers made from speech. Each comes at the mean RMS level of the speech that it drew on.

The rate is that of the first sound unless `rate_hz` is given. One competing talker is babble with
`talkers=1`.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence, Sized

import numpy as np

from glimpsekit.audio import Sound, check_sound, mean_square
from glimpsekit.audio.sound import MAX_RATE_HZ, check_size
from glimpsekit.audio.spectrum import energy_spectrum
from glimpsekit.errors import InputError, check_count, check_number, check_type
from glimpsekit.parallel import Seed, generator

_ANALYSIS_S = 0.064
_BLOCK_SAMPLES = 2**18
_RAMP_S = 0.002
_MAX_TALKERS = 10_000


def speech_shaped_noise(
    sounds: Sound | Sequence[Sound], *, duration_s: float, rate_hz: int | None = None, rng: Seed = 0
) -> Sound:
    """Steady Gaussian noise with the long-term spectrum of `sounds`, each weighted by length."""
    source = _Source(sounds, duration_s, rate_hz)
    return source.at_speech_level(_shaped_noise(source, generator(rng)))


def babble(
    sounds: Sound | Sequence[Sound],
    *,
    talkers: int,
    duration_s: float,
    rate_hz: int | None = None,
    rng: Seed = 0,
) -> Sound:
    """The sum of `talkers` streams of equal RMS, each a run of `sounds` in random order."""
    source = _Source(sounds, duration_s, rate_hz)
    return source.at_speech_level(_babble(source, talkers, generator(rng)))


def modulated_noise(
    sounds: Sound | Sequence[Sound],
    *,
    talkers: float,
    duration_s: float,
    window_s: float = 0.0072,
    rate_hz: int | None = None,
    rng: Seed = 0,
) -> Sound:
    """Speech-shaped noise times the envelope of `talkers`-talker babble.

    The envelope is the babble's absolute value under a rectangular window of `window_s`.
    `talkers=math.inf` is the unmodulated noise.
    """
    check_number("window_s", window_s, low=0, high=10)
    source, random = _Source(sounds, duration_s, rate_hz), generator(rng)
    noise = _shaped_noise(source, random)
    if talkers != math.inf:
        width = max(1, round(window_s * source.rate_hz))
        size = np.abs(_babble(source, talkers, random))
        size = np.pad(size, (width // 2 + 1, (width - 1) // 2), mode="edge")
        for start in range(0, len(noise), _BLOCK_SAMPLES):
            sums = np.cumsum(size[start : start + _BLOCK_SAMPLES + width], dtype=np.float64)
            noise[start : start + _BLOCK_SAMPLES] *= sums[width:] - sums[:-width]
    return source.at_speech_level(noise)


class _Source:
    """The speech behind a masker, handed out at one rate and at unit RMS."""

    def __init__(self, sounds: Sound | Sequence[Sound], duration_s: float, rate_hz: int | None):
        self.sounds = [sounds] if isinstance(sounds, Sound) else sounds
        if isinstance(sounds, str | np.ndarray) or not isinstance(self.sounds, Sized):
            check_type("the speech", sounds, Sound, "a Sound, or a list of them")
        if not len(self.sounds):
            raise InputError("no speech was given; a masker is made from at least one sound")
        rate_hz = self._sound(0).rate_hz if rate_hz is None else rate_hz
        self.rate_hz = check_count("rate_hz", rate_hz, high=MAX_RATE_HZ)
        duration = check_number("duration_s", duration_s, low=1 / self.rate_hz)
        self.length = round(duration * self.rate_hz)
        check_size("the masker", 1, self.length)
        self._levels: dict[int, float] = {}

    def take(self, index: int) -> np.ndarray:
        samples = self._sound(index).resampled(self.rate_hz).samples
        self._levels[index] = math.sqrt(mean_square(samples))
        if self._levels[index] == 0:
            raise InputError(f"speech sound {index + 1} is silent; leave it out")
        return (samples / self._levels[index]).astype(np.float32, copy=False)

    def _sound(self, index: int) -> Sound:
        what, sound = f"speech sound {index + 1}", self.sounds[index]
        check_sound(what, sound)
        return sound.mono(what)

    def at_speech_level(self, samples: np.ndarray) -> Sound:
        level = sum(self._levels.values()) / len(self._levels)
        samples *= level / (math.sqrt(mean_square(samples)) or 1)
        return Sound(samples, self.rate_hz)


def _shaped_noise(source: _Source, rng: np.random.Generator) -> np.ndarray:
    size = 2 ** max(3, round(math.log2(_ANALYSIS_S * source.rate_hz)))
    power = sum(energy_spectrum(source.take(index), size) for index in range(len(source.sounds)))
    # Random spectra under half-overlapping sine windows add up to stationary noise. The windows are
    # longer than those of the analysis, so that they hardly blur the spectrum again.
    half = 2 * size
    shape = np.sqrt(np.interp(np.arange(half + 1) / 4, np.arange(size // 2 + 1), power))
    shape = (shape / shape.max()).astype(np.float32)
    window = np.sin(np.pi * (np.arange(2 * half) + 0.5) / (2 * half)).astype(np.float32)
    halves = np.zeros((math.ceil(source.length / half) + 2, half), np.float32)
    step = max(1, _BLOCK_SAMPLES // half)
    for first in range(0, len(halves) - 1, step):
        count = min(step, len(halves) - 1 - first)
        spectra = rng.standard_normal((count, 2 * half + 2), np.float32).view(np.complex64)
        pieces = np.fft.irfft(spectra * shape, norm="ortho") * window
        halves[first : first + count] += pieces[:, :half]
        halves[first + 1 : first + count + 1] += pieces[:, half:]
    return halves[1:].ravel()[: source.length]


def _babble(source: _Source, talkers: float, rng: np.random.Generator) -> np.ndarray:
    count = check_count("talkers", talkers, high=_MAX_TALKERS)

    @functools.lru_cache(maxsize=1024)
    def ramped(index: int) -> np.ndarray:
        samples = source.take(index)
        if width := min(round(_RAMP_S * source.rate_hz), len(samples) // 2):
            ramp = (np.arange(width, dtype=np.float32) + 0.5) / width
            samples[:width] *= ramp
            samples[-width:] *= ramp[::-1]
        return samples

    # All streams draw from one deck, so no sound recurs before every other has been used.
    shuffles = (rng.permutation(len(source.sounds)).tolist() for _ in itertools.count())
    deck = map(ramped, itertools.chain.from_iterable(shuffles))
    total, stream = (np.zeros(source.length, np.float32) for _ in range(2))
    for _ in range(count):
        power = 0.0
        while power == 0:  # a short stream can fall wholly within a pause
            _fill(stream, deck, rng)
            power = mean_square(stream)
        stream *= power**-0.5
        total += stream
    return total


def _fill(stream: np.ndarray, deck: Iterator[np.ndarray], rng: np.random.Generator) -> None:
    """Join sounds end to end, entering the first at random so that no talkers start together."""
    first = next(deck)
    filled = 0
    for samples in itertools.chain([first[rng.integers(len(first)) :]], deck):
        part = samples[: len(stream) - filled]
        stream[filled : filled + len(part)] = part
        filled += len(part)
        if filled == len(stream):
            return
