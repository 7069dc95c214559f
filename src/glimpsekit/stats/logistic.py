"""Maximum likelihood for a logistic curve with a floor and a ceiling, on counts at each level.

    P(x) = guess + (1 - guess - lapse) / (1 + exp(-(intercept + slope x)))

Parameters travel as the array (intercept, slope, lapse). With no guess and no lapse this is
equation 6 of Li and Lutman (2006). `psychometric` is the public face of this module.
"""

from typing import NamedTuple

import numpy as np

MOST_LAPSE = 0.1
_TINY = 1e-12


class Counts(NamedTuple):
    """Items right and items presented at each level `x`."""

    x: np.ndarray
    correct: np.ndarray
    total: np.ndarray


def probability(x: np.ndarray, parameters: np.ndarray, guess: float) -> np.ndarray:
    """The curve at `x`."""
    return guess + (1 - guess - parameters[2]) * _rise(x, parameters)


def log_likelihoods(p: np.ndarray | float, correct: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The binomial log likelihood of each count, without its constant."""
    p = np.clip(p, _TINY, 1 - _TINY)
    return correct * np.log(p) + (total - correct) * np.log1p(-p)


def derivatives(
    counts: Counts, parameters: np.ndarray, guess: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """dP/d(parameters) (3, levels), and the weights that make it the score and the information."""
    rise = _rise(counts.x, parameters)
    span = 1 - guess - parameters[2]
    p = np.clip(guess + span * rise, _TINY, 1 - _TINY)
    steepness = span * rise * (1 - rise)
    gradient = np.stack([steepness, steepness * counts.x, -rise])
    variance = p * (1 - p)
    return gradient, (counts.correct - counts.total * p) / variance, counts.total / variance


def maximise(
    counts: Counts, start: np.ndarray, guess: float, *, free_lapse: bool
) -> tuple[np.ndarray, float]:
    """Fisher scoring with step halving: the parameters reached, and their log likelihood."""

    def height(parameters: np.ndarray) -> float:
        p = probability(counts.x, parameters, guess)
        return float(log_likelihoods(p, counts.correct, counts.total).sum())

    parameters, best = start, height(start)
    for _ in range(200):
        step = _scoring_step(counts, parameters, guess, free_lapse)
        if np.abs(step).max() < 1e-7:
            break
        for _ in range(30):
            trial = parameters + step
            if free_lapse:
                trial[2] = np.clip(trial[2], 0, MOST_LAPSE)
            if (reached := height(trial)) > best:
                break
            step /= 2
        else:
            break
        parameters, best = trial, reached
    return parameters, best


def best_step(counts: Counts, guess: float, lapse: float | None) -> tuple[float, int]:
    """The log likelihood of the best vertical step, and the index of the level that it sits on.

    A step is where the curve ends up as its slope grows without bound, so data that a step fits
    as well as any curve have no finite slope. `counts` is sorted; a `lapse` of None is free.
    """

    def rising(correct: np.ndarray, total: np.ndarray) -> np.ndarray:
        floor = log_likelihoods(guess, correct, total)
        correct_above, total_above = correct.sum() - correct.cumsum(), total.sum() - total.cumsum()
        ceiling = (
            np.clip(correct_above / np.maximum(total_above, _TINY), 1 - MOST_LAPSE, 1)
            if lapse is None
            else 1 - lapse
        )
        on_step = log_likelihoods(np.clip(correct / total, guess, ceiling), correct, total)
        above = log_likelihoods(ceiling, correct_above, total_above)
        return floor.cumsum() - floor + on_step + above

    heights = np.maximum(
        rising(counts.correct, counts.total),
        rising(counts.correct[::-1], counts.total[::-1])[::-1],
    )
    return float(heights.max()), int(heights.argmax())


def _rise(x: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * (parameters[0] + parameters[1] * x))


def _scoring_step(
    counts: Counts, parameters: np.ndarray, guess: float, free_lapse: bool
) -> np.ndarray:
    gradient, residual, weight = derivatives(counts, parameters, guess)
    score, information = gradient @ residual, (gradient * weight) @ gradient.T
    if free_lapse:
        step = np.linalg.lstsq(information, score)[0]
        outward = parameters[2] <= 0 if step[2] < 0 else parameters[2] >= MOST_LAPSE
        if not outward:
            return step
    return np.append(np.linalg.lstsq(information[:2, :2], score[:2])[0], 0.0)
