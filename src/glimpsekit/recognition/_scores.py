"""Log scores of one frame for a block of `LANES` states, under every labelling of its fragments.

A Gaussian's log score is a sum over fragments. Each fragment is therefore summed once as speech
and once as background, and a labelling only adds up its share. The equations are in `evidence`.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from glimpsekit.recognition._vectors import exp, log, normal_cdf
from glimpsekit.simd import LANES, fma, load, maximum, splat, store

# What is held of a cell. The weights named "other" hold if its fragment is background.
Y, SPEECH, BACKGROUND, OTHER_SPEECH, OTHER_BACKGROUND, LOG_SPEECH = range(6)
DELTA, DELTA_WEIGHT, DELTA_BASE, DELTA_FLOOR = range(6, 10)
CELL_FIELDS = 10

# What is held of a Gaussian in one channel, a vector each: 1/sigma, -mu/sigma and ln(1/sigma),
# for the feature and for its delta, and Phi(-mu/sigma).
SCALE, SHIFT, LOG_SCALE, BELOW_ZERO, DELTA_SCALE, DELTA_SHIFT, DELTA_LOG_SCALE = range(7)
GAUSSIAN_FIELDS = 7

LEAST_SCORE = 1e-8  # of an uncertain cell; four of them can be multiplied in float32
LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


@register_jitable
def _sum_cells(
    cells: np.ndarray,
    channels: np.ndarray,
    start: int,
    stop: int,
    gaussians: np.ndarray,
    origin: int,
    gain: float,
    log_gain: float,
) -> tuple[Any, Any]:
    """Log scores of a run of cells, were it the target's and were it not."""
    one, least, minus_half = splat(1.0), splat(LEAST_SCORE), splat(-0.5)
    target, other = splat(0.0), splat(0.0)
    # Products are much cheaper than logarithms, so one of those serves four cells.
    product, other_product = one, one
    waiting = 0
    for i in range(start, stop):
        at = origin + channels[i] * (GAUSSIAN_FIELDS * LANES)
        y = splat(cells[i, Y] * gain)
        scaled = y * load(gaussians, at + SCALE * LANES)
        z = scaled + load(gaussians, at + SHIFT * LANES)
        log_density = fma(z * minus_half, z, splat(-LOG_ROOT_2PI))
        certain = cells[i, BACKGROUND] == 0
        if certain:
            offset = splat(cells[i, LOG_SPEECH] + log_gain)
            target += log_density + load(gaussians, at + LOG_SCALE * LANES) + offset
        if not certain or cells[i, OTHER_BACKGROUND] > 0:
            density = exp(log_density)
            speech = density * scaled
            below = normal_cdf(z, density) - load(gaussians, at + BELOW_ZERO * LANES)
            if not certain:
                score = fma(splat(cells[i, SPEECH]), speech, splat(cells[i, BACKGROUND]) * below)
                product *= maximum(score, least)
            if cells[i, OTHER_BACKGROUND] > 0:
                score = splat(cells[i, OTHER_BACKGROUND]) * below
                other_product *= maximum(fma(splat(cells[i, OTHER_SPEECH]), speech, score), least)
            waiting += 1
            if waiting == 4:
                target += log(product)
                other += log(other_product)
                product, other_product, waiting = one, one, 0
        if cells[i, DELTA_WEIGHT] > 0:
            delta = splat(cells[i, DELTA] * gain)
            z = delta * load(gaussians, at + DELTA_SCALE * LANES)
            z += load(gaussians, at + DELTA_SHIFT * LANES)
            ratio = fma(z * minus_half, z, load(gaussians, at + DELTA_LOG_SCALE * LANES))
            ratio = maximum(
                ratio + splat(cells[i, DELTA_BASE] + log_gain), splat(cells[i, DELTA_FLOOR])
            )
            target = fma(splat(cells[i, DELTA_WEIGHT]), ratio, target)
    if waiting:
        target += log(product)
        other += log(other_product)
    return target, other


@register_jitable
def score_block(
    cells: np.ndarray,
    channels: np.ndarray,
    bounds: np.ndarray,
    alive: int,
    gaussians: np.ndarray,
    log_weights: np.ndarray,
    block: int,
    used: int,
    gain: float,
    sums: np.ndarray,
) -> None:
    """Fill `sums`, (components, labellings, LANES), for the block's `used` components.

    Bit k of a labelling is the k-th fragment. The frame's `cells` are sorted so that those in no
    fragment end at `bounds[0]`, and those of fragment k at `bounds[k + 1]`.
    """
    components, width = gaussians.shape[1], gaussians.shape[2]
    log_gain = np.float32(math.log(gain))
    for component in range(used):
        index = block * components + component
        origin = index * width * GAUSSIAN_FIELDS * LANES
        row = component * sums.shape[1] * LANES
        fixed, _ = _sum_cells(cells, channels, 0, bounds[0], gaussians, origin, gain, log_gain)
        store(sums, row, fixed + load(log_weights, index * LANES))
        for k in range(alive):
            target, other = _sum_cells(
                cells, channels, bounds[k], bounds[k + 1], gaussians, origin, gain, log_gain
            )
            for at in range(row, row + (LANES << k), LANES):
                before = load(sums, at)
                store(sums, at, before + other)
                store(sums, at + (LANES << k), before + target)


@register_jitable
def mixture_score(sums: np.ndarray, used: int, labelling: int) -> Any:
    """Log of the sum over components, for one labelling."""
    step = sums.shape[1] * LANES
    first = labelling * LANES
    peak = load(sums, first)
    for component in range(1, used):
        peak = maximum(peak, load(sums, first + component * step))
    mass = splat(0.0)
    for component in range(used):
        mass += exp(load(sums, first + component * step) - peak)
    return peak + log(mass)
