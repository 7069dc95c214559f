"""The streaming enhancer for two or more microphones.

Li and Lutman (2006) propose to maximise sparseness in real time. Their two fixed weights cancel a
noise only where it reaches both ears alike, so here each frequency has its own. The weights are
learnt from short spectra on the side and applied as a filter, whose look-ahead is the only latency.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glimpsekit.audio import Sound
from glimpsekit.audio.sound import MAX_RATE_HZ
from glimpsekit.enhancement import _adaptation, _filtering, _gaps, _safeguards
from glimpsekit.errors import check_count, check_number
from glimpsekit.measures.sparseness.blocks import block_rows

MAX_MICROPHONES = 16
MEMORY_S = 2.0
_HOP_S = 0.008  # half a frame, and the filter's look-ahead
_FRAMES_IN_SLOT, _SLOTS_IN_UPDATE = 2, 4
_SPEECH_BAND_HZ, _CORNER_HZ, _BANDS = (100.0, 8000.0), 700.0, 8
_RELEASE_S = 0.2
_CHUNK_SAMPLES = 2**16


class EnhancerStream:
    """Blind enhancement of the sparsest source, block by block.

    The output is the speech as the better microphone hears it, less the noise that the others can
    cancel. Where that would be no sparser than the microphone itself, as in diffuse noise or clean
    speech, the microphone is taken as it is. Steady noise that remains is lowered by up to 10 dB in
    the speech's gaps. The last `memory_s` of sound decide the weights: shorten it for sources that
    move fast. No sample exceeds `ceiling_db` re full scale, unless that is None. Any block sizes
    give the same samples.
    """

    def __init__(
        self,
        rate_hz: int,
        *,
        microphones: int = 2,
        memory_s: float = MEMORY_S,
        ceiling_db: float | None = 0.0,
    ) -> None:
        self.rate_hz = check_count("rate_hz", rate_hz, low=4000, high=MAX_RATE_HZ)
        self.microphones = check_count("microphones", microphones, low=2, high=MAX_MICROPHONES)
        check_memory(memory_s)
        if ceiling_db is not None:
            check_number("ceiling_db", ceiling_db, low=-100, high=0)
        self._ceiling = None if ceiling_db is None else np.float32(10 ** (ceiling_db / 20))
        self._peak = 0.0
        self._hop = hop = 16 * int(_HOP_S * rate_hz / 16)  # a size that the FFT is quick at
        self._period = hop * _FRAMES_IN_SLOT * _SLOTS_IN_UPDATE
        angles = np.pi * np.arange(2 * hop) / (2 * hop)
        self._window = (np.sin(angles) ** 2).astype(np.float32)
        self._taper = np.minimum(1, 2 * np.sin(angles[1:]) ** 2).astype(np.float32)

        slots = 16 * round(memory_s * rate_hz / (16 * hop * _FRAMES_IN_SLOT))  # whole vectors
        self._state = _first_state(microphones, slots, np.fft.rfftfreq(2 * hop, 1 / rate_hz))
        self._taps = self._to_taps(np.stack([self._state.applied[0, :, 0]] * 2, dtype=np.complex64))
        self._past = np.zeros((microphones, 2 * hop), np.float32)
        self._gaps = _gaps.design(rate_hz)

    @property
    def latency_s(self) -> float:
        """How far the output lags the input: at most 8 ms."""
        return (self._hop - 1) / self.rate_hz

    def process(self, block: Sound | np.ndarray) -> np.ndarray:
        """As many mono float32 samples as `block`, which is (microphones, time), has."""
        rows = block_rows(block, self.rate_hz, self.microphones)
        out = np.empty(rows.shape[1], np.float32)
        for start in range(0, len(out), _CHUNK_SAMPLES):
            chunk = slice(start, start + _CHUNK_SAMPLES)
            self._advance(rows[:, chunk], out[chunk])
            _gaps.deepen(out[chunk], *self._gaps)
        if self._ceiling is not None:
            release = math.exp(-1 / (_RELEASE_S * self.rate_hz))
            self._peak = _filtering.limit(out, float(self._ceiling), release, self._peak)
        return out

    def flush(self) -> np.ndarray:
        """The last `latency_s` of output."""
        return self.process(np.zeros((self.microphones, self._hop - 1), np.float32))

    def _advance(self, rows: np.ndarray, out: np.ndarray) -> None:
        """`_past` holds the unfinished update's samples, after two hops of the one before."""
        hop, phase = self._hop, self._past.shape[1] - 2 * self._hop
        spare = np.zeros((self.microphones, _filtering.TILE), np.float32)
        x = np.concatenate([self._past, rows, spare], axis=1, dtype=np.float32)
        learnt = (phase + len(out)) // self._period * self._period
        taps = self._taps
        if learnt:
            taps = np.concatenate([taps, self._learn(x[:, hop : 2 * hop + learnt])])
        _filtering.filter_and_sum(x, taps, phase + 2, phase, self._period, hop, out)
        self._taps, self._past = taps[-2:], x[:, learnt : -_filtering.TILE]

    def _learn(self, samples: np.ndarray) -> np.ndarray:
        frames = sliding_window_view(samples, 2 * self._hop, axis=1)[:, :: self._hop]
        windowed = np.multiply(frames.swapaxes(0, 1), self._window, order="C")
        spectra = np.fft.rfft(windowed, norm="ortho")
        spectra = spectra.reshape(-1, _SLOTS_IN_UPDATE, _FRAMES_IN_SLOT, *spectra.shape[1:])
        filters = np.empty((len(spectra), *spectra.shape[-2:]), np.complex64)
        _adaptation.adapt(spectra, self._state, filters)
        return self._to_taps(filters)

    def _to_taps(self, filters: np.ndarray) -> np.ndarray:
        """Impulse responses centred on lag 0, the oldest sample's tap first."""
        responses = np.fft.irfft(filters)
        lags = np.arange(self._hop - 1, -self._hop, -1)
        return np.multiply(responses[..., lags], self._taper, order="C")


def check_memory(memory_s: float) -> float:
    """Less is too little to learn from, and the cost of an update grows with more."""
    return check_number("memory_s", memory_s, low=0.5, high=10)


def _first_state(microphones: int, slots: int, frequencies_hz: np.ndarray) -> _adaptation.State:
    """Nothing heard yet: the first microphone is passed through."""
    bins = len(frequencies_hz)
    forms = np.zeros((2, 2, microphones, microphones, bins))
    weights, applied = np.zeros((2, 2, microphones, 1, bins))
    forms[0, 0, 0, 0] = forms[1, 0, 1, 1] = weights[0] = applied[0, 0] = 1
    # Bins count by their width on a mel-like scale, and the bands have equal shares of it.
    low_hz, high_hz = _SPEECH_BAND_HZ
    speech_hz = frequencies_hz[frequencies_hz <= high_hz]
    importance = (speech_hz > low_hz) / (_CORNER_HZ + speech_hz)
    importance /= importance.sum()
    bands = np.full(bins, _BANDS)
    bands[: len(importance)] = 1 + _BANDS * (importance.cumsum() - importance)
    return _adaptation.State(
        history=np.zeros((microphones, microphones, bins, slots), np.float32),
        ages=np.zeros(slots),
        seen=np.zeros(1, np.int64),
        forms=forms,
        weights=weights,
        applied=applied,
        verdicts=np.zeros(_safeguards.SCORES + microphones),
        importance=importance,
        bands=bands.astype(np.int64),
    )
