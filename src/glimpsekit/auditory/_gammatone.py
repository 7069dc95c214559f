"""The gammatone bank, its envelope and its smoothing, as one vector loop.

The definition, for pole p and input x, is u = x * (1 + 4 p/z + p^2/z^2) / (1 - p/z)^4. Over a short
span of samples, write each stage's output as p^n s[n]. The pole then drops out of the recursion:

    s1 += x[n] p^-n      s2 += s1      s3 += s2      s4 += s3      u = p^n (s2[n] + 6 s4[n-1])

The last form holds as 1 + 4/z + 1/z^2 is a second difference plus 6/z, and s4's second difference
is s2. The four complex products of each sample become additions, and |p|^n joins the weights with
which |u| enters the smoother. After each span the states are multiplied by p^length, which keeps
them in range. Nothing is approximated. Each lane of a vector is one channel.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from glimpsekit.auditory.front_end import SMOOTHING_S, FrontEnd, decay_per_s
from glimpsekit.jit import ordered_kernel
from glimpsekit.simd import LANES, fma, load, splat, sqrt, store

STATES = 9
"""Vectors of state for each group of channels: four complex stages and the smoother."""

_LONGEST_SPAN = 128
_MOST_GROWTH = 24.0  # nepers of p^-n in a span, so that squares stay well within float32


class Bank(NamedTuple):
    """Constant tables. A frame is some spans of one length and a last that may be shorter."""

    centres_hz: np.ndarray
    hop: int
    steps: np.ndarray  # (groups, span, 4, LANES): p^-n as re and im, then the two weights of |u|
    turns: np.ndarray  # (groups, 2, 2, LANES): p^length as re and im, for a full and a last span
    smoother: np.ndarray  # (2, 4): its coefficients for a full and a last span


@functools.lru_cache(maxsize=64)
def design(front_end: FrontEnd, rate_hz: int) -> Bank:
    """The tables for one bank at one rate."""
    centres, hop = front_end.centres_hz(rate_hz), front_end.hop(rate_hz)
    lanes = np.pad(centres, (0, -len(centres) % LANES), mode="edge").reshape(-1, 1, LANES)
    b = decay_per_s(lanes) / rate_hz
    exponent = -b + 2j * np.pi * lanes / rate_hz
    rate = 1 / (SMOOTHING_S * rate_hz)
    longest = max(1, min(_LONGEST_SPAN, int(_MOST_GROWTH / max(b.max(), rate))))
    span = math.ceil(hop / math.ceil(hop / longest))
    lengths = np.array([span, hop % span or span])

    n = np.arange(span)[:, None]
    unwind = np.exp(-exponent * (n - span / 4)) * b**4 / 3
    rewind = np.exp(-b * (n - span / 4))
    # With d = exp(-rate), a span of L envelope samples e takes the smoother from s to
    #   d^L s + (1 - d) d^(L-1) (A + B),     A = sum e,    B = sum (d^-n - 1) e,
    # and the smoother's outputs add up to
    #   s d (1 - d^L) / (1 - d) + (1 - d^L) A - d^L B.
    steps = np.stack([unwind.real, unwind.imag, rewind, rewind * np.expm1(rate * n)], axis=2)
    turn = np.exp(exponent * lengths[:, None])
    d, kept = math.exp(-rate), np.exp(-rate * lengths)
    smoother = np.stack([kept, (1 - d) * kept / d, d * (1 - kept) / (1 - d), 1 - kept], axis=1)
    turns = np.stack([turn.real, turn.imag], axis=2)
    return Bank(centres, hop, _aligned(steps), _aligned(turns), _aligned(smoother))


def _aligned(table: np.ndarray) -> np.ndarray:
    """A float32 copy that starts on a cache line, so that no vector load straddles two."""
    spare = np.empty(table.size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    spare[start : start + table.size] = table.ravel()
    return spare[start : start + table.size].reshape(table.shape)


@ordered_kernel
def filter_frames(
    x: np.ndarray,
    hop: int,
    steps: np.ndarray,
    turns: np.ndarray,
    smoother: np.ndarray,
    state: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` (channels, frames) with the linear ratemap of `x`, and carry `state` on."""
    span = steps.shape[1]
    zero, six, per_sample = splat(0.0), splat(6.0), splat(1.0 / hop)
    # In digital silence these two hold the states and the squares above the subnormal range,
    # where processors slow down. Both are far below the ratemap's floor.
    seed, last_seed = splat(1e-30), splat(1e-17)
    lanes = np.empty(LANES, np.float32)
    for group in range(len(steps)):
        at = group * STATES * LANES
        r1, i1 = load(state, at), load(state, at + LANES)
        r2, i2 = load(state, at + 2 * LANES), load(state, at + 3 * LANES)
        r3, i3 = load(state, at + 4 * LANES), load(state, at + 5 * LANES)
        r4, i4 = load(state, at + 6 * LANES), load(state, at + 7 * LANES)
        smoothed = load(state, at + 8 * LANES)
        for frame in range(out.shape[1]):
            frame_sum = zero
            for start in range(0, hop, span):
                length = min(span, hop - start)
                plain = weighted = zero
                first, row = frame * hop + start, group * span * 4 * LANES
                for n in range(length):
                    sample = splat(x[np.uint64(first + n)])
                    r1 = fma(sample, load(steps, row), r1)
                    i1 = fma(sample, load(steps, row + LANES), i1)
                    r2, i2 = r2 + r1, i2 + i1
                    real, imaginary = r2 + r4, i2 + i4
                    r3, i3 = fma(six, r2, r3), fma(six, i2, i3)  # so stages 3 and 4 hold 6 s
                    r4, i4 = r4 + r3, i4 + i3
                    size = sqrt(fma(real, real, imaginary * imaginary))
                    plain = fma(size, load(steps, row + 2 * LANES), plain)
                    weighted = fma(size, load(steps, row + 3 * LANES), weighted)
                    row += 4 * LANES

                last = int(length < span)
                kept = splat(smoother[last, 0])
                frame_sum += fma(
                    splat(smoother[last, 2]), smoothed, splat(smoother[last, 3]) * plain
                )
                frame_sum -= kept * weighted
                smoothed = fma(kept, smoothed, splat(smoother[last, 1]) * (plain + weighted))

                c = load(turns, (group * 4 + last * 2) * LANES)
                s = load(turns, (group * 4 + last * 2 + 1) * LANES)
                r1, i1 = fma(c, r1, seed) - s * i1, fma(c, i1, fma(s, r1, seed))
                r2, i2 = c * r2 - s * i2, fma(c, i2, s * r2)
                r3, i3 = c * r3 - s * i3, fma(c, i3, s * r3)
                r4, i4 = fma(c, r4, last_seed) - s * i4, fma(c, i4, fma(s, r4, last_seed))
            store(lanes, 0, frame_sum * per_sample)
            for lane in range(min(LANES, len(out) - group * LANES)):
                out[group * LANES + lane, frame] = lanes[lane]
        for index, vector in enumerate((r1, i1, r2, i2, r3, i3, r4, i4, smoothed)):
            store(state, at + index * LANES, vector)
