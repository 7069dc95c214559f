"""The sample loop of ITU-T P.56, method B."""

import numpy as np

from glimpsekit.jit import kernel


@kernel
def count_active(
    samples: np.ndarray, thresholds: np.ndarray, smoothing: float, hangover: int
) -> np.ndarray:
    """For each rising threshold, the samples within `hangover` of the envelope reaching it."""
    count = len(thresholds)
    active = np.zeros(count, np.int64)
    # Only crossings do any work: `since` is where a threshold's present run of activity began,
    # and `until` where its hangover ends.
    since = np.zeros(count, np.int64)
    until = np.zeros(count, np.int64)
    first = second = 0.0
    reached = 0
    for n in range(len(samples)):
        # The offset keeps the envelope out of the subnormal range in digital silence.
        first = smoothing * first + (1 - smoothing) * (abs(samples[n]) + 1e-100)
        second = smoothing * second + (1 - smoothing) * first
        while reached < count and second >= thresholds[reached]:
            if n >= until[reached]:
                active[reached] += until[reached] - since[reached]
                since[reached] = n
            reached += 1
        while reached > 0 and second < thresholds[reached - 1]:
            reached -= 1
            until[reached] = min(n + hangover, len(samples))
    for j in range(count):
        active[j] += (len(samples) if j < reached else until[j]) - since[j]
    return active
