"""A Gaussian mixture for each channel's patches: fitting them, and mapping their likelihood."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from glimpsekit import gmm
from glimpsekit.errors import InputError
from glimpsekit.parallel import child_seeds
from glimpsekit.patches.checkpoints import Parts, Runner
from glimpsekit.patches.features import Patch, Tape, shapes_of
from glimpsekit.patches.shapes import CHANNELS, patch_means
from glimpsekit.storage import fingerprint

_SCORED = 16_384  # Patches cut out at a time, so that an hour of audio needs no more memory.

Densities = Mapping[Patch, gmm.Mixture]


@dataclass(frozen=True, eq=False)
class ChannelFit:
    """One mixture to fit: to the patches of `band` whose centre frame is `wanted`, or to all."""

    patch: Patch
    band: Tape
    options: dict[str, Any]
    wanted: np.ndarray | None = None

    def key(self) -> str:
        data = self.band.db, self.band.utterances, self.wanted
        return fingerprint(astuple(self.patch), self.options, *data)

    def starts(self) -> np.ndarray:
        """First frames of the training patches."""
        starts = self.band.starts(self.patch.frames)
        if self.wanted is not None:
            starts = starts[self.wanted[starts + self.patch.frames // 2]]
        if len(starts) < max(2, self.options["components"]):
            raise InputError(
                f"the speech gives {len(starts)} patches of {self.patch.frames} frames, too few "
                f"for {self.options['components']} components; give more speech, or ask for fewer"
            )
        return starts

    def run(self) -> Parts:
        rows = self.patch.rows(self.band.db, self.starts())
        return gmm.fit(rows, drop_restarts=True, workers=1, **self.options).to_parts()


def fit_densities(
    tape: Tape,
    options: Mapping[Patch, dict[str, Any]],
    runner: Runner,
    *,
    seed: int,
    label: str,
    wanted: np.ndarray | None = None,
) -> Densities:
    """Fit each patch with its own `gmm.fit` options, to the cells that are `wanted` or to all."""
    seeds = child_seeds(seed, CHANNELS)
    fits = [
        ChannelFit(
            patch,
            tape.under(patch),
            {**options[patch], "rng": seeds[patch.centre]},
            None if wanted is None else wanted[patch.centre],
        )
        for patch in options
    ]
    results = runner.finish(fits, label)
    return {p: gmm.Mixture.from_parts(*parts) for p, parts in zip(options, results, strict=True)}


def likelihood_map(densities: Densities, tape: Tape, runner: Runner) -> np.ndarray:
    """Log likelihood of the patch at each cell of the tape; NaN where there is no patch."""
    values = np.full(tape.db.shape, np.nan, np.float32)
    heard = [patch for patch in densities if patch.heard_at(tape.rate_hz)]
    jobs = [(patch, densities[patch], tape.under(patch)) for patch in heard]
    for patch, row in zip(heard, runner.map(_score_channel, jobs, "Scoring"), strict=True):
        values[patch.centre] = row
    return values


def level_map(patches: Iterable[Patch], tape: Tape) -> np.ndarray:
    """Mean level in dB of the patch at each cell, even of one that spans two utterances."""
    return patch_means(tape.db, shapes_of(patches))


def _score_channel(job: tuple[Patch, gmm.Mixture, Tape]) -> np.ndarray:
    patch, density, band = job
    values, starts = np.full(band.db.shape[1], np.nan, np.float32), band.starts(patch.frames)
    for first in range(0, len(starts), _SCORED):
        some = starts[first : first + _SCORED]
        values[some + patch.frames // 2] = density.log_likelihood(
            patch.rows(band.db, some), workers=1
        )
    return values
