"""Glimpses: the cells where the speech's ratemap exceeds the masker's (Cooke 2006)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glimpsekit.auditory import (
    FLOOR_DB,
    Mask,
    Ratemap,
    erb_rate,
    erb_rate_to_hz,
    label_regions,
    ratemap,
)
from glimpsekit.auditory.regions import region_extents
from glimpsekit.errors import InputError, check_count, check_number, check_type
from glimpsekit.scenes.scene import Scene, check_scene

THRESHOLD_DB = 3.0
_BLOCK_FRAMES = 4096


def glimpses(
    scene: Scene, *, threshold_db: float = THRESHOLD_DB, least_area: int = 1, **front_end: Any
) -> Mask:
    """The cells where the target exceeds the masker by more than `threshold_db`.

    A glimpse is a 4-connected region of such cells; those under `least_area` cells are dropped.
    `.proportion` is the glimpse proportion. `front_end` takes the options of `ratemap`.
    """
    check_scene(scene)
    target, masker = ratemap(scene.target, **front_end), ratemap(scene.masker, **front_end)
    cells = glimpsed(target, masker, threshold_db=threshold_db, least_area=least_area)
    return Mask(cells, target.centres_hz, target.hop_s)


def glimpsed(
    target: Ratemap,
    masker: Ratemap,
    *,
    threshold_db: float = THRESHOLD_DB,
    least_area: int = 1,
    gain_db: float = 0.0,
) -> np.ndarray:
    """`glimpses` from ratemaps that are at hand, as a boolean array. `gain_db` is the masker's."""
    threshold_db = check_number("threshold_db", threshold_db)
    cells = np.empty(target.db.shape, bool)
    for first in range(0, target.frames, _BLOCK_FRAMES):  # so that an hour needs no second copy
        block = np.s_[..., first : first + _BLOCK_FRAMES]
        noise = replace(masker, db=masker.db[block]).gained(gain_db)
        np.greater(target.db[block], noise.db + threshold_db, out=cells[block])
    if check_count("least_area", least_area) > 1:
        for layer in cells.reshape(-1, *cells.shape[-2:]):
            labels, count = label_regions(layer)
            layer[:] = np.append(False, region_extents(labels, count)[0] >= least_area)[labels]
    return cells


def masker_gain_for_gp(ears: Iterable[tuple[Ratemap, Ratemap]], gp: float) -> float:
    """The gain in dB on the masker that leaves a glimpse proportion of `gp` over all ears.

    Each ear is (target, masker). A ratemap scales with gain, so this is a quantile of cells' SNRs.
    """
    target, masker = np.stack([(target.db, masker.db) for target, masker in ears], axis=1)
    audible, masked = target > FLOOR_DB + THRESHOLD_DB, masker > FLOOR_DB
    margins_db = (target - masker)[audible & masked] - THRESHOLD_DB
    always, cells = np.count_nonzero(audible & ~masked), audible.size
    wanted = round(check_number("gp", gp, low=0, high=1) * cells) - always
    if not 0 < wanted < len(margins_db):
        raise InputError(
            f"a glimpse proportion of {gp:g} is out of reach; this speech and noise give more than "
            f"{always / cells:.3f} and less than {(always + len(margins_db)) / cells:.3f}"
        )
    pair = [len(margins_db) - wanted - 1, len(margins_db) - wanted]
    return float(np.partition(margins_db, pair)[pair].mean())


@dataclass(frozen=True, eq=False)
class GlimpseShapes:
    """Where each glimpse lies and how large it is: an entry each, in order of onset.

    A glimpse reaches halfway, in ERB rate, to the channels beyond its outermost.
    """

    area: np.ndarray
    start_s: np.ndarray
    duration_s: np.ndarray
    channels: np.ndarray
    low_hz: np.ndarray
    high_hz: np.ndarray
    bandwidth_hz: np.ndarray
    bandwidth_erb: np.ndarray

    def __len__(self) -> int:
        return len(self.area)

    def records(self) -> list[dict[str, float]]:
        """A row for each glimpse, as `write_table` and pandas take them."""
        rows = zip(*(column.tolist() for column in vars(self).values()), strict=True)
        return [dict(zip(vars(self), row, strict=True)) for row in rows]


def glimpse_shapes(mask: Mask) -> GlimpseShapes:
    """Area in cells, duration and bandwidth of each region where a mono mask is above one half."""
    check_type("the mask", mask, Mask, "glimpses(scene), or any other Mask")
    if mask.values.ndim != 2:
        raise InputError("the mask has several audio channels; give one ear's, or .in_either_ear()")
    area, low, high, start, end = region_extents(*label_regions(mask.values > 0.5))
    rates = erb_rate(mask.centres_hz)
    step = (rates[-1] - rates[0]) / (len(rates) - 1) if len(rates) > 1 else 1.0
    low_hz = np.maximum(erb_rate_to_hz(rates[low] - step / 2), 0)
    high_hz = erb_rate_to_hz(rates[high] + step / 2)
    shapes = (
        area,
        start * mask.hop_s,
        (end - start + 1) * mask.hop_s,
        high - low + 1,
        low_hz,
        high_hz,
        high_hz - low_hz,
        (high - low + 1) * step,
    )
    order = np.argsort(start, kind="stable")
    return GlimpseShapes(*(column[order] for column in shapes))
