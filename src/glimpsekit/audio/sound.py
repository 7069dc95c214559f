"""`Sound`: samples that know their rate. It is validated once, when it is made."""

import base64
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import soxr

from glimpsekit.audio import encoding
from glimpsekit.errors import InputError, check_count, check_number, check_type
from glimpsekit.storage import PathLike

MAX_SAMPLES = 10**9
MAX_AUDIO_CHANNELS = 64
MAX_RATE_HZ = 192_000
# Far above any audio, even unscaled 32-bit integers; float32 powers overflow not far beyond.
_MAX_PEAK = 1e10


@dataclass(frozen=True, eq=False, repr=False)
class Sound:
    """Audio, with full scale at 1.

    `samples` is float32 or float64, 1-D or (audio channels, time). An integer array is refused,
    since it does not say what its full scale is.
    """

    samples: np.ndarray
    rate_hz: int

    def __post_init__(self) -> None:
        rate = check_number("rate_hz", self.rate_hz, low=1, high=MAX_RATE_HZ)
        if not rate.is_integer():
            raise InputError(f"rate_hz is {rate:g}; give a whole number of samples a second")
        object.__setattr__(self, "rate_hz", int(rate))
        object.__setattr__(self, "samples", _checked(self.samples))

    @property
    def length(self) -> int:
        """Samples in each audio channel."""
        return self.samples.shape[-1]

    @property
    def duration_s(self) -> float:
        return self.length / self.rate_hz

    @property
    def audio_channels(self) -> int:
        return 1 if self.samples.ndim == 1 else len(self.samples)

    def audio_channel(self, index: int) -> Sound:
        """One audio channel, counting from 0."""
        check_count("the audio channel", index, low=0, high=self.audio_channels - 1)
        return self if self.samples.ndim == 1 else Sound(self.samples[index], self.rate_hz)

    def split(self) -> list[Sound]:
        """Each audio channel as a mono sound."""
        return [self.audio_channel(index) for index in range(self.audio_channels)]

    def mono(self, what: str = "the sound") -> Sound:
        """This sound, which must be mono: nothing is ever downmixed."""
        if self.audio_channels > 1:
            raise InputError(
                f"{what} has {self.audio_channels} audio channels where one is needed; "
                "pick one with .audio_channel(0) or --audio-channel"
            )
        return self

    def gained(self, gain_db: float) -> Sound:
        """The sound, louder by `gain_db`."""
        gain = 10 ** (check_number("gain_db", gain_db, low=-400, high=400) / 20)
        return self if gain == 1 else Sound(self.samples * gain, self.rate_hz)

    def cut(self, start_s: float = 0.0, end_s: float | None = None) -> Sound:
        """The stretch from `start_s` to `end_s`, or to the end."""
        start = check_number("start_s", start_s, low=0, high=self.duration_s)
        end = self.duration_s if end_s is None else check_number("end_s", end_s, low=start)
        stretch = slice(round(start * self.rate_hz), round(end * self.rate_hz))
        if stretch.start >= min(stretch.stop, self.length):
            raise InputError(f"no sample lies from {start:g} to {end:g} s; give a longer stretch")
        return Sound(self.samples[..., stretch], self.rate_hz)

    def resampled(self, rate_hz: int) -> Sound:
        """The sound at another rate, with no delay."""
        if rate_hz == self.rate_hz:
            return self
        check_number("rate_hz", rate_hz, low=1, high=MAX_RATE_HZ)
        check_size("the resampled sound", self.audio_channels, self.duration_s * rate_hz)
        return Sound(soxr.resample(self.samples.T, self.rate_hz, rate_hz).T, rate_hz)

    def save(self, path: PathLike) -> None:
        """Write the sound at its own level: WAV and AIFF as float, FLAC as 24-bit.

        Float holds any peak. A sound that would clip as FLAC is refused.
        """
        encoding.write(path, self.samples, self.rate_hz)

    def wav_bytes(self, *, subtype: str = "FLOAT") -> bytes:
        """A WAV file in memory. `subtype` is "FLOAT", "PCM_16" or "PCM_24"."""
        return encoding.encode(self.samples, self.rate_hz, "WAV", subtype)

    def __repr__(self) -> str:
        tracks = "mono" if self.audio_channels == 1 else f"{self.audio_channels} audio channels"
        return f"Sound({self.duration_s:.2f} s, {self.rate_hz} Hz, {tracks})"

    def _repr_html_(self) -> str:
        start = self.cut(0, 30)
        quiet = Sound(start.samples / max(1.0, encoding.peak(start.samples)), self.rate_hz)
        data = base64.b64encode(quiet.wav_bytes(subtype="PCM_16")).decode()
        return f'<p>{self!r}</p><audio controls src="data:audio/wav;base64,{data}"></audio>'


