"""Maximum likelihood for a logistic curve with a floor and a ceiling, on counts at each level.

    P(x) = guess + (1 - guess - lapse) / (1 + exp(-(intercept + slope x)))

Parameters travel as the array (intercept, slope, lapse). With no guess and no lapse this is
equation 6 of Li and Lutman (2006). `psychometric` is the public face of this module.
"""

from typing import NamedTuple

import numpy as np

MOST_LAPSE = 0.1
_TINY = 1e-12
_STRETCHES = 16
_SETTLED = 1e-7  # a step that promises less is under 0.001 standard errors, and is the last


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
    p = _inside(p)
    return correct * np.log(p) + (total - correct) * np.log1p(-p)


def derivatives(
    counts: Counts, parameters: np.ndarray, guess: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """dP/d(parameters) (3, levels), and the weights that make it the score and the information."""
    rise = _rise(counts.x, parameters)
    span = 1 - guess - parameters[2]
    p = _inside(guess + span * rise)
    steepness = span * rise * (1 - rise)
    gradient = np.array([steepness, steepness * counts.x, -rise])
    variance = p * (1 - p)
    return gradient, (counts.correct - counts.total * p) / variance, counts.total / variance


def maximise(
    counts: Counts, start: np.ndarray, guess: float, *, free_lapse: bool
) -> tuple[np.ndarray, float]:
    """Fisher scoring with step halving: the parameters reached, and their log likelihood."""

    def height(parameters: np.ndarray) -> float:
        p = probability(counts.x, parameters, guess)
        return float(log_likelihoods(p, counts.correct, counts.total).sum())

    def moved(step: np.ndarray) -> np.ndarray:
        reached = parameters + step
        if free_lapse:
            reached[2] = min(max(reached[2], 0), MOST_LAPSE)
        return reached

    parameters, best = start, height(start)
    for _ in range(200):
        step, promise = _scoring_step(counts, parameters, guess, free_lapse)
        for _ in range(1 if promise < _SETTLED else 30):
            if (reached := height(trial := moved(step))) > best:
                break
            step /= 2
        else:
            break
        parameters, best = trial, reached
        if promise < _SETTLED:
            break
    return parameters, best


def rough_line(counts: Counts, guess: float) -> np.ndarray:
    """Parameters to start from: a weighted straight line through the empirical logits."""
    # Levels are pooled into a few stretches, since a lone trial's logit is infinite.
    starts = np.arange(0, len(counts.x), 1 + len(counts.x) // _STRETCHES)
    moment, correct, total = (
        np.add.reduceat(values, starts)
        for values in (counts.x * counts.total, counts.correct, counts.total)
    )
    x, margin = moment / total, 0.5 / (total + 1)
    p = np.minimum(np.maximum((correct / total - guess) / (1 - guess), margin), 1 - margin)
    weight, logit = total * p * (1 - p), np.log(p / (1 - p))
    centre, mean = weight @ x / weight.sum(), weight @ logit / weight.sum()
    offset = x - centre
    slope = (weight * offset) @ logit / ((weight * offset) @ offset)
    return np.array([mean - slope * centre, slope, 0.0])


def best_step(counts: Counts, guess: float, lapse: float | None) -> tuple[float, int]:
    """The log likelihood of the best vertical step, and the index of the level that it sits on.

    A step is where the curve ends up as its slope grows without bound, so data that a step fits
    as well as any curve have no finite slope. `counts` is sorted; a `lapse` of None is free.
    """
    # The first row is for a rising step, and the second for a falling one.
    correct, total = (np.array([values, values[::-1]]) for values in counts[1:])
    correct_above, total_above = (
        sums[:, -1:] - sums for sums in (correct.cumsum(axis=1), total.cumsum(axis=1))
    )
    ceiling = (
        np.clip(correct_above / np.maximum(total_above, _TINY), 1 - MOST_LAPSE, 1)
        if lapse is None
        else 1 - lapse
    )
    floor = log_likelihoods(guess, correct, total)
    on_step = log_likelihoods(
        np.minimum(np.maximum(correct / total, guess), ceiling), correct, total
    )
    above = log_likelihoods(ceiling, correct_above, total_above)
    rising, falling = floor.cumsum(axis=1) - floor + on_step + above
    heights = np.maximum(rising, falling[::-1])
    return float(heights.max()), int(heights.argmax())


def _inside(p: np.ndarray | float) -> np.ndarray:
    return np.minimum(np.maximum(p, _TINY), 1 - _TINY)


def _rise(x: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * (parameters[0] + parameters[1] * x))


def _scoring_step(
    counts: Counts, parameters: np.ndarray, guess: float, free_lapse: bool
) -> tuple[np.ndarray, float]:
    """The step, and twice the gain in log likelihood that it promises."""
    gradient, residual, weight = derivatives(counts, parameters, guess)
    score, information = gradient @ residual, (gradient * weight) @ gradient.T
    if free_lapse:
        step = np.linalg.lstsq(information, score)[0]
        outward = parameters[2] <= 0 if step[2] < 0 else parameters[2] >= MOST_LAPSE
        if not outward:
            return step, step @ score
    (a, b), (_, c) = information[:2, :2].tolist()
    first, second, _ = score.tolist()
    # A singular matrix means that the curve has become a step, and can go no further.
    determinant = a * c - b * b
    scale = 1 / determinant if determinant > _TINY * a * c + _TINY**4 else 0.0
    step = np.array([(c * first - b * second) * scale, (a * second - b * first) * scale, 0.0])
    return step, step @ score
