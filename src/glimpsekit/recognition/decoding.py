"""Running the search, at one level or over many, and reading its best path."""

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

BEAM = 1500.0
NO_BEAM = 1e20
# How far the target may lie below the whole sound, and the steps by which that is found.
DEPTHS_DB = (0.0, 3.0, 6.0, 9.0, 12.0, 15.0)
FINE_STEP_DB = 1.0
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


def best_level(evidence: Evidence, network: Network, *, beam: float) -> Path:
    """The best path over the target's level too.

    Each talker in a mixture makes a peak of its own, so the whole range is tried before refining.
    """

    def best(depths_db: tuple[float, ...], *found: Path) -> Path:
        paths = [best_path(evidence, network, depth_db=depth, beam=beam) for depth in depths_db]
        return max(*found, *paths, key=lambda path: path.score)

    coarse = best(DEPTHS_DB)
    return best((coarse.depth_db - FINE_STEP_DB, coarse.depth_db + FINE_STEP_DB), coarse)
