"""Where a patch lies: rectangles of cells, each named by the cell at its centre.

A patch of F channels at channel c covers c - F//2 to c - F//2 + F - 1, and likewise in time.
"""

from collections.abc import Sequence
from numbers import Number

import numpy as np

from glimpsekit.errors import InputError, check_count

CHANNELS = 64

Sizes = int | Sequence[int]
"""One number for all channels, or one for each of the 64."""

Shape = tuple[int, int]
"""A patch's extent in channels and in frames."""


def per_channel(name: str, sizes: Sizes, *, high: float = np.inf) -> tuple[int, ...]:
    """`sizes` checked and written out for every channel."""
    values = [sizes] * CHANNELS if isinstance(sizes, Number | str) else np.ravel(sizes).tolist()
    if len(values) != CHANNELS:
        raise InputError(f"{name} has {len(values)} values; give one, or {CHANNELS}: one a channel")
    return tuple(check_count(name, value, high=high) for value in values)


def channel_shapes(channels: Sizes, frames: Sizes) -> dict[int, Shape]:
    """The shape at each channel where a patch of that shape fits inside the bank."""
    sizes = per_channel("channels", channels, high=CHANNELS), per_channel("frames", frames)
    return {
        centre: shape
        for centre, shape in enumerate(zip(*sizes, strict=True))
        if centre in range(CHANNELS)[centres(shape[0], CHANNELS)]
    }


def centres(extent: int, length: int) -> slice:
    """The places along an axis of `length` at which a patch of `extent` fits."""
    return slice(extent // 2, extent // 2 + max(0, length - extent + 1))


def covered(centre: int, extent: int) -> slice:
    """The places that a patch of `extent` covers."""
    return slice(centre - extent // 2, centre - extent // 2 + extent)


def running_sums(values: np.ndarray) -> np.ndarray:
    """A summed-area table over the last two axes: all cells below and before each corner."""
    sums = np.zeros((*values.shape[:-2], values.shape[-2] + 1, values.shape[-1] + 1))
    np.cumsum(values, axis=-1, dtype=float, out=sums[..., 1:, 1:])
    return np.cumsum(sums, axis=-2, out=sums)


def patch_means(values: np.ndarray, shapes: dict[int, Shape]) -> np.ndarray:
    """Mean of (..., channels, frames) `values` in the patch at each cell; NaN where none fits."""
    sums = running_sums(values)
    means = np.full(values.shape, np.nan, np.float32)
    for centre, (channels, frames) in shapes.items():
        rows = covered(centre, channels)
        band = sums[..., rows.stop, :] - sums[..., rows.start, :]
        boxes = band[..., frames:] - band[..., :-frames]
        means[..., centre, centres(frames, values.shape[-1])] = boxes / (channels * frames)
    return means
