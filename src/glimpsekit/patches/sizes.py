"""Which patch sizes stay clean, and which tolerance divides cells best (section 3 of the paper)."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.auditory.model_grid import MODEL_RATE_HZ
from glimpsekit.errors import InputError, check_count, check_number
from glimpsekit.parallel import Progress, map_ordered
from glimpsekit.patches._size_kernels import count_clean
from glimpsekit.patches.dominance import (
    CLEAN_ABOVE,
    TOLERANCE_DB,
    Sources,
    excess_db,
    source_sounds,
)
from glimpsekit.patches.features import CENTRES_HZ
from glimpsekit.patches.scenes import GROUPS
from glimpsekit.patches.shapes import CHANNELS, centres, running_sums
from glimpsekit.scenes import Scene
from glimpsekit.stats import Interval, bootstrap_interval

SIZES = range(2, 17)
TOLERANCES_DB = np.arange(1, 121) / 10
SHAPE_SHARE = 0.4  # How often the paper's 16 x 4 patch is clean in two-talker mixtures at 0 dB.
_SMOOTHED = 2  # Channels on each side that help to choose a channel's shape.


@dataclass(frozen=True, eq=False, repr=False)
class SizeSurvey:
    """Counts from `survey_sizes`. Each has a first axis of up to 20 groups of scenes.

    `clean` and `patches` are (groups, patch channels, patch frames, centre channel), indexed by the
    sizes themselves. `unique` is (groups, tolerances): the `cells` that just one source explains.
    """

    clean: np.ndarray
    patches: np.ndarray
    unique: np.ndarray
    cells: np.ndarray
    centres_hz: np.ndarray

    @property
    def unique_shares(self) -> np.ndarray:
        """Share of cells that exactly one source explains, at each of `TOLERANCES_DB`."""
        return self.unique.sum(axis=0) / self.cells.sum()

    @property
    def best_tolerance_db(self) -> float:
        """The paper's epsilon: the tolerance that gives the most cells to exactly one source."""
        return float(TOLERANCES_DB[self.unique_shares.argmax()])

    def share(self, channels: int, frames: int) -> float:
        """Share of the patches of this size that are clean; NaN if no scene is long enough."""
        size = slice(None), _size("channels", channels), _size("frames", frames)
        return float(_ratio(self.clean[size].sum(), self.patches[size].sum()))

    def share_by_channel(self, channels: int, frames: int) -> np.ndarray:
        """`share` at each centre channel; NaN where the patch does not fit."""
        size = slice(None), _size("channels", channels), _size("frames", frames)
        return _ratio(self.clean[size].sum(axis=0), self.patches[size].sum(axis=0))

    def shapes(self, share: float = SHAPE_SHARE) -> dict[str, list[int]]:
        """For each channel, the largest patch that is clean at least `share` of the time.

        Gives "channels" and "frames", 64 of each, as `PatchModel.fit(sounds, **shapes)` takes them.
        A channel with no such patch gets 2 x 2.
        """
        check_number("share", share, low=0, high=1)
        clean, patches = (c.sum(axis=0)[SIZES[0] :, SIZES[0] :] for c in (self.clean, self.patches))
        chosen = []
        for centre in range(CHANNELS):
            near = slice(max(0, centre - _SMOOTHED), centre + _SMOOTHED + 1)
            shares = np.nan_to_num(_ratio(clean[..., near].sum(-1), patches[..., near].sum(-1)))
            allowed = (shares >= share) & (patches[..., centre] > 0)
            merit = (np.outer(SIZES, SIZES) + shares / 2) * allowed  # Of equal areas, the cleaner.
            chosen.append(np.unravel_index(merit.argmax(), merit.shape))
        return {
            name: [SIZES[c[i]] for c in chosen] for i, name in enumerate(("channels", "frames"))
        }

    def records(self) -> list[dict[str, Any]]:
        """A row for each size."""
        return [
            {"channels": channels, "frames": frames, "clean_share": self.share(channels, frames)}
            for channels in SIZES
            for frames in SIZES
        ]

    def channel_records(self) -> list[dict[str, Any]]:
        """A row for each size at each channel where it fits."""
        return [
            {"channel": centre, **size, "clean_share": float(share)}
            for size in self.records()
            for centre, share in enumerate(self.share_by_channel(size["channels"], size["frames"]))
            if not np.isnan(share)
        ]

    def tolerance_records(self) -> list[dict[str, Any]]:
        """A row for each tolerance."""
        pairs = zip(TOLERANCES_DB.tolist(), self.unique_shares.tolist(), strict=True)
        return [{"tolerance_db": tolerance, "unique_share": share} for tolerance, share in pairs]

    def interval(self, statistic: Callable[[SizeSurvey], float]) -> Interval:
        """A statistic of the survey, with a 95% interval from resampling its groups of scenes."""
        counts = self.clean, self.patches, self.unique, self.cells

        def of_groups(groups: np.ndarray) -> float:
            times = np.bincount(groups, minlength=len(self.cells))
            clean, patches, unique, cells = (np.tensordot(times, c, 1)[None] for c in counts)
            return statistic(SizeSurvey(clean, patches, unique, cells, self.centres_hz))

        return bootstrap_interval(np.arange(len(self.cells)), of_groups, resamples=400)

    def shape_records(self, share: float = SHAPE_SHARE) -> list[dict[str, Any]]:
        """A row for each channel: its shape from `shapes`, and how often that is clean there."""
        sizes = zip(*self.shapes(share).values(), strict=True)
        return [
            {
                "channel": centre,
                "centre_hz": float(self.centres_hz[centre]),
                "channels": channels,
                "frames": frames,
                "clean_share": float(self.share_by_channel(channels, frames)[centre]),
            }
            for centre, (channels, frames) in enumerate(sizes)
        ]

    def __repr__(self) -> str:
        return f"SizeSurvey({self.cells.sum():,} cells, best tolerance {self.best_tolerance_db} dB)"


