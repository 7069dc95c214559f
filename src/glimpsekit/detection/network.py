"""The network, written once against the array namespace: NumPy runs it, and JAX trains it.

A stack of residual blocks works in steps of two frames. Each block mixes a step with one earlier
and one later step and with the window's mean, then applies a gated perceptron. The last layer gives
each cell an offset and the slopes with which its own level and contrasts enter its log odds, so
that the stack need not carry every cell's detail.
"""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from glimpsekit.detection.features import CHANNELS, PLANES, STATISTICS, STRIDE, Features

WIDTH = 192
HIDDEN = 256
DILATIONS = (1, 2, 4, 8, 1, 16, 2, 4, 1)
_OUTPUTS = 5  # two offsets, and three slopes

Weights = Mapping[str, Any]


def shapes(width: int, hidden: int) -> dict[str, tuple[int, ...]]:
    """The name and shape of every array of weights."""
    outputs = STRIDE * _OUTPUTS * CHANNELS
    named: dict[str, tuple[int, ...]] = {
        "cells": (STRIDE * PLANES * CHANNELS, width),
        "statistics": (STATISTICS, width),
        "input_bias": (width,),
        "output": (width, outputs),
        "output_bias": (outputs,),
    }
    for block in range(len(DILATIONS)):
        named |= {f"{name}{block}": (width,) for name in ("before", "now", "after", "mean")}
        named |= {f"{name}{block}": (width, hidden) for name in ("gate", "value")}
        named |= {f"gate_bias{block}": (hidden,), f"back{block}": (hidden, width)}
    return named


def initial_weights(
    rng: np.random.Generator, *, width: int = WIDTH, hidden: int = HIDDEN
) -> dict[str, np.ndarray]:
    """Random weights, with which each block starts close to doing nothing."""
    spreads = {"before": 0.6, "now": 0.8, "after": 0.6, "mean": 0.4, "gate": 1.0, "value": 1.0}
    spreads |= {"cells": 0.7, "statistics": 0.3, "back": 0.2, "output": 0.05}
    weights = {}
    for name, shape in shapes(width, hidden).items():
        spread = spreads.get(name.rstrip("0123456789"), 0.0) / math.sqrt(math.prod(shape[:-1]))
        weights[name] = rng.standard_normal(shape, np.float32) * spread
    return weights


def forward(
    weights: Weights, features: Features, matmul: Callable[[Any, Any], Any] = operator.matmul
) -> tuple[Any, Any]:
    """Log odds that each cell is a glimpse, and the logit of its gain, as (..., frames, channels).

    Training passes a `matmul` of lower precision.
    """
    cells, statistics = features
    xp = cells.__array_namespace__()
    steps = xp.reshape(cells, (*cells.shape[:-3], -1, STRIDE * PLANES * CHANNELS))
    state = matmul(steps, weights["cells"])
    state += (statistics @ weights["statistics"] + weights["input_bias"])[..., None, :]
    for block, dilation in enumerate(DILATIONS):
        scaled = _normalised(state)
        mixed = scaled * weights[f"now{block}"]
        mixed += _delayed(scaled, dilation) * weights[f"before{block}"]
        mixed += _delayed(scaled, -dilation) * weights[f"after{block}"]
        mixed += xp.mean(scaled, axis=-2, keepdims=True) * weights[f"mean{block}"]
        gate = xp.maximum(matmul(mixed, weights[f"gate{block}"]) + weights[f"gate_bias{block}"], 0)
        gate *= matmul(mixed, weights[f"value{block}"])
        state += matmul(gate, weights[f"back{block}"])

    last = matmul(_normalised(state), weights["output"]) + weights["output_bias"]
    last = xp.reshape(last, (*cells.shape[:-2], _OUTPUTS, CHANNELS))
    level = cells[..., 0, :]
    detail = last[..., 2, :] * level
    detail += last[..., 3, :] * (_delayed(level, 1) - level)
    detail += last[..., 4, :] * (_delayed(level, -1) - level)
    return last[..., 0, :] + 2 * detail, last[..., 1, :] + detail


def _normalised(state: Any) -> Any:
    xp = state.__array_namespace__()
    return state * (1 / xp.sqrt(xp.vecdot(state, state) / state.shape[-1] + 1e-4))[..., None]


def _delayed(values: Any, steps: int) -> Any:
    """`values` moved later along their second-last axis, or earlier, with zeros coming in."""
    xp = values.__array_namespace__()
    zeros = xp.zeros_like(values[..., : abs(steps), :])
    parts = [zeros, values[..., :-steps, :]] if steps > 0 else [values[..., -steps:, :], zeros]
    return xp.concat(parts, axis=-2)
