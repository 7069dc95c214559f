"""Running the search, at one level or over many, and reading its best path."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glimpsekit.auditory import Mask
from glimpsekit.errors import InputError
from glimpsekit.fragments import Fragments
from glimpsekit.recognition._search import search
from glimpsekit.recognition.evidence import Evidence
from glimpsekit.recognition.features import gain_of
from glimpsekit.recognition.models import SILENCE
from glimpsekit.recognition.network import Network

BEAM = 2500.0
NO_BEAM = 1e20
DEPTHS_DB = range(-4, 25)
"""How far below the level of the whole sound the target is looked for."""
REQUIRED_WEIGHT = 6.0
_FIRST_DEPTHS_DB = range(0, 16, 3)
_MOST_BYTES = 2e9


@dataclass(frozen=True, eq=False, repr=False)
class Decoding:
    """What was recognised.

    `times_s` has each word's start and end. `score` is the best path's log likelihood ratio, in
    nats, and `level_db` the target's active level, re full scale, as found or as given.
    `mask` holds the cells taken for the target, ready for `resynthesize`. `fragments` are those
    that were searched, and `chosen[k]` says whether number k + 1 went to the target.
    """

    words: tuple[str, ...]
    times_s: tuple[tuple[float, float], ...]
    score: float
    level_db: float
    mask: Mask
    fragments: Fragments
    chosen: np.ndarray

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def __repr__(self) -> str:
        return f"Decoding({self.text!r}, score {self.score:.1f}, level {self.level_db:.1f} dB)"


class Path(NamedTuple):
    """The best way through a network, for a target `depth_db` below the sound's level."""

    score: float
    depth_db: float
    states: np.ndarray  # by frame
    begins: np.ndarray  # by frame: does a word or a silence start here?
    chosen: np.ndarray  # by fragment

    def spans(self, network: Network) -> list[tuple[str, int, int]]:
        """(word, first frame, the frame after its last) of each spoken word."""
        starts = np.flatnonzero(self.begins).tolist()
        spans = zip(starts, [*starts[1:], len(self.states)], strict=True)
        named = [(network.words[self.states[start]], start, end) for start, end in spans]
        return [span for span in named if span[0] != SILENCE]


def best_path(evidence: Evidence, network: Network, *, depth_db: float, beam: float) -> Path:
    """The search at one level. Paths more than `beam` nats behind the best are dropped."""
    arrays = network.arrays
    record = 4 * (len(arrays.gaussians) + len(arrays.unit_ends))
    if (needed := record * int((1 << evidence.alive).sum())) > _MOST_BYTES:
        raise InputError(
            f"the search would need {needed / 1e9:.1f} GB, and the limit is 2; "
            "cut the sound into sentences, or lower most_alive"
        )
    score, states, begins, chosen = search(evidence, arrays, gain_of(depth_db), float(beam))
    return Path(float(score), depth_db, states, begins, chosen)


def best_level(
    evidence: Evidence, network: Network, *, free: Network | None, masked: bool, beam: float
) -> Path:
    """The best path over the target's level too.

    Each talker makes a peak of its own, so if anything is `masked` the whole range is tried before
    climbing. A louder talker with the same voice explains more cells than the target does, but
    does not say the required words. So a level is marked down by how much better the `free`
    network, which requires nothing, does there.
    """

    @functools.cache
    def path(depth_db: float) -> Path:
        return best_path(evidence, network, depth_db=depth_db, beam=beam)

    @functools.cache
    def merit(depth_db: float) -> float:
        score = path(depth_db).score
        rival = best_path(evidence, free, depth_db=depth_db, beam=beam).score if free else score
        return score - REQUIRED_WEIGHT * max(0.0, rival - score)

    def best_of(depths_db: Iterable[float]) -> float:
        best, *others = sorted(depths_db, key=lambda depth_db: -path(depth_db).score)
        for depth_db in others:
            # Merit never exceeds score, so the first test spares most searches of `free`.
            if path(depth_db).score > merit(best) and merit(depth_db) > merit(best):
                best = depth_db
        return best

    before, best = None, best_of(_FIRST_DEPTHS_DB if masked else [0])
    while best != before:
        near = (depth_db for depth_db in (best, best - 1, best + 1) if depth_db in DEPTHS_DB)
        before, best = best, max(best, best_of(near), key=merit)
    return path(best)
