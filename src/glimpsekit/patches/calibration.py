"""From the two models' likelihoods to the probability that a patch is clean target.

The raw ratio is far too sure of itself, since patches are not as Gaussian as either model says. So
each channel has a logistic regression, fitted on mixtures that neither model has seen. It also sees
the ratio at ten patches nearby, because a talker who dominates one tends to dominate those. Its
ceiling is fitted too: against a like voice, the most speech-like patch may still be the masker's.
"""

from dataclasses import dataclass

import numpy as np

from glimpsekit.patches.features import Tape

_NEIGHBOURS = (
    *((0, frames) for frames in (0, -2, 2, -6, 6)),
    *((channels, 0) for channels in (-3, 3, -8, 8, -16, 16)),
)
WEIGHTS = len(_NEIGHBOURS) + 5
_USUAL_CEILING = 3.0  # A logit: 0.95.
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
        """The frames at which a channel has a patch, and the regression's inputs at each."""
        frames = np.flatnonzero(~np.isnan(self.clean[centre]))
        owners = self.tape.utterances
        columns: list[np.ndarray] = []
        for up, later in _NEIGHBOURS:
            channel = min(max(centre + up, modelled[0]), modelled[-1])
            at = np.clip(frames + later, 0, len(owners) - 1)
            ratio = np.arcsinh((self.clean[channel, at] - self.mixed[channel, at]) / _LINEAR_NATS)
            # Where there is no such neighbour, the patch stands in for it.
            absent = np.isnan(ratio) | (owners[at] != owners[frames])
            columns.append(np.where(absent, columns[0], ratio) if columns else ratio)
        level = self.level_db[centre, frames]
        # The constant comes last.
        columns += [self.clean[centre, frames], level, level**2, np.ones(len(frames))]
        return frames, np.array(columns, float).T


def fit_weights(inputs: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    """The inputs' weights and then the ceiling's logit, by Fisher scoring with a ridge."""
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0)
    mean[-1], spread[spread == 0] = 0, 1
    x, expected = (inputs - mean) / spread, np.append(np.zeros(WEIGHTS - 1), _USUAL_CEILING)
    weights, ridge = expected.copy(), np.append(np.full(WEIGHTS - 2, _RIDGE), [0.1, 1.0])
    for _ in range(50):
        rise, ceiling = _logistic(x @ weights[:-1]), _logistic(weights[-1])
        p = ceiling * rise
        slopes = np.column_stack([x * (1 - rise)[:, None], np.full(len(x), 1 - ceiling)])  # of ln p
        information = (slopes.T * (p / (1 - p))) @ slopes + np.diag(ridge)
        score = slopes.T @ ((is_target - p) / (1 - p)) - ridge * (weights - expected)
        step = np.linalg.solve(information, score)
        weights += step / max(1, abs(step).max())
        if abs(step).max() < 1e-3:
            break
    weights[:-1] /= spread
    weights[-2] -= weights[:-1] @ mean
    return weights


def probability(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The logistic function of the weighted inputs, times the ceiling."""
    return _logistic(weights[-1]) * _logistic(inputs @ weights[:-1])


def _logistic(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)
