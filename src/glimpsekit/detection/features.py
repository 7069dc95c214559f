"""What the network sees of one window of sound. Nothing in it depends on the gain."""

import math
from typing import Any, NamedTuple

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory import FrontEnd, model_ratemap
from glimpsekit.auditory.model_grid import MODEL_RATE_HZ

CHANNELS = 64
HOP = FrontEnd().hop(MODEL_RATE_HZ)
STRIDE = 2
"""Frames in one step of the network."""
PLANES = 3
_QUANTILES = np.array([0.1, 0.3, 0.5, 0.9])
STATISTICS = len(_QUANTILES) * CHANNELS
# Below this, a cell's level says more about the file's encoding than about its content.
_RANGE_DB = 70.0


class Features(NamedTuple):
    """Values of about unit size, as NumPy or JAX arrays. A batch adds a leading axis to each."""

    cells: Any
    """(frames, `PLANES`, channels): the level above the channel's median, the level re the
    window's, and that as a compressed amplitude. The frames are padded to a whole step."""
    statistics: Any
    """(`STATISTICS`,): each channel's median, and its other quantiles re the median."""


def describe(samples: np.ndarray) -> Features:
    """The features of mono samples at the model's rate. They must not all be zero."""
    samples = (samples / np.abs(samples).max()).astype(np.float32, copy=False)
    db = model_ratemap(Sound(samples, MODEL_RATE_HZ)).db
    db -= 10 * math.log10(np.exp(db * (math.log(10) / 10)).mean())
    np.maximum(db, -_RANGE_DB, out=db)
    frames = db.shape[1]
    quantiles = np.sort(db, axis=1)[:, (_QUANTILES * frames).astype(int)].T
    median = quantiles[2].copy()
    statistics = (quantiles - median) / 8
    statistics[2] = (median + 10) / 15

    steps = -(-frames // STRIDE)
    level = db.T.take(np.arange(steps * STRIDE), axis=0, mode="clip")
    amplitude = np.exp(level * (math.log(10) / 40))
    cells = np.stack([(level - median) / 8, (level + 10) / 15, amplitude * 2 - 1.5], axis=1)
    return Features(cells, statistics.ravel())
