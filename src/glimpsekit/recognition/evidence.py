"""What each cell says about the speech, given a mask or fragments; laid out for the search.

For one Gaussian (Barker, Cooke and Ellis, 2005), a cell with feature y scores

    speech cell       N(y; mu, sigma)
    background cell   alpha (Phi((y - mu) / sigma) - Phi(-mu / sigma)) / y     the speech is below y
    soft cell         m times the first, plus (1 - m) times the second

A delta counts as far as the three cells behind it are speech; otherwise it has a fixed Laplace
density. Scores are kept as ratios to 1 / y and to that density. They then have no units, so those
of different levels can be compared, and a file's gain does not change them.
"""

from typing import NamedTuple

import numpy as np

from glimpsekit.fragments import Fragments
from glimpsekit.recognition import _scores as at
from glimpsekit.recognition.features import Features, neighbours

ALPHA = 1.4
DELTA_SPREAD = 0.15  # mean size of a delta, as a share of y
LEAST_DELTA_WEIGHT = 0.1


class Evidence(NamedTuple):
    """Arrays by frame. A frame's cells are sorted by fragment, those in none first."""

    cells: np.ndarray  # (frames, channels, fields)
    channels: np.ndarray  # (frames, channels): the channel of each cell
    bounds: np.ndarray  # (frames, most alive + 1): where each run of cells ends
    alive: np.ndarray  # (frames,): how many fragments are alive
    members: np.ndarray  # (frames, most alive): which, counting from 0
    starts: np.ndarray  # (fragments,): first frame
    ends: np.ndarray  # (fragments,): the frame after the last


def log_delta_density(features: Features) -> np.ndarray:
    """Log density of each delta where it is not the speech's."""
    spread = DELTA_SPREAD * features.y
    return -np.abs(features.deltas) / spread - np.log(2 * spread)


def delta_weights(fragments: Fragments) -> np.ndarray:
    """How far each delta counts, were its own fragment the target's and no other."""
    as_target, as_other = (
        fragments.mask(np.full(fragments.count, label)).values for label in (True, False)
    )
    weights = as_target
    shifted = map(neighbours, (fragments.labels, as_target, as_other))
    for labels, same, different in zip(*shifted, strict=True):
        weights = np.minimum(weights, np.where(labels == fragments.labels, same, different))
    return np.where(weights >= LEAST_DELTA_WEIGHT, weights, 0)


def gather(
    features: Features, fragments: Fragments, *, alpha: float = ALPHA, step: int = 1
) -> Evidence:
    """Evidence from every `step`-th channel that the sound has, with `fragments` on its grid."""
    channels = np.arange(step // 2, features.band, step)
    labels = fragments.labels[channels].T
    order = channels[np.argsort(labels, axis=1, kind="stable")]
    cells = _cells(features, fragments, alpha)[order, np.arange(len(order))[:, None]]

    starts, ends = np.ascontiguousarray(fragments.spans.T, np.int64)
    alive = fragments.alive.astype(np.int64)
    members = np.zeros((len(alive), alive.max()), np.int64)
    filled = np.zeros_like(alive)
    for fragment, (start, end) in enumerate(zip(starts, ends, strict=True)):
        members[np.arange(start, end), filled[start:end]] = fragment
        filled[start:end] += 1
    highest = np.pad(members + 1, ((0, 0), (1, 0)))
    bounds = (labels[:, None, :] <= highest[:, :, None]).sum(axis=2, dtype=np.int64)
    arrays = (cells, order.astype(np.int64), bounds, alive, members, starts, ends)
    return Evidence(*map(np.ascontiguousarray, arrays))


def _cells(features: Features, fragments: Fragments, alpha: float) -> np.ndarray:
    """(channels, frames, fields), with the fields of `_scores`."""
    cells = np.zeros((*features.y.shape, at.CELL_FIELDS), np.float32)
    speech, background = fragments.weights(True)
    other_speech, other_background = fragments.weights(False)
    cells[..., at.Y] = features.y
    cells[..., at.SPEECH] = speech
    cells[..., at.BACKGROUND] = alpha * background
    cells[..., at.OTHER_SPEECH] = other_speech
    cells[..., at.OTHER_BACKGROUND] = alpha * other_background * (fragments.labels > 0)
    cells[..., at.LOG_SPEECH] = np.log(features.y * np.where(background == 0, speech, 1))
    weights = delta_weights(fragments)
    cells[..., at.DELTA] = features.deltas
    cells[..., at.DELTA_WEIGHT] = weights
    cells[..., at.DELTA_BASE] = -log_delta_density(features) - at.LOG_ROOT_2PI
    # A delta that may not be the speech's costs no more than the chance that it is not.
    with np.errstate(divide="ignore"):
        cells[..., at.DELTA_FLOOR] = np.log(1 - weights)
    return cells
