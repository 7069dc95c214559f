"""Kurtosis and level in a sliding window, at a cost a sample that does not depend on the window."""

from dataclasses import dataclass

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.audio.sound import MAX_RATE_HZ
from glimpsekit.errors import check_count, check_number
from glimpsekit.measures.sparseness import _kernels
from glimpsekit.measures.sparseness.blocks import block_rows

_LONGEST_SPAN = 100_000


@dataclass(frozen=True, eq=False)
class KurtosisTrack:
    """Readings over time, each of the window that ends at its entry of `times_s`.

    `kurtosis` and `level_db` are (frames,), or (audio channels, frames). The level is the RMS about
    the window's mean, in dB re full scale. Both are NaN where the window is constant.
    """

    times_s: np.ndarray
    kurtosis: np.ndarray
    level_db: np.ndarray


class KurtosisStream:
    """Equation 1 of Li and Lutman (2006) over the last `window_s`, read every `hop_s`.

    Both lengths are rounded to samples. Until a whole window has arrived, a reading covers all that
    has. Readings do not depend on how the samples are cut into blocks, and do not drift.
    """

    def __init__(
        self, rate_hz: int, *, audio_channels: int = 1, window_s: float = 1.0, hop_s: float = 0.01
    ) -> None:
        self.rate_hz = check_count("rate_hz", rate_hz, high=MAX_RATE_HZ)
        self.audio_channels = check_count("audio_channels", audio_channels, high=4096)
        hop_s = check_number("hop_s", hop_s, low=0.5 / rate_hz, high=3600)
        window_s = check_number("window_s", window_s, low=hop_s, high=hop_s * _LONGEST_SPAN)
        self.hop, self.window = (max(1, int(s * rate_hz + 0.5)) for s in (hop_s, window_s))
        span, self._spare = divmod(self.window, self.hop)
        self._state = np.zeros((audio_channels, 3, span + 1, 5))
        self._waiting = np.zeros((audio_channels, 0), np.float32)
        self._done = 0

    @property
    def latency_s(self) -> float:
        """The longest that a sample waits for the first reading that includes it."""
        return self.hop / self.rate_hz

    def process(self, block: Sound | np.ndarray) -> KurtosisTrack:
        """Readings for the hops that `block`, (time,) or (audio channels, time), completes."""
        return self._advance(block_rows(block, self.rate_hz, self.audio_channels))

    def flush(self) -> KurtosisTrack:
        """End the stream. Less than a hop gives no reading, so the result is empty."""
        self._waiting = self._waiting[:, :0]
        return self._advance(self._waiting)

    def _advance(self, rows: np.ndarray) -> KurtosisTrack:
        if self._waiting.size:
            rows = np.concatenate([self._waiting, rows], axis=1)
        frames = rows.shape[1] // self.hop
        values, power = np.empty((2, len(rows), frames))
        _kernels.slide(rows, self.hop, self._spare, self._done, self._state, values, power)
        self._waiting = rows[:, frames * self.hop :].copy()
        times_s = np.arange(self._done + 1.0, self._done + frames + 1) * self.hop / self.rate_hz
        self._done += frames
        level_db = 10 * np.log10(power)
        pick = 0 if len(rows) == 1 else slice(None)
        return KurtosisTrack(times_s, values[pick], level_db[pick])


def sliding_kurtosis(sound: Sound, *, window_s: float = 1.0, hop_s: float = 0.01) -> KurtosisTrack:
    """Kurtosis and level of a whole sound over time. See `KurtosisStream`."""
    stream = KurtosisStream(
        sound.rate_hz, audio_channels=sound.audio_channels, window_s=window_s, hop_s=hop_s
    )
    return stream._advance(np.atleast_2d(sound.samples))
