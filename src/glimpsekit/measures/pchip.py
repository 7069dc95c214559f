"""Shape-preserving cubic interpolation (Fritsch and Butland 1984).

It equals SciPy's `PchipInterpolator`, whose import would take as long as a whole analysis.
"""

import numpy as np


def pchip(x: np.ndarray, y: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The curve through three or more points with rising `x`. Its end pieces run on beyond them."""
    h = np.diff(x)
    rise = np.diff(y) / h
    left, right = 2 * h[1:] + h[:-1], h[1:] + 2 * h[:-1]
    steady = rise[:-1] * rise[1:] > 0
    mean = np.where(steady, left * rise[1:] + right * rise[:-1], np.inf)
    inner = (left + right) * rise[:-1] * rise[1:] / mean
    slopes = np.array([_end_slope(h, rise), *inner, _end_slope(h[::-1], rise[::-1])])
    k = np.clip(np.searchsorted(x, at) - 1, 0, len(h) - 1)
    t = (at - x[k]) / h[k]
    bend = (1 - t) * (slopes[k] - rise[k]) - t * (slopes[k + 1] - rise[k])
    return y[k] + h[k] * t * (rise[k] + (1 - t) * bend)


def _end_slope(h: np.ndarray, rise: np.ndarray) -> float:
    slope = ((2 * h[0] + h[1]) * rise[0] - h[0] * rise[1]) / (h[0] + h[1])
    if slope * rise[0] <= 0:
        return 0.0
    return 3 * rise[0] if abs(slope) > 3 * abs(rise[0]) else slope
