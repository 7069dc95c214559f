"""Running the search, and reading its best path."""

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
    """The best way through a network."""

    score: float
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
    """The search for a target `depth_db` below the sound's level.

    Paths more than `beam` nats behind the best are dropped.
    """
    arrays = network.arrays
    record = 4 * (len(arrays.gaussians) + len(arrays.unit_ends))
    if (needed := record * int((1 << evidence.alive).sum())) > _MOST_BYTES:
        raise InputError(
            f"the search would need {needed / 1e9:.1f} GB, and the limit is 2; "
            "cut the sound into sentences, or lower most_alive"
        )
    score, states, begins, chosen = search(evidence, arrays, gain_of(depth_db), float(beam))
    return Path(float(score), states, begins, chosen)
