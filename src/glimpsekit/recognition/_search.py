"""The one search: Viterbi over states and over labellings of the fragments that are alive.

After Barker, Cooke and Ellis (2005). `scores` has a row for each labelling. The rows are copied
when a fragment starts; when it ends, the better of each pair is kept, state by state. With no
fragments there is one row, and this is ordinary Viterbi.

Fragments are numbered in order of onset, and bit k of a labelling belongs to the k-th lowest
number alive. Each row starts with `LANES` unused values, so that state 0 has a state before it.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from glimpsekit.jit import kernel
from glimpsekit.recognition._scores import mixture_score, score_block
from glimpsekit.recognition._vectors import greater_bits, where_greater
from glimpsekit.simd import LANES, load, maximum, splat, store

NEVER = -1e30


@register_jitable
def _enter(
    row: np.ndarray, network: Any, entries: np.ndarray, sources: np.ndarray, exits: np.ndarray
) -> None:
    """Give each word's first state the best score of the words that can precede it."""
    units = len(network.unit_ends)
    leaders = sources[units:]
    word = 0
    for unit in range(units):
        exits[unit], leaders[unit] = NEVER, 0
        while word < network.unit_ends[unit]:
            last = network.last[word]
            score = row[LANES + last] + network.leave[word]
            if score > exits[unit]:
                exits[unit], leaders[unit] = score, last
            word += 1
    word = link = 0
    for unit in range(units):
        best, source = np.float32(NEVER), 0
        while link < network.link_ends[unit]:
            before = network.links[link]
            if exits[before] > best:
                best, source = exits[before], leaders[before]
            link += 1
        sources[unit] = source
        while word < network.unit_ends[unit]:
            entries[network.first[word]] = best + network.enter[unit]
            word += 1


@register_jitable
def _step(
    row: np.ndarray, network: Any, entries: np.ndarray, frames_left: int, moved: np.ndarray
) -> None:
    """Each state stays, or is reached from the one before. It is in place: last states first."""
    for block in range(len(moved) - 1, -1, -1):
        at = block * LANES
        stay = load(row, LANES + at) + load(network.stay, at)
        move = maximum(load(row, LANES + at - 1) + load(network.move, at), load(entries, at))
        moved[block] = greater_bits(move, stay)
        # A state too far from the end is dropped, so that the beam always holds a whole sentence.
        needed, left = load(network.frames_needed, at), splat(frames_left)
        store(row, LANES + at, where_greater(needed, left, splat(NEVER), maximum(move, stay)))


@register_jitable
def _merge(scores: np.ndarray, alive: int, bit: int, choices: np.ndarray) -> None:
    """End the fragment at `bit`, noting in `choices` where calling it speech was better."""
    for merged in range(1 << (alive - 1)):
        without = _with_bit(merged, bit, 0) * scores.shape[1]
        for block in range(choices.shape[1]):
            at = LANES + block * LANES
            other = load(scores, without + at)
            target = load(scores, without + (scores.shape[1] << bit) + at)
            choices[merged, block] = greater_bits(target, other)
            store(scores, merged * scores.shape[1] + at, maximum(target, other))


@register_jitable
def _with_bit(labelling: int, bit: int, value: int) -> int:
    low = labelling & ((1 << bit) - 1)
    return (labelling - low) << 1 | value << bit | low


@register_jitable
def _observe(
    scores: np.ndarray,
    evidence: Any,
    network: Any,
    frame: int,
    gain: Any,
    best_before: Any,
    beam: float,
    sums: np.ndarray,
) -> Any:
    """Add the frame's scores to what is within the beam, less `best_before`; return the best."""
    alive = evidence.alive[frame]
    cells, channels, bounds = (
        evidence.cells[frame],
        evidence.channels[frame],
        evidence.bounds[frame],
    )
    threshold, best = splat(best_before - beam), splat(NEVER)
    gaussians, log_weights = network.gaussians, network.log_weights
    for block in range(len(gaussians)):
        scored, used = False, network.used[block]
        for labelling in range(1 << alive):
            at = labelling * scores.shape[1] + LANES + block * LANES
            score = load(scores, at)
            if not greater_bits(score, threshold):
                store(scores, at, splat(NEVER))
                continue
            if not scored:
                score_block(
                    cells, channels, bounds, alive, gaussians, log_weights, block, used, gain, sums
                )
                scored = True
            score = score - splat(best_before) + mixture_score(sums, used, labelling)
            store(scores, at, score)
            best = maximum(best, score)
    store(sums, 0, best)
    return sums[0, 0].max()


