"""From the sparsest sum to the filter that is heard, which must be no worse than one microphone.

A signal's *contrast* is its mean power over its power in the speech's gaps: 1 for a noise that has
nothing to do with the speech. Broadband values are means of its log over the speech band. The
constants were set on development talkers in simulated rooms and diffuse noise.
"""

import math
from typing import Any

import numpy as np

from glimpsekit.enhancement._spectral import outer, power
from glimpsekit.jit import kernel

EAR, GAIN, SPILL, SCORES = range(4)
"""Places in the running values: the chosen microphone, two contrasts, then a score for each."""

_CHANCE_GAIN = 3.0  # contrast that fitting finds in pure noise, times slots over spare microphones
_SPILL_COST = 0.42
_ALIKE, _ALIKE_SPILL_COST = 4.5, 4.0  # nepers of likeness, and what each one beyond adds
_NO_TRUST, _FULL_TRUST = -0.05, 0.1
_LEAST_GAIN = 0.35  # on a bin that holds no speech
_PAUSE_CONTRAST, _USEFUL_CUT = 0.5, 1.5
_PACE, _PACE_IN_PAUSES = 0.6, 0.02
_NOISE_FLOOR, _EAR_PACE = 0.01, 0.06
_FIRST_MARGIN, _SETTLED_MARGIN, _SETTLING_SLOTS = 0.004, 0.04, 150


@kernel
def revise(
    state: Any, w: np.ndarray, image: np.ndarray, overall: np.ndarray, background: np.ndarray
) -> None:
    """Move `state.applied` towards a blend of the sum `w` and the better microphone.

    `image` is the sum's output as each microphone receives it. The sum is trusted as far as it has
    more contrast than that microphone (the gain), and as little of the speech is left in the rest
    (the spill), which reverberation raises.
    """
    verdicts, applied, importance = state.verdicts, state.applied, state.importance
    ear = _better_ear(state, overall, background)
    own, rest = state.forms[0], state.forms[1]
    loud, quiet = power(own, overall), power(own, background)
    at_ear = overall[0, ear, ear]
    contrast = _log_ratio(loud, quiet, importance)
    gain = contrast - _log_ratio(at_ear, background[0, ear, ear], importance)
    slots = 0.0
    for age in state.ages:  # `ages.sum()` would make loading this kernel import scipy.linalg
        slots += age
    gain -= _CHANCE_GAIN * (w.shape[1] - 1) / slots
    spill = _log_ratio(power(rest, overall), power(rest, background), importance)
    verdicts[GAIN] += (gain - verdicts[GAIN]) / 2
    verdicts[SPILL] += (spill - verdicts[SPILL]) / 2
    # Where microphones hardly differ, a difference that rises and falls with the rest is no source
    # of its own. It is a by-product, such as a codec's noise, however sparse it may be.
    cost = _SPILL_COST + _ALIKE_SPILL_COST * max(0.0, _likeness(overall) - _ALIKE)
    merit = verdicts[GAIN] - cost * max(0.0, verdicts[SPILL])
    trust = min(1.0, max(0.0, (merit - _NO_TRUST) / (_FULL_TRUST - _NO_TRUST)))

    # While nobody speaks, a filter that still cancels the noise is worth more than a new one.
    cut = _log_ratio(at_ear, power(outer(applied), overall), importance)
    pace = _PACE_IN_PAUSES if contrast < _PAUSE_CONTRAST and cut > _USEFUL_CUT else _PACE
    for f in range(len(loud)):
        share = trust * max(_LEAST_GAIN, 1 - quiet[f] / loud[f])
        re, im = share * image[0, ear, 0, f], -share * image[1, ear, 0, f]
        for m in range(w.shape[1]):
            real = re * w[0, m, 0, f] - im * w[1, m, 0, f] + (1 - trust if m == ear else 0.0)
            imaginary = re * w[1, m, 0, f] + im * w[0, m, 0, f]
            applied[0, m, 0, f] += pace * (real - applied[0, m, 0, f])
            applied[1, m, 0, f] += pace * (imaginary - applied[1, m, 0, f])


@kernel
def _likeness(overall: np.ndarray) -> float:
    """Log of the microphones' power over the part of it that is no scaled copy of the loudest."""
    count, loudest = overall.shape[1], 0
    sums = np.zeros((count, count))
    for i in range(count):
        for j in range(count):
            for f in range(overall.shape[3]):
                sums[i, j] += overall[0, i, j, f]
        if sums[i, i] > sums[loudest, loudest]:
            loudest = i
    whole = left = 0.0
    for m in range(count):
        whole += sums[m, m]
        left += sums[m, m] - sums[m, loudest] ** 2 / sums[loudest, loudest]
    return math.log(whole / left)


@kernel
def _log_ratio(above: np.ndarray, below: np.ndarray, importance: np.ndarray) -> float:
    mean = 0.0
    for f in range(len(importance)):
        mean += importance[f] * math.log(above[f] / below[f])
    return mean


@kernel
def _better_ear(state: Any, overall: np.ndarray, background: np.ndarray) -> int:
    """The microphone where speech has the largest share. In quiet, a floor makes that the louder.

    A change of microphone is heard, so once the choice has settled it takes a wide margin.
    """
    count, scores = overall.shape[1], state.verdicts[SCORES:]
    best = ear = int(state.verdicts[EAR])
    pace = max(_EAR_PACE, 1 / (0.5 + state.seen[0] / 8))
    for m in range(count):
        share = 0.0
        for f in range(len(state.importance)):
            noise = background[0, m, m, f]
            for other in range(count):
                noise += _NOISE_FLOOR / count * overall[0, other, other, f]
            share += state.importance[f] * (1 - noise / overall[0, m, m, f])
        scores[m] += pace * (share - scores[m])
    for m in range(count):
        if scores[m] > scores[best]:
            best = m
    margin = _FIRST_MARGIN if state.seen[0] < _SETTLING_SLOTS else _SETTLED_MARGIN
    if scores[best] > scores[ear] + margin:
        state.verdicts[EAR] = best
    return int(state.verdicts[EAR])
