"""The Sheffield ratemap (Cooke 1993), whole or in blocks.

Each channel is a fourth-order gammatone. Its envelope is smoothed over 8 ms, averaged over frames
that do not overlap, and given in dB. Filter delays are not compensated.
"""

import math

import numpy as np

from glimpsekit.audio import Sound, check_sound
from glimpsekit.auditory import _gammatone
from glimpsekit.auditory.cells import FLOOR_DB, Ratemap
from glimpsekit.auditory.front_end import FrontEnd
from glimpsekit.errors import InputError, check_count
from glimpsekit.parallel import Progress

_CACHED_SAMPLES = 2**16  # each group of channels reads a stretch again, so it should stay in cache
_REPORTED_SAMPLES = 2**21
_MAX_CELLS = 2 * 10**9


class RatemapStream:
    """The ratemap of mono audio that arrives in blocks. Any block sizes give the same frames."""

    def __init__(
        self,
        rate_hz: int,
        *,
        channels: int = 64,
        low_hz: float = 50.0,
        high_hz: float | None = None,
        hop_s: float = 0.01,
    ) -> None:
        self.rate_hz = check_count("rate_hz", rate_hz, high=192_000)
        self._bank = _gammatone.design(FrontEnd(channels, low_hz, high_hz, hop_s), rate_hz)
        self.centres_hz = self._bank.centres_hz.copy()
        self.hop_s = self._bank.hop / rate_hz
        groups, _, _, lanes = self._bank.steps.shape
        self._state = np.zeros((groups, _gammatone.STATES, lanes), np.float32)
        self._waiting = np.zeros(0, np.float32)

    @property
    def latency_s(self) -> float:
        """A frame comes out as soon as its last sample is in."""
        return self.hop_s

    def process(self, block: Sound | np.ndarray) -> np.ndarray:
        """The frames that `block` completes, as (channels, frames) in dB."""
        if not isinstance(block, Sound):
            if np.size(block) == 0:
                return self._filter(self._waiting[:0])
            block = Sound(block, self.rate_hz)
        if block.rate_hz != self.rate_hz:
            raise InputError(f"the block is at {block.rate_hz} Hz; resample it to {self.rate_hz}")
        return self._advance(block.mono("the block").samples)

    def flush(self) -> np.ndarray:
        """The last frame, padded with zeros, if samples are waiting."""
        return self._advance(self._waiting[:0], last=True)

    def _advance(self, samples: np.ndarray, *, last: bool = False) -> np.ndarray:
        hop, count = self._bank.hop, len(self._waiting) + len(samples)
        padding = np.zeros(-count % hop if last else 0, np.float32)
        joined = np.concatenate([self._waiting, samples, padding], dtype=np.float32)
        whole = len(joined) - len(joined) % hop
        self._waiting = joined[whole:].copy()
        return self._filter(joined[:whole])

    def _filter(self, samples: np.ndarray) -> np.ndarray:
        hop = self._bank.hop
        db = np.empty((len(self.centres_hz), len(samples) // hop), np.float32)
        step = max(1, _CACHED_SAMPLES // hop)
        for first in range(0, db.shape[1], step):
            part = db[:, first : first + step]
            linear = np.empty(part.shape, np.float32)
            _gammatone.filter_frames(samples[first * hop :], *self._bank[1:], self._state, linear)
            np.log(np.maximum(linear, 1e-11, out=linear), out=linear)
            np.maximum(linear * (20 / math.log(10)), FLOOR_DB, out=part)
        return db


def ratemap(
    sound: Sound,
    *,
    channels: int = 64,
    low_hz: float = 50.0,
    high_hz: float | None = None,
    hop_s: float = 0.01,
    progress: Progress | None = None,
) -> Ratemap:
    """Auditory spectrogram of a sound: `.db` is (channels, frames), lowest channel first.

    Several audio channels add a leading axis. Without `high_hz` the channels reach 8000 Hz, or half
    the rate if that is lower, which `.notes` then says.
    """
    check_sound("the sound", sound)
    front_end = FrontEnd(channels, low_hz, high_hz, hop_s)
    shape = (sound.audio_channels, channels, front_end.frames(sound.length, sound.rate_hz))
    if math.prod(shape) > _MAX_CELLS:
        raise InputError(
            f"the ratemap would have {math.prod(shape):.3g} cells; the limit is 2 x 10^9: "
            "take fewer channels or a longer hop, or use RatemapStream"
        )
    db = np.empty(shape, np.float32)
    for index, (track, samples) in enumerate(zip(db, np.atleast_2d(sound.samples), strict=True)):
        stream = RatemapStream(sound.rate_hz, **vars(front_end))
        done = 0
        for start in range(0, sound.length, _REPORTED_SAMPLES):
            end = start + _REPORTED_SAMPLES
            frames = stream._advance(samples[start:end], last=end >= sound.length)
            track[:, done : done + frames.shape[1]] = frames
            done += frames.shape[1]
            if progress:
                progress("Filtering", index * shape[2] + done, shape[0] * shape[2])
    notes = front_end.notes(sound.rate_hz)
    return Ratemap(db if len(db) > 1 else db[0], stream.centres_hz, stream.hop_s, notes)
