"""How many components each channel needs, by cross-validation (section 4.2 of the paper)."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from glimpsekit.errors import check_count
from glimpsekit.gmm import Selection
from glimpsekit.gmm.selection import assign_folds, check_counts, held_out_likelihood
from glimpsekit.parallel import Progress, Seed, child_seeds
from glimpsekit.patches.checkpoints import Parts, Runner
from glimpsekit.patches.densities import ChannelFit
from glimpsekit.patches.features import CENTRES_HZ, Speech, read_tape
from glimpsekit.patches.settings import Settings
from glimpsekit.patches.shapes import CHANNELS, Sizes
from glimpsekit.storage import PathLike, fingerprint


@dataclass(frozen=True, eq=False)
class ComponentChoice:
    """The cross-validation at each centre channel that was tried."""

    by_channel: dict[int, Selection]

    @property
    def components(self) -> list[int]:
        """A count for each of the 64 channels, for `PatchModel.fit`; interpolated where untried."""
        best = [selection.best for selection in self.by_channel.values()]
        return np.interp(range(CHANNELS), list(self.by_channel), best).round().astype(int).tolist()

    def records(self) -> list[dict[str, Any]]:
        """A row for each channel and count."""
        return [
            {
                "channel": channel,
                "centre_hz": float(CENTRES_HZ[channel]),
                "components": count,
                "log_likelihood": float(folds.mean()),
                "best": count == selection.best,
            }
            for channel, selection in self.by_channel.items()
            for count, folds in zip(selection.counts, selection.log_likelihoods, strict=True)
        ]

    def best_records(self) -> list[dict[str, Any]]:
        """A row for each channel, with its best count."""
        return [row for row in self.records() if row.pop("best")]


@dataclass(frozen=True, eq=False)
class _Validation:
    """Every fold of one count at one channel. `folds` gives each frame's."""

    fit: ChannelFit
    folds: np.ndarray

    def key(self) -> str:
        return fingerprint(self.fit.key(), self.folds)

    def run(self) -> Parts:
        starts = self.fit.starts()
        rows, folds = self.fit.patch.rows(self.fit.band.db, starts), self.folds[starts]
        scores = [
            held_out_likelihood(rows, folds == f, **self.fit.options) for f in np.unique(folds)
        ]
        return {}, {"log_likelihoods": np.array(scores)}


def select_components(
    sounds: Speech,
    *,
    counts: Sequence[int] = range(50, 301, 50),
    channels: Sizes = 6,
    frames: Sizes = 4,
    folds: int = 5,
    every: int = 1,
    checkpoints: PathLike | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    rng: Seed = 0,
    **settings: Any,
) -> ComponentChoice:
    """Cross-validate each of `counts` at `every` so many channels. `settings` are as in `Settings`.

    Folds are split by utterance, since neighbouring patches overlap. They are all clean speech, so
    the fits have no `variance_floor` unless one is given.
    """
    floor = settings.pop("variance_floor", None) or 0.0
    chosen = Settings.choose(channels=channels, frames=frames, variance_floor=floor, **settings)
    counts = check_counts(counts)
    every, seeds = check_count("every", every), child_seeds(rng, CHANNELS + 1)
    tape = read_tape(sounds, executor=executor, progress=progress)
    assigned = assign_folds(tape.utterances, folds=folds, rng=seeds[-1]).astype(np.int16)
    patches = chosen.patches_at(tape.rate_hz)
    patches = patches[(len(patches) - 1) % every // 2 :: every]
    pieces = []
    for patch in patches:
        options = chosen.fit_options(patch) | {"rng": seeds[patch.centre]}
        fits = [ChannelFit(patch, tape.under(patch), options | {"components": n}) for n in counts]
        fits[-1].starts()  # Too little speech is refused before any of the long work.
        pieces += [_Validation(fit, assigned) for fit in fits]
    results = iter(Runner(executor, progress, checkpoints).finish(pieces, "Validating"))
    return ComponentChoice(
        {
            patch.centre: Selection(
                counts, np.array([next(results)[1]["log_likelihoods"] for _ in counts])
            )
            for patch in patches
        }
    )
