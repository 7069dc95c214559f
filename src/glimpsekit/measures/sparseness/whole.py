"""The sparseness of a whole sound: equation 1 of Li and Lutman (2006), and a click-proof form."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from glimpsekit.audio import Sound, per_audio_channel
from glimpsekit.audio.encoding import peak
from glimpsekit.errors import UndefinedError, check_number
from glimpsekit.measures.sparseness import _kernels


def kurtosis(sound: Sound) -> Any:
    """Excess kurtosis of the waveform: 0 for Gaussian noise, about 5 for a clean sentence.

    Equation 1 of Li and Lutman (2006), which is the biased estimate. Silence at the ends and
    single clicks inflate it (see `robust_kurtosis`), and clipping destroys it.

    Returns a float for a mono sound, and an array with a value for each audio channel otherwise.
    Raises `UndefinedError` if an audio channel is constant.
    """
    return per_audio_channel(lambda track: _excess(track.samples), sound)


def robust_kurtosis(sound: Sound, *, share: float = 0.01) -> Any:
    """Excess kurtosis that a click cannot sway, however loud it is.

    The `share` of samples that lie farthest from the median are pulled in to the farthest of the
    rest (winsorised) before equation 1 is applied. The value that Gaussian noise then has is
    subtracted, so that it still scores 0. Clicks that together fill much less than `share` of the
    sound move the result little. Shapes and errors are those of `kurtosis`.
    """
    share = check_number("share", share, low=1e-6, high=0.5)
    return per_audio_channel(lambda track: _winsorised_excess(track.samples, share), sound)


def _excess(samples: np.ndarray) -> float:
    summary = _kernels.moments(samples, 1.0)
    if summary[4] < 1e-280 and (highest := peak(samples)) > 1e-300:
        # Fourth powers sank below float64's range, and gain must not change the answer.
        summary = _kernels.moments(samples, 1 / highest)
    value = _kernels.excess(summary)
    if math.isnan(value):
        raise UndefinedError(
            "kurtosis is undefined for a silent or constant signal; give a sound that varies"
        )
    return value


def _winsorised_excess(samples: np.ndarray, share: float) -> float:
    centred = samples - np.float64(np.median(samples))
    rank = len(samples) - 1 - math.ceil(share * len(samples))
    distances = np.abs(centred)
    distances.partition(max(rank, 0))
    limit = distances[max(rank, 0)]
    return _excess(centred.clip(-limit, limit, out=centred)) - _gaussian_excess(share)


def _gaussian_excess(share: float) -> float:
    """Excess kurtosis of a normal variable whose outer `share` is winsorised."""
    limit = NormalDist().inv_cdf(1 - share / 2)
    edge = 2 * limit * NormalDist().pdf(limit)
    second = 1 - share - edge + share * limit**2
    fourth = 3 * (1 - share) - edge * (limit**2 + 3) + share * limit**4
    return fourth / second**2 - 3
