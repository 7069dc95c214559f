"""A state's mixture, from the frames that were aligned to it."""

from collections.abc import Sequence

import numpy as np

from glimpsekit import gmm
from glimpsekit.recognition.features import FLOOR_DB, gain_of

FRAMES_A_COMPONENT = 8
# A rare word's own variances are too small for its next token. Each gains this share of what a
# typical state has.
VARIANCE_FLOOR = 0.12
PRIOR = 10  # frames' worth of pull toward the shape that a state's components share
_QUIETER_DB = 15.0
_QUIETEST_SHARE = 0.01
_MOST_FRAMES = 5000


def pooled_spread(by_state: Sequence[np.ndarray]) -> np.ndarray:
    """Standard deviation of each feature within a typical state."""
    variances = [frames.var(axis=0) for frames in by_state if len(frames)]
    return np.sqrt(np.mean(variances, axis=0) + 1e-4)


def silence_frames(pauses: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """What silence is fitted to: the `pauses`, the quietest `frames`, and both made quieter.

    The model then fits a better room and digital silence too, and exists even where every
    training recording was cut close.
    """
    loudness = frames[:, 0].mean(axis=1)
    quiet = np.concatenate([pauses, frames[loudness <= np.quantile(loudness, _QUIETEST_SHARE)]])
    quieter = quiet[::4] * gain_of(-_QUIETER_DB)
    padded = np.concatenate([quiet, quieter, 0 * quieter[::2]])
    padded[:, 0] = np.maximum(padded[:, 0], gain_of(FLOOR_DB))
    return padded


def fit_states(
    by_state: Sequence[np.ndarray], *, components: int, spread: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, means and variances of one word's states, shaped as in `WordModels`."""
    shape = (len(by_state), components)
    weights = np.zeros(shape)
    means, variances = np.zeros((*shape, spread.size)), np.ones((*shape, spread.size))
    for state, frames in enumerate(by_state):
        # An even split of very short tokens can pass a state by.
        frames = frames if len(frames) else np.concatenate(by_state)
        x = (frames[:: 1 + len(frames) // _MOST_FRAMES] / spread).reshape(-1, spread.size)
        used = min(components, len(x) // FRAMES_A_COMPONENT)
        if used < 2 or not np.ptp(x, axis=0).any():
            used, fitted = 1, (np.ones(1), x.mean(axis=0), x.var(axis=0) + VARIANCE_FLOOR)
        else:
            mixture = gmm.fit(
                x,
                components=used,
                covariance="diagonal",
                prior=PRIOR,
                variance_floor=VARIANCE_FLOOR,
                max_iterations=6,
                workers=1,
                rng=seed,
            )
            fitted = (mixture.weights, mixture.means, mixture.covariances)
        weights[state, :used], means[state, :used], variances[state, :used] = fitted
    full = (*shape, *spread.shape)
    return weights, means.reshape(full) * spread, variances.reshape(full) * spread**2