def check_size(what: str, audio_channels: int, length: float) -> None:
    """Refuse audio past the stated limits, before any of it is read or made."""
    if audio_channels > MAX_AUDIO_CHANNELS:
        raise InputError(
            f"{what} has {audio_channels} audio channels; the limit is {MAX_AUDIO_CHANNELS}: "
            "split it"
        )
    if audio_channels * length > MAX_SAMPLES:
        raise InputError(
            f"{what} has {audio_channels * length:.3g} samples; the limit is 10^9: cut it in parts"
        )


def check_sound(name: str, value: object) -> None:
    """Refuse an array or a path where a `Sound` belongs."""
    check_type(name, value, Sound, "Sound(samples, rate_hz), or load(path)")


def check_aligned(first: Sound, second: Sound, names: tuple[str, str]) -> None:
    """Refuse two sounds that cannot be compared sample by sample."""
    for name, sound in zip(names, (first, second), strict=True):
        check_sound(name, sound)
    if first.rate_hz != second.rate_hz or first.samples.shape != second.samples.shape:
        one, other = (
            f"{name} has {s.audio_channels} x {s.length} samples at {s.rate_hz} Hz"
            for name, s in zip(names, (first, second), strict=True)
        )
        raise InputError(
            f"{one} but {other}; aligned sounds need one length, rate and number of audio "
            "channels: cut them to match, or give an SNR to have them mixed"
        )


def per_audio_channel(measure: Callable[..., float], *sounds: Sound) -> Any:
    """`measure` of mono sounds as a float; of several audio channels, an array with one each."""
    for sound in sounds:
        check_sound("the sound", sound)
    values = [measure(*tracks) for tracks in zip(*(s.split() for s in sounds), strict=True)]
    return values[0] if len(values) == 1 else np.array(values)


def _checked(samples: Any) -> np.ndarray:
    array = np.asarray(samples)
    if array.dtype.kind in "iu":
        raise InputError(
            f"the samples are {array.dtype}, whose scale is unknown; give floats with full scale "
            "at 1 (divide 16-bit samples by 32768)"
        )
    if array.dtype.kind != "f" or array.ndim not in (1, 2):
        raise InputError(
            f"the samples are {array.dtype} of shape {array.shape}; give real floats, 1-D or "
            "(audio channels, time)"
        )
    if array.size == 0:
        raise InputError("the sound has no samples; give at least one")
    if array.ndim == 2 and len(array) > max(array.shape[1], 8):
        raise InputError(
            f"the samples have shape {array.shape}, which looks like (time, audio channels); "
            "time is the last axis: give samples.T"
        )
    check_size("the sound", array.size // array.shape[-1], array.shape[-1])
    if array.ndim == 2 and len(array) == 1:
        array = array[0]
    # Kernels are compiled for writeable, contiguous arrays alone.
    array = np.require(array, np.float32 if array.itemsize <= 4 else np.float64, ["C", "W", "A"])
    highest = encoding.peak(array)
    if not math.isfinite(highest):
        raise InputError("the sound has NaN or infinite samples; repair or remove them")
    if highest > _MAX_PEAK:
        raise InputError(f"the sound peaks at {highest:.3g}; scale it so that full scale is 1")
    return array
