"""Head-related impulse responses in the horizontal plane: KEMAR's, or those of a SOFA file.

Azimuth follows SOFA: 0 is in front, +90 on the left, 180 behind. The left ear comes first.
"""

import functools
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glimpsekit.audio import Sound
from glimpsekit.audio.spectrum import padded
from glimpsekit.errors import InputError, check_number, import_extra
from glimpsekit.storage import PathLike, load_model, save_model

_KIND, _FORMAT_VERSION = "set of head responses", 1
_RINGING_S = 0.01  # room on both sides of a response for the resampler's ringing
_SAME_ELEVATION_DEG = 0.5
_FARTHEST_DEG = 10.0
_BLOCKS = 16  # transformed together, which vectorises


@dataclass(frozen=True, eq=False, repr=False)
class HeadResponses:
    """`responses` is (directions, ears, taps), with a direction for each of `azimuths_deg`."""

    responses: np.ndarray
    azimuths_deg: np.ndarray
    rate_hz: int

    @classmethod
    def load(cls, path: PathLike) -> HeadResponses:
        """Read a file that `save` wrote."""
        header, arrays = load_model(path, kind=_KIND, version=_FORMAT_VERSION)
        return cls(arrays["responses"], arrays["azimuths_deg"], header["rate_hz"])

    def save(self, path: PathLike, *, credit: str = "") -> None:
        """Write the responses in a form that needs no extra to read."""
        header = {"rate_hz": self.rate_hz, "credit": credit}
        arrays = {"responses": self.responses, "azimuths_deg": self.azimuths_deg}
        save_model(path, kind=_KIND, version=_FORMAT_VERSION, header=header, arrays=arrays)

    def nearest_deg(self, azimuth_deg: float) -> float:
        """The measured azimuth that stands in for this one, within the same turn."""
        return self._nearest(azimuth_deg)[1]

    def place(self, sound: Sound, azimuth_deg: float) -> Sound:
        """What each ear receives of a mono sound, at the sound's own rate and length."""
        samples = sound.mono("the source").samples
        pair, lead = self._at_rate(self._nearest(azimuth_deg)[0], sound.rate_hz)
        return Sound(_convolve(samples, pair, lead), sound.rate_hz)

    def _nearest(self, azimuth_deg: float) -> tuple[int, float]:
        azimuth = check_number("the azimuth", azimuth_deg, low=-360, high=360)
        offsets = (self.azimuths_deg - azimuth + 180) % 360 - 180
        index = int(np.abs(offsets).argmin())
        found = round(azimuth + float(offsets[index]), 6)
        if abs(offsets[index]) > _FARTHEST_DEG:
            raise InputError(
                f"the azimuth is {azimuth:g} degrees, and the nearest response is at {found:g}; "
                f"give one within {_FARTHEST_DEG:g} degrees of a measurement"
            )
        return index, found

    @functools.lru_cache(maxsize=256)  # noqa: B019 - a head is small, and few are ever loaded
    def _at_rate(self, index: int, rate_hz: int) -> tuple[np.ndarray, int]:
        """One direction's responses at another rate, and how many taps precede time zero."""
        if rate_hz == self.rate_hz:
            return self.responses[index], 0
        pad = round(_RINGING_S * self.rate_hz)
        spaced = Sound(np.pad(self.responses[index], ((0, 0), (pad, pad))), self.rate_hz)
        # Fewer taps a second must each carry more for the filter's gain to stay the same.
        taps = np.atleast_2d(spaced.resampled(rate_hz).samples) * (self.rate_hz / rate_hz)
        return taps, round(pad * rate_hz / self.rate_hz)


@functools.cache
def kemar() -> HeadResponses:
    """The KEMAR dummy head every 5 degrees, as Gardner and Martin (MIT, 1994) measured it."""
    with resources.as_file(resources.files("glimpsekit") / "data" / "kemar.npz") as path:
        head = HeadResponses.load(path)
    head.responses.flags.writeable = head.azimuths_deg.flags.writeable = False
    return head


