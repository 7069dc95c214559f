"""From the two models' likelihoods to the probability that a patch is clean target.

The raw ratio is far too sure of itself, since a patch's cells are not as Gaussian as either model
says. So each channel has a logistic regression, fitted on mixtures that neither model has seen. It
also sees the ratio at ten patches nearby, because a talker who dominates one tends to dominate them.
"""

from dataclasses import dataclass

import numpy as np

from glimpsekit.patches.features import Tape

_NEIGHBOURS = (
    *((0, frames) for frames in (0, -2, 2, -6, 6)),
    *((channels, 0) for channels in (-3, 3, -8, 8, -16, 16)),
)
INPUTS = len(_NEIGHBOURS) + 4
_LINEAR_NATS = 8.0  # Ratios have long tails, which are compressed beyond this.
_RIDGE = 10.0  # Keeps the weights finite when the mixtures are few.


@dataclass(frozen=True, eq=False)
class Evidence:
    """Maps over a tape: the clean and mixed log likelihoods, and each patch's mean level in dB."""

    tape: Tape
    clean: np.ndarray
    mixed: np.ndarray
    level_db: np.ndarray

    def inputs(self, centre: int, modelled: range) -> tuple[np.ndarray, np.ndarray]:
        """The frames at which a channel has a patch, and the regression's (frames, INPUTS) there."""
        frames = np.flatnonzero(~np.isnan(self.clean[centre]))
        owners, columns = self.tape.utterances, []
        for up, later in _NEIGHBOURS:
            channel = min(max(centre + up, modelled[0]), modelled[-1])
            at = np.clip(frames + later, 0, len(owners) - 1)
            ratio = np.arcsinh((self.clean[channel, at] - self.mixed[channel, at]) / _LINEAR_NATS)
            # Where there is no such neighbour, the patch stands in for it.
            absent = np.isnan(ratio) | (owners[at] != owners[frames])
            columns.append(np.where(absent, columns[0], ratio) if columns else ratio)
        level = self.level_db[centre, frames]
        columns += [self.clean[centre, frames], level, level**2, np.ones(len(frames))]
        return frames, np.array(columns, float).T


def fit_weights(inputs: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    """Ridge logistic regression by Newton's method. The last input is the constant."""
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0)
    mean[-1], spread[spread == 0] = 0, 1
    x, weights = (inputs - mean) / spread, np.zeros(INPUTS)
    ridge = np.append(np.full(INPUTS - 1, _RIDGE), 0.1)
    for _ in range(50):
        p = probability(x, weights)
        curvature = (x.T * (p * (1 - p))) @ x + np.diag(ridge)
        step = np.linalg.solve(curvature, x.T @ (is_target - p) - ridge * weights)
        weights += step / max(1, abs(step).max())
        if abs(step).max() < 1e-4:
            break
    weights /= spread
    weights[-1] -= weights @ mean
    return weights


def probability(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The logistic function of the weighted inputs."""
    return 0.5 + 0.5 * np.tanh(0.5 * (inputs @ weights))
