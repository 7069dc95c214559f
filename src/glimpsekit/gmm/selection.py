"""The choice of a component count by K-fold cross-validation."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.errors import InputError, check_count
from glimpsekit.gmm.data import check_observations
from glimpsekit.gmm.em import fit
from glimpsekit.parallel import Progress, Seed, child_seeds, generator, map_ordered


@dataclass(frozen=True, eq=False)
class Selection:
    """Mean held-out log likelihood, (counts, folds), for each count of components."""

    counts: tuple[int, ...]
    log_likelihoods: np.ndarray

    @property
    def best(self) -> int:
        """The count with the highest mean over the folds."""
        return self.counts[int(self.log_likelihoods.mean(axis=1).argmax())]


def assign_folds(groups: ArrayLike, *, folds: int, rng: Seed = 0) -> np.ndarray:
    """A fold for each observation, the same for all those of one group."""
    names, index = np.unique(groups, return_inverse=True)
    if len(names) < check_count("folds", folds, low=2):
        raise InputError(
            f"{len(names)} groups (utterances) cannot fill {folds} folds; "
            "give more, or ask for fewer folds"
        )
    return (generator(rng).permutation(len(names)) % folds)[index]


def held_out_likelihood(x: np.ndarray, held_out: np.ndarray, **options: Any) -> float:
    """Mean log likelihood of the rows marked `held_out`, under `fit(the others, **options)`."""
    density = fit(x[~held_out], workers=1, **options)
    return float(density.log_likelihood(x[held_out], workers=1).mean())


def select_components(
    x: ArrayLike,
    *,
    groups: ArrayLike,
    counts: Sequence[int],
    folds: int = 5,
    executor: Executor | None = None,
    progress: Progress | None = None,
    rng: Seed = 0,
    **options: Any,
) -> Selection:
    """Cross-validate each of `counts`. Other options go to `fit`.

    `groups` labels each row of `x`, and a group is never split between folds. Neighbouring patches
    of an utterance overlap, so splitting them would reward a mixture for learning them by heart.
    """
    rows, counts = check_observations(x), check_counts(counts)
    if np.shape(groups) != (len(rows),):
        raise InputError(f"groups has shape {np.shape(groups)}; give {len(rows)} labels, one a row")
    split_seed, fit_seed = child_seeds(rng, 2)
    assigned = assign_folds(groups, folds=folds, rng=split_seed)
    trial = partial(_trial, rows, assigned, {**options, "rng": fit_seed})
    trials = list(product(counts, range(folds)))
    scores = map_ordered(trial, trials, executor=executor, progress=progress, label="Validating")
    return Selection(counts, np.reshape(list(scores), (len(counts), folds)))


def check_counts(counts: Sequence[int]) -> tuple[int, ...]:
    """The different counts to try, smallest first."""
    if not len(counts):
        raise InputError("there are no counts of components to try; give at least one")
    return tuple(sorted({check_count("components", count) for count in counts}))


def _trial(
    x: np.ndarray, assigned: np.ndarray, options: dict[str, Any], trial: tuple[int, int]
) -> float:
    return held_out_likelihood(x, assigned == trial[1], components=trial[0], **options)