def survey_sizes(
    scenes: Scene | Sequence[Sources | Callable[[], Sources]],
    *,
    tolerance_db: float = TOLERANCE_DB,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> SizeSurvey:
    """Count the clean patches of every size from 2 x 2 to 16 x 16, and try every tolerance.

    Each of `scenes` is a `Scene`, a list of any number of sources, or a function that makes one.
    """
    scenes = [scenes] if isinstance(scenes, Scene) else list(scenes)
    if not scenes:
        raise InputError("there are no scenes; give at least one")
    count = partial(_count, check_number("tolerance_db", tolerance_db, low=0))
    results = map_ordered(count, scenes, executor=executor, progress=progress, label="Counting")
    totals: list[np.ndarray] = []
    for index, counts in enumerate(results):
        if not totals:
            totals = [np.zeros((min(GROUPS, len(scenes)), *np.shape(c)), np.int64) for c in counts]
        for total, more in zip(totals, counts, strict=True):
            total[index % GROUPS] += more
    clean, patches, unique, cells = totals
    return SizeSurvey(clean, patches, unique, cells, CENTRES_HZ)


def on_model_channels(scene: Sources) -> tuple[list[Sound], int]:
    """The sources at a rate whose channels are a model's, and how many of those they reach.

    Below 16 kHz a ratemap has narrower channels, whose shapes would not carry over to a model.
    """
    sounds = source_sounds(scene)
    heard = int(np.searchsorted(CENTRES_HZ, sounds[0].rate_hz / 2, side="right"))
    return [sound.resampled(max(sound.rate_hz, MODEL_RATE_HZ)) for sound in sounds], heard


def _count(tolerance_db: float, scene: Sources | Callable[[], Sources]) -> tuple[Any, ...]:
    sources, heard = on_model_channels(scene() if callable(scene) else scene)
    mixture, excess = excess_db(sources)
    excess = excess[:, :heard]
    extents = np.arange(SIZES[-1] + 1)
    needed = (CLEAN_ABOVE * np.outer(extents, extents) + 1e-9).astype(np.int32) + 1
    clean = count_clean(running_sums(excess < tolerance_db).astype(np.int32), needed)
    clean = np.pad(clean, ((0, 0), (0, 0), (0, CHANNELS - heard)))
    patches = np.zeros_like(clean)
    for height in range(len(extents)):
        places = np.maximum(0, mixture.frames - extents + 1)
        patches[height, :, centres(height, heard)] = places[:, None]
    # A cell has one owner once the tolerance passes its least excess, until it passes the next.
    least = np.sort(excess.reshape(len(excess), -1), axis=0)[:2]
    passed = np.array([np.searchsorted(np.sort(row), TOLERANCES_DB) for row in least])
    unique = passed[0] - passed[1:].sum(axis=0)
    return clean, patches, unique, excess[0].size


def _size(name: str, value: int) -> int:
    return check_count(name, value, low=SIZES[0], high=SIZES[-1])


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)
