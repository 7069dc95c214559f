"""Central moments of stretches of samples, and their union.

A stretch is summarised as (count, mean, M2, M3, M4), where Mp sums the p-th powers about the
stretch's own mean. Summaries are only ever merged, never subtracted, so neither an offset nor a
loud past costs any precision.
"""

import numpy as np

from glimpsekit.jit import kernel

Moments = tuple[float, float, float, float, float]

_EMPTY = (0.0, 0.0, 0.0, 0.0, 0.0)
_PIECE = 2048  # samples that stay in the first-level cache between their two readings


@kernel
def _merge(a: Moments, b: Moments) -> Moments:
    """Summary of two stretches together, by the binomial shift of each to the joint mean."""
    if a[0] == 0:
        return b
    if b[0] == 0:
        return a
    count = a[0] + b[0]
    step = (b[1] - a[1]) / count
    p, q = -step * b[0], step * a[0]
    return (
        count,
        a[1] - p,
        a[2] + b[2] + a[0] * p * p + b[0] * q * q,
        a[3] + b[3] + p * (3 * a[2] + a[0] * p * p) + q * (3 * b[2] + b[0] * q * q),
        a[4]
        + b[4]
        + p * (4 * a[3] + p * (6 * a[2] + a[0] * p * p))
        + q * (4 * b[3] + q * (6 * b[2] + b[0] * q * q)),
    )


@kernel
def moments(samples: np.ndarray, scale: float) -> Moments:
    """Summary of `samples * scale`, reading memory once."""
    total = _EMPTY
    for start in range(0, len(samples), _PIECE):
        piece = samples[start : start + _PIECE]
        # Summing differences from one sample makes a constant piece's M2 exactly 0.
        first, offset = np.float64(piece[0]), 0.0
        for i in range(len(piece)):
            offset += np.float64(piece[i]) - first
        mean = first + offset / len(piece)
        m2 = m3 = m4 = 0.0
        for i in range(len(piece)):
            d = (np.float64(piece[i]) - mean) * scale
            square = d * d
            m2 += square
            m3 += square * d
            m4 += square * square
        total = _merge(total, (float(len(piece)), mean * scale, m2, m3, m4))
    return total


@kernel
def excess(summary: Moments) -> float:
    """Equation 1 from a summary; NaN for a constant stretch."""
    if summary[2] > 0:
        return summary[0] * (summary[4] / summary[2]) / summary[2] - 3
    return np.nan


@kernel
def _get(rows: np.ndarray, i: int) -> Moments:
    return rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3], rows[i, 4]


@kernel
def _put(rows: np.ndarray, i: int, summary: Moments) -> None:
    rows[i, 0], rows[i, 1], rows[i, 2], rows[i, 3], rows[i, 4] = summary


@kernel
def _slide_row(
    samples: np.ndarray,
    hop: int,
    spare: int,
    done: int,
    state: np.ndarray,
    kurtosis: np.ndarray,
    power: np.ndarray,
) -> None:
    """Kurtosis and variance of the window that ends with each hop; NaN where it is constant.

    A window is `span` whole hops and the last `spare` samples of the hop before them. `state`
    (3, span + 1, 5) holds this round's hops, their last `spare` samples, and the suffixes of the
    round before. Each window is one suffix and this round's prefix (in the first plane's last
    row), so a hop costs a fixed number of merges whatever the span. `done` counts earlier hops.
    """
    hops, tails, suffixes = state[0], state[1], state[2]
    span = len(hops) - 1
    for frame in range(len(kurtosis)):
        end, slot = (frame + 1) * hop, (done + frame) % span
        tail = moments(samples[end - spare : end], 1.0) if spare else _EMPTY
        newest = _merge(moments(samples[end - hop : end - spare], 1.0), tail)
        prefix = _merge(_get(hops, span), newest)
        window = _merge(_get(suffixes, slot), prefix)
        kurtosis[frame] = excess(window)
        power[frame] = window[2] / window[0] if window[2] > 0 else np.nan
        _put(hops, slot, newest)
        _put(tails, slot, tail)
        _put(hops, span, prefix)
        if slot == span - 1:
            later = _EMPTY
            for i in range(span - 1, -1, -1):
                _put(suffixes, i, _merge(_get(tails, i), later))
                later = _merge(_get(hops, i), later)
            _put(hops, span, _EMPTY)


@kernel
def slide(
    rows: np.ndarray,
    hop: int,
    spare: int,
    done: int,
    state: np.ndarray,
    kurtosis: np.ndarray,
    power: np.ndarray,
) -> None:
    """`_slide_row` along the first axis of every array."""
    for i in range(len(rows)):
        _slide_row(rows[i], hop, spare, done, state[i], kurtosis[i], power[i])


@kernel
def band_waveforms(
    x: np.ndarray, poles: np.ndarray, gains: np.ndarray, state: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` (time, channels) with the real part of each gammatone's output.

    The ratemap's own loop never forms the waveforms, only their envelopes. `poles` is (2, channels)
    and `state` (8, channels), with real and imaginary parts in turn.
    """
    for n in range(len(x)):
        sample = x[n] + 1e-60  # keeps the states above the subnormal range in silence
        for c in range(len(gains)):
            re, im = poles[0, c], poles[1, c]
            r1 = re * state[0, c] - im * state[1, c] + sample
            i1 = re * state[1, c] + im * state[0, c]
            r2 = re * state[2, c] - im * state[3, c] + r1
            i2 = re * state[3, c] + im * state[2, c] + i1
            r3 = re * state[4, c] - im * state[5, c] + r2
            i3 = re * state[5, c] + im * state[4, c] + i2
            r4 = re * state[6, c] - im * state[7, c]
            i4 = re * state[7, c] + im * state[6, c]
            # The numerator 1 + 4 p/z + p^2/z^2 is (1 - p/z)^2 + 6 p/z.
            out[n, c] = gains[c] * (r2 + 6 * r4)
            state[0, c], state[1, c], state[2, c], state[3, c] = r1, i1, r2, i2
            state[4, c], state[5, c], state[6, c], state[7, c] = r3, i3, r4 + r3, i4 + i3
