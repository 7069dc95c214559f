"""The blind detector: a trained network, run over a recording one window at a time."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import FrontEnd, Mask, to_input_grid
from glimpsekit.auditory.model_grid import MODEL_RATE_HZ
from glimpsekit.detection.features import HOP, describe
from glimpsekit.detection.network import forward, shapes
from glimpsekit.errors import InputError
from glimpsekit.parallel import Progress, map_ordered
from glimpsekit.storage import PathLike, load_model, save_model

SHIPPED = Path(__file__).with_name("weights.npz")
LOWEST_RATE_HZ = 6000
_KIND, _VERSION = "glimpse detector", 1
_KEPT_S = 3.6
_MARGIN_S = 0.24  # heard on each side of the frames that a window answers for
_WINDOWS_FOR_THREADS = 16


class _Window(NamedTuple):
    track: int
    heard: slice
    kept: slice


@dataclass(frozen=True, eq=False)
class Detector:
    """A network that finds glimpses. `training` records how it was made."""

    weights: Mapping[str, np.ndarray] = field(repr=False)
    training: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @staticmethod
    def shipped() -> Detector:
        """The detector that comes with the package, for any talker."""
        return _shipped()

    @classmethod
    def load(cls, path: PathLike) -> Detector:
        """Read a file that `save` wrote."""
        header, arrays = load_model(path, kind=_KIND, version=_VERSION)
        sizes = np.shape(arrays.get("gate0", ()))
        fits = len(sizes) == 2 and shapes(*sizes) == {n: a.shape for n, a in arrays.items()}
        if fits and all(array.dtype.kind == "f" for array in arrays.values()):
            weights = {name: array.astype(np.float32) for name, array in arrays.items()}
            if all(np.isfinite(array).all() for array in weights.values()):
                return cls(weights, header.get("training", {}))
        raise InputError(f"{path} has missing or damaged weights; train or copy it again")

    def save(self, path: PathLike) -> None:
        """Write the detector, with its weights as 16-bit floats."""
        arrays = {name: array.astype(np.float16) for name, array in self.weights.items()}
        header = {"training": dict(self.training)}
        save_model(path, kind=_KIND, version=_VERSION, header=header, arrays=arrays)

    def detect(self, noisy: Sound, *, progress: Progress | None = None) -> Mask:
        """The probability that each cell is a glimpse; see the function `detect`."""
        return self._mask(noisy, 0, progress)

    def gains(self, noisy: Sound, *, progress: Progress | None = None) -> Mask:
        """The share of each cell's amplitude that is speech: the mask to listen through."""
        return self._mask(noisy, 1, progress)

    def _mask(self, noisy: Sound, output: int, progress: Progress | None) -> Mask:
        _check(noisy)
        front_end, rate_hz = FrontEnd(), noisy.rate_hz
        frames = front_end.frames(noisy.length, rate_hz)
        values = np.empty((noisy.audio_channels, front_end.channels, frames), np.float32)
        windows = list(_windows(noisy))
        job = functools.partial(self._window, noisy, output)
        if len(windows) < _WINDOWS_FOR_THREADS:
            results: Iterator[np.ndarray] = map(job, windows)
        else:
            results = map_ordered(job, windows, progress=progress, label="Detecting")
        for window, result in zip(windows, results, strict=True):
            values[window.track, :, window.kept] = result
        layers = values if len(values) > 1 else values[0]
        return Mask(layers, front_end.centres_hz(rate_hz), front_end.hop(rate_hz) / rate_hz)

    def _window(self, noisy: Sound, output: int, window: _Window) -> np.ndarray:
        """One output for the kept frames, laid out as the input's ratemap is."""
        hop, (track, heard, kept) = FrontEnd().hop(noisy.rate_hz), window
        samples = np.atleast_2d(noisy.samples)[track, heard.start * hop : heard.stop * hop]
        if len(samples) < hop:
            samples = np.pad(samples, (0, hop - len(samples)))
        excerpt = Sound(samples, noisy.rate_hz)
        samples = excerpt.resampled(MODEL_RATE_HZ).samples
        if not samples.any():
            return np.zeros((1, 1), np.float32)
        logits = forward(self.weights, describe(samples))[output][: -(-len(samples) // HOP)]
        values = to_input_grid((0.5 + 0.5 * np.tanh(0.5 * logits)).T, excerpt)
        return values[:, kept.start - heard.start : kept.stop - heard.start]


def detect(
    noisy: Sound, *, detector: Detector | PathLike | None = None, progress: Progress | None = None
) -> Mask:
    """For each ratemap cell, the probability that speech exceeds the noise there by 3 dB.

    The mask is laid out as `glimpses` is, with a layer for each audio channel if there are several.
    Its `.proportion` is the blind glimpse proportion. The gain changes nothing. `detector` is a
    `Detector` or the path of one; the shipped one takes the most prominent voice for the speech.
    """
    return chosen(detector).detect(noisy, progress=progress)


def chosen(detector: Detector | PathLike | None) -> Detector:
    """The detector that a `detector` argument stands for."""
    if detector is None:
        return Detector.shipped()
    return detector if isinstance(detector, Detector) else Detector.load(detector)


@functools.cache
def _shipped() -> Detector:
    return Detector.load(SHIPPED)


def _check(noisy: Sound) -> None:
    if not isinstance(noisy, Sound):
        raise InputError(
            f"the recording is of type {type(noisy).__name__}; give Sound(samples, rate), "
            "load(path) or a scene's .mixture"
        )
    if noisy.rate_hz < LOWEST_RATE_HZ:
        raise InputError(
            f"the recording is at {noisy.rate_hz} Hz, too low a rate to hold speech; "
            f"give one at {LOWEST_RATE_HZ} Hz or more"
        )


def _windows(noisy: Sound) -> Iterator[_Window]:
    """Windows of equal length, set out in seconds so that they fall alike at every rate."""
    front_end = FrontEnd()
    frames = front_end.frames(noisy.length, noisy.rate_hz)
    count = max(1, math.ceil((round(noisy.duration_s, 2) - 2 * _MARGIN_S) / _KEPT_S))
    margin = round(_MARGIN_S / front_end.hop_s)
    edges = [0, *(margin + (frames - 2 * margin) * n // count for n in range(1, count)), frames]
    for track in range(noisy.audio_channels):
        for first, last in itertools.pairwise(edges):
            yield _Window(track, slice(max(first - margin, 0), last + margin), slice(first, last))