@kernel
def search(evidence: Any, network: Any, gain: float, beam: float) -> Any:
    """The best path's log score, its states, where words begin, and each fragment's label."""
    frames, blocks, units = len(evidence.alive), len(network.gaussians), len(network.unit_ends)
    widest = 1 << evidence.alive.max()
    rows = np.zeros(frames + 1, np.int64)
    rows[1:] = np.cumsum(1 << evidence.alive)
    # A fragment's choices take half the rows that its last frame had, or fewer.
    moved, choices = (
        np.empty((rows[-1], blocks), np.uint16),
        np.empty((rows[-1], blocks), np.uint16),
    )
    sources = np.empty((rows[-1], units), np.int32)
    scores = np.full((widest, LANES + blocks * LANES), NEVER, np.float32)
    sums = np.empty((network.gaussians.shape[1], widest, LANES), np.float32)
    entries, exits = network.start.copy(), np.empty(units, np.float32)
    found = np.zeros(2 * units, np.int32)
    total, best, alive = np.float64(0.0), np.float32(0.0), 0

    for frame in range(frames):
        for labelling in range(1 << alive):
            if frame:
                _enter(scores[labelling], network, entries, found, exits)
            row = rows[frame] + labelling
            for unit in range(units):
                sources[row, unit] = found[unit]
            _step(scores[labelling], network, entries, frames - frame, moved[row])
        for labelling in range(1 << alive, 1 << evidence.alive[frame]):
            original = labelling & ((1 << alive) - 1)
            for at in range(0, scores.shape[1], LANES):
                score = load(scores, original * scores.shape[1] + at)
                store(scores, labelling * scores.shape[1] + at, score)
        alive = evidence.alive[frame]
        total += best
        best = _observe(scores, evidence, network, frame, np.float32(gain), best, beam, sums)
        for bit in range(alive - 1, -1, -1):
            if evidence.ends[evidence.members[frame, bit]] == frame + 1:
                _merge(scores, alive, bit, choices[rows[frame] + (1 << (alive - 1)) :])
                alive -= 1

    state = 0
    for candidate in range(blocks * LANES):
        scores[0, LANES + candidate] += network.finish[candidate]
        if scores[0, LANES + candidate] > scores[0, LANES + state]:
            state = candidate
    path = _trace(evidence, network, state, rows, moved, choices, sources)
    return total + scores[0, LANES + state], path[0], path[1], path[2]


@register_jitable
def _trace(
    evidence: Any,
    network: Any,
    state: Any,
    rows: np.ndarray,
    moved: np.ndarray,
    choices: np.ndarray,
    sources: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Follow the recorded decisions back from `state` in the last frame."""
    frames = len(evidence.alive)
    states, begins = np.empty(frames, np.int64), np.zeros(frames, np.bool_)
    chosen = np.zeros(len(evidence.ends), np.bool_)
    labelling = alive = 0
    for frame in range(frames - 1, -1, -1):
        states[frame] = state
        block, lane = state // LANES, state % LANES
        for bit in range(evidence.alive[frame]):
            fragment = evidence.members[frame, bit]
            if evidence.ends[fragment] == frame + 1:
                label = np.int64(choices[rows[frame] + (1 << alive) + labelling, block]) >> lane & 1
                chosen[fragment] = label == 1
                labelling = _with_bit(labelling, bit, label)
                alive += 1
        while alive and evidence.starts[evidence.members[frame, alive - 1]] == frame:
            alive -= 1
        labelling &= (1 << alive) - 1
        if np.int64(moved[rows[frame] + labelling, block]) >> lane & 1:
            unit = network.opens[state]
            begins[frame] = unit >= 0
            state = np.int64(sources[rows[frame] + labelling, unit]) if unit >= 0 else state - 1
    return states, begins, chosen