def read_sofa(path: PathLike) -> HeadResponses:
    """The horizontal plane of a SOFA file of impulse responses. Needs the `sofa` extra.

    That is the elevation nearest to 0 and, where there are several distances, the farthest.
    """
    h5py = import_extra("h5py", "sofa")
    if not Path(path).is_file():
        raise InputError(f"{path} does not exist; give a SOFA file")
    try:
        with h5py.File(path, "r") as file:
            stored = file["Data.IR"]
            azimuths, chosen = _horizontal_plane(file, len(stored))
            count, ears, _ = stored.shape
            responses = np.stack([stored[i] for i in chosen]).astype(np.float32)
            delays = np.broadcast_to(file["Data.Delay"], (count, ears))[chosen]
            rate_hz = round(float(np.ravel(file["Data.SamplingRate"])[0]))
            return HeadResponses(_delayed(responses, delays), azimuths[chosen], rate_hz)
    except (OSError, KeyError, ValueError) as error:
        raise InputError(
            f"{path} is not a SOFA file with one impulse response for each direction and ear; "
            "give one of data type FIR, such as SimpleFreeFieldHRIR"
        ) from error


def _horizontal_plane(file: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each measurement's azimuth as the listener faces, and the indices of those to keep."""
    source, listener, view = (
        np.broadcast_to(_cartesian(file[name]), (count, 3))
        for name in ("SourcePosition", "ListenerPosition", "ListenerView")
    )
    x, y, z = (source - listener).T
    azimuths = np.degrees(np.arctan2(y, x) - np.arctan2(view[:, 1], view[:, 0])).round(6) % 360
    tilts, distances = np.abs(np.degrees(np.arctan2(z, np.hypot(x, y)))), np.hypot(x, y)
    level = tilts <= tilts.min() + _SAME_ELEVATION_DEG
    return azimuths, np.flatnonzero(level & (distances >= 0.9 * distances[level].max()))


def _cartesian(positions: Any) -> np.ndarray:
    values = np.asarray(positions, dtype=float)
    if positions.attrs.get("Type") not in (b"spherical", "spherical"):
        return values
    azimuth, elevation = np.radians(values[:, :2]).T
    flat = values[:, 2] * np.cos(elevation)
    height = values[:, 2] * np.sin(elevation)
    return np.stack([flat * np.cos(azimuth), flat * np.sin(azimuth), height], axis=1)


def _delayed(responses: np.ndarray, delays: np.ndarray) -> np.ndarray:
    """Responses with the delays, in samples and perhaps fractional, that SOFA keeps apart."""
    if not delays.any():
        return responses
    taps = responses.shape[-1] + int(np.ceil(delays.max()))
    turns = np.exp(-2j * np.pi * np.fft.rfftfreq(2 * taps) * delays[..., None])
    return np.fft.irfft(np.fft.rfft(responses, 2 * taps) * turns)[..., :taps].astype(np.float32)


def _convolve(samples: np.ndarray, filters: np.ndarray, lead: int) -> np.ndarray:
    """Convolution with each row of `filters`, from sample `lead` on, by overlap and save.

    `scipy.signal.oaconvolve` would do, but importing it takes longer than most scenes do.
    """
    taps = filters.shape[1]
    size = 1 << (4 * taps).bit_length()
    step = size - taps + 1
    gains = np.fft.rfft(filters.astype(samples.dtype), size)[:, None]
    out = np.empty((len(filters), len(samples)), samples.dtype)
    for start in range(0, len(samples), _BLOCKS * step):
        part = out[:, start : start + _BLOCKS * step]
        length = -(-part.shape[1] // step) * step + taps - 1
        blocks = sliding_window_view(padded(samples, start + lead - taps + 1, length), size)[::step]
        filtered = np.fft.irfft(np.fft.rfft(blocks, norm="ortho") * gains, norm="ortho")
        part[:] = filtered[..., taps - 1 :].reshape(len(filters), -1)[:, : part.shape[1]]
    return out
