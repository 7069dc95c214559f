"""Equations 2 to 5 of Li and Lutman (2006), on the fourth moments of whitened signals.

`moments` is (pairs, pairs): the mean of x_i x_j x_k x_l for each i <= j and k <= l. It holds all
that the equations ask of the samples, so an iteration's cost does not depend on their number.
"""

import numpy as np

from glimpsekit.jit import kernel

_LEAST_CHANGE = 1e-13
_LEAST_STEP = 1e-6
_BISECTIONS = 40


@kernel
def kurtosis_and_gradient(moments: np.ndarray, w: np.ndarray, gradient: np.ndarray) -> float:
    """Return equation 2 for a unit `w`, and put equation 3, E[x (w'x)^3], in `gradient`."""
    size, pair = len(w), 0
    square = np.empty(len(moments))
    for i in range(size):
        gradient[i] = 0
        for j in range(i, size):
            square[pair] = w[i] * w[j] * (1 if i == j else 2)
            pair += 1
    fourth, pair = 0.0, 0
    for i in range(size):
        for j in range(i, size):
            mean = 0.0  # of x_i x_j (w'x)^2
            for other in range(len(square)):
                mean += moments[pair, other] * square[other]
            gradient[i] += mean * w[j]
            if i != j:
                gradient[j] += mean * w[i]
            fourth += mean * square[pair]
            pair += 1
    return fourth - 3


@kernel
def climb(
    moments: np.ndarray, taken: np.ndarray, step: float, path: np.ndarray, values: np.ndarray
) -> int:
    """Fill `path` with iterates from `path[0]` on, and `values` with their kurtosis; count them.

    Iterates stay orthogonal to the rows of `taken`. A negative `step` descends. An iterate is kept
    only if it improves on the last, and otherwise the step is halved.
    """
    gradient, trial = np.empty(path.shape[1]), np.empty(path.shape[1])
    _normalise(path[0], taken)
    values[0] = kurtosis_and_gradient(moments, path[0], gradient)
    count = 1
    while count < len(path) and abs(step) > _LEAST_STEP:
        for i in range(len(gradient)):
            path[count, i] = path[count - 1, i] + step * gradient[i]  # equation 4
        _normalise(path[count], taken)  # equation 5
        values[count] = kurtosis_and_gradient(moments, path[count], trial)
        change = (values[count] - values[count - 1]) / step
        if abs(change) < _LEAST_CHANGE:
            break
        if change > 0:
            gradient, trial = trial, gradient
            count += 1
        else:
            step /= 2
    return count


@kernel
def bisect(moments: np.ndarray, below: np.ndarray, above: np.ndarray, target: float) -> np.ndarray:
    """The unit vector between two others at which the kurtosis crosses `target`."""
    gradient, nothing = np.empty(len(above)), np.empty((0, len(above)))
    for _ in range(_BISECTIONS):
        middle = np.empty(len(above))
        for i in range(len(above)):
            middle[i] = below[i] + above[i]
        _normalise(middle, nothing)
        if kurtosis_and_gradient(moments, middle, gradient) < target:
            below = middle
        else:
            above = middle
    return above


@kernel
def _normalise(w: np.ndarray, taken: np.ndarray) -> None:
    for row in range(len(taken)):
        shared = 0.0
        for i in range(len(w)):
            shared += taken[row, i] * w[i]
        for i in range(len(w)):
            w[i] -= shared * taken[row, i]
    length = 0.0
    for i in range(len(w)):
        length += w[i] * w[i]
    for i in range(len(w)):
        w[i] /= length**0.5
