"""How well scores separate two classes: the ROC curve and its two summaries.

A higher score means "more likely positive". Scores and labels have one shape, of any rank.
"""

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.errors import InputError, UndefinedError, check_number


def roc_curve(scores: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """False-alarm and hit rates, rising from 0 to 1, as a threshold falls past each score."""
    positives, negatives = _split(scores, labels)
    thresholds = np.unique(np.concatenate([positives, negatives]))
    false_alarms, hits = (
        np.append(1 - np.searchsorted(side, thresholds) / side.size, 0.0)[::-1]
        for side in (negatives, positives)
    )
    return false_alarms, hits


def auc(scores: ArrayLike, labels: ArrayLike) -> float:
    """Area under the ROC curve: the chance that a positive outscores a negative, a tie as half."""
    false_alarms, hits = roc_curve(scores, labels)
    return float(np.trapezoid(hits, false_alarms))


def hits_minus_false_alarms(
    scores: ArrayLike, labels: ArrayLike, *, threshold: float | None = None
) -> float:
    """Hit rate minus false-alarm rate when scores above `threshold` are called positive.

    Without a threshold, the best one for these very scores is taken (Youden's J).
    """
    if threshold is None:
        false_alarms, hits = roc_curve(scores, labels)
        return float(np.max(hits - false_alarms))
    threshold = check_number("threshold", threshold)
    positives, negatives = _split(scores, labels)
    return float(np.mean(positives > threshold) - np.mean(negatives > threshold))


def _split(scores: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Sorted scores of the positives and of the negatives."""
    scores, labels = np.asarray(scores), np.asarray(labels)
    if scores.shape != labels.shape:
        raise InputError(
            f"scores have shape {scores.shape} and labels {labels.shape}; give one label a score"
        )
    if np.isnan(scores).any():
        raise InputError("some scores are NaN; leave them out, with their labels")
    positive = labels.astype(bool)
    if (positive != labels).any():
        raise InputError("labels hold values other than 0 and 1; give true or false for each score")
    if positive.all() or not positive.any():
        raise UndefinedError("the labels are all of one class; give positives and negatives")
    return np.sort(scores[positive]), np.sort(scores[~positive])
