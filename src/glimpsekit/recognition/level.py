"""Finding the target's level in a mixture, by rough searches at many levels.

A rough search sees every other channel and only the largest fragments. It takes about a quarter of
the time of a full one, and prefers the same level.
"""

import functools

from glimpsekit.fragments import Fragments
from glimpsekit.recognition.decoding import best_path
from glimpsekit.recognition.evidence import gather
from glimpsekit.recognition.features import Features
from glimpsekit.recognition.network import Network

DEPTHS_DB = range(-4, 25)
"""How far below the level of the whole sound the target is looked for."""
REQUIRED_WEIGHT = 12.0
_FIRST_DEPTHS_DB = range(0, 16, 3)
_CHANNEL_STEP = 2
_MOST_ALIVE = 3


def find_depth(
    features: Features,
    fragments: Fragments,
    network: Network,
    *,
    free: Network | None,
    alpha: float,
    beam: float,
) -> float:
    """How many dB the target lies below the whole sound.

    Each talker makes a peak of its own, so if anything is masked the whole range is tried before
    climbing. A louder talker with the same voice explains more cells than the target does, but
    does not say the required words. So a level is marked down by how much better the `free`
    network, which requires nothing, does there.
    """
    largest = fragments.pruned(most_alive=_MOST_ALIVE)
    evidence = gather(features, largest, alpha=alpha, step=_CHANNEL_STEP)
    search = functools.partial(best_path, evidence, beam=beam / _CHANNEL_STEP)

    @functools.cache
    def score(depth_db: int) -> float:
        return search(network, depth_db=depth_db).score

    @functools.cache
    def merit(depth_db: int) -> float:
        lead = search(free, depth_db=depth_db).score - score(depth_db) if free else 0.0
        return score(depth_db) - REQUIRED_WEIGHT * max(0.0, lead)

    def best_of(best: int, others: list[int]) -> int:
        for depth_db in sorted(others, key=score, reverse=True):
            # Merit never exceeds score, so the first test spares most searches of `free`.
            if score(depth_db) > merit(best) and merit(depth_db) > merit(best):
                best = depth_db
        return best

    masked = fragments.count > 0 or fragments.prior.min() < 1
    first = list(_FIRST_DEPTHS_DB) if masked else [0]
    before, best = None, best_of(max(first, key=score), first)
    while best != before:
        before, best = best, best_of(best, [d for d in (best - 1, best + 1) if d in DEPTHS_DB])
    return best + _vertex(score(best - 1), score(best), score(best + 1))


def _vertex(before: float, middle: float, after: float) -> float:
    """Where a parabola through three scores peaks, within half a step of the middle one."""
    bend = 2 * middle - before - after
    return min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 0 else 0.0
