"""A grammar spelt out in states, laid out for the search.

A unit is a set of words that share their way in and out: a slot of the grammar, or the optional
silence before or after one. States lie word after word, in blocks of `LANES`.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from glimpsekit.recognition import _scores as at
from glimpsekit.recognition._search import NEVER
from glimpsekit.recognition.grammar import Grammar
from glimpsekit.recognition.models import SILENCE, WordModels
from glimpsekit.simd import LANES

# A frame's 128 features are far from independent, so their scores overstate the evidence and a
# plain probability could not hold back a spurious word or pause. In nats:
WORD_COST = 40.0
PAUSE_COST = 40.0


class Arrays(NamedTuple):
    """What the search reads. Scores are logs, and `NEVER` where there is no way."""

    gaussians: np.ndarray  # (blocks, components, channels, fields, LANES)
    log_weights: np.ndarray  # (blocks, components, LANES)
    used: np.ndarray  # by block: components up to the last that has any weight
    stay: np.ndarray  # by state
    move: np.ndarray  # by state: from the one before
    start: np.ndarray  # by state
    finish: np.ndarray  # by state
    frames_needed: np.ndarray  # by state: to end the sentence, this frame included
    opens: np.ndarray  # by state: the unit, for a word's first state, else -1
    first: np.ndarray  # by word: its first state
    last: np.ndarray  # by word
    leave: np.ndarray  # by word
    unit_ends: np.ndarray  # by unit: where its words end
    enter: np.ndarray  # by unit
    link_ends: np.ndarray  # by unit: where its `links` end
    links: np.ndarray  # units that can come before


@dataclass(frozen=True, eq=False)
class Network:
    """`arrays` for the search, and for each of its states the model's row, word and slot."""

    arrays: Arrays
    rows: np.ndarray
    words: tuple[str, ...]
    slots: np.ndarray

    @property
    def least_frames(self) -> int:
        """Length of the quickest sentence."""
        return int(self.arrays.frames_needed[self.arrays.start > NEVER].min())


def gaussian_table(models: WordModels) -> np.ndarray:
    """(states, components, channels, fields), with the fields of `_scores`."""
    scales = 1 / np.sqrt(models.variances)
    shifts = -models.means * scales
    table = np.zeros((*scales[:, :, 0].shape, at.GAUSSIAN_FIELDS), np.float32)
    table[..., [at.SCALE, at.DELTA_SCALE]] = scales.swapaxes(2, 3)
    table[..., [at.SHIFT, at.DELTA_SHIFT]] = shifts.swapaxes(2, 3)
    table[..., [at.LOG_SCALE, at.DELTA_LOG_SCALE]] = np.log(scales).swapaxes(2, 3)
    # scipy.special would take longer to import than this takes to run.
    near = shifts[:, :, 0] > -7
    tails = [math.erfc(-z / math.sqrt(2)) / 2 for z in shifts[:, :, 0][near].tolist()]
    table[..., at.BELOW_ZERO][near] = tails
    return table


def build_network(grammar: Grammar, models: WordModels, table: np.ndarray) -> Network:
    """The network of a grammar. `table` is the models' `gaussian_table`."""
    vocabularies, enter, before, ending = _units(grammar)
    words = [word for vocabulary in vocabularies for word in vocabulary]
    unit = np.repeat(np.arange(len(vocabularies)), [len(v) for v in vocabularies])
    lengths = np.array([len(models.states[word]) for word in words])
    last = np.cumsum(lengths) - 1
    first = last - lengths + 1
    rows = np.concatenate([models.states[word] for word in words])
    size = -(-len(rows) // LANES) * LANES

    def by_state(where: np.ndarray | slice, values: ArrayLike, fill: float = NEVER) -> np.ndarray:
        array = np.full(size, fill, np.float32)
        array[where] = values
        return array

    held = slice(len(rows))
    onward = np.log1p(-models.stay[rows])
    move = by_state(held, np.roll(onward, 1))
    move[first] = NEVER
    starting = np.array([-1 in units for units in before])
    links = [[u for u in units if u >= 0] for units in before]
    shortest = [lengths[unit == u].min() for u in range(len(before))]
    after = _frames_after(links, shortest, ending)
    padded = np.resize(rows, size).reshape(-1, LANES)
    weights = models.weights[padded]
    log_weights = np.log(weights, out=np.full_like(weights, NEVER), where=weights > 0)
    arrays = Arrays(
        gaussians=np.ascontiguousarray(np.moveaxis(table[padded], 1, -1)),
        log_weights=np.ascontiguousarray(np.moveaxis(log_weights, 1, -1)),
        used=(np.arange(1, weights.shape[2] + 1) * (weights > 0)).max(axis=(1, 2)).astype(np.int64),
        stay=by_state(held, np.log(models.stay[rows])),
        move=move,
        start=by_state(first, np.where(starting[unit], enter[unit], NEVER)),
        finish=by_state(last, np.where(ending[unit], onward[last], NEVER)),
        frames_needed=by_state(
            held, np.repeat(last + 1 + after[unit], lengths) - np.arange(len(rows)), -NEVER
        ),
        opens=by_state(first, unit, -1).astype(np.int64),
        first=first.astype(np.int64),
        last=last.astype(np.int64),
        leave=onward[last].astype(np.float32),
        unit_ends=np.cumsum([len(v) for v in vocabularies], dtype=np.int64),
        enter=enter.astype(np.float32),
        link_ends=np.cumsum([len(units) for units in links], dtype=np.int64),
        links=np.array([u for units in links for u in units], np.int64),
    )
    spoken = tuple(word for word, n in zip(words, lengths, strict=True) for _ in range(n))
    return Network(arrays, rows, spoken, np.repeat(unit // 2, lengths))


def _units(
    grammar: Grammar,
) -> tuple[list[tuple[str, ...]], np.ndarray, list[list[int]], np.ndarray]:
    """Each unit's words, score on entry, predecessors (-1 is the start), and whether it can end.

    Slot i is unit 2 i + 1, and the silence after it is unit 2 i + 2.
    """
    count = len(grammar.slots)
    vocabularies: list[tuple[str, ...]] = [(SILENCE,)]
    for slot in grammar.slots:
        vocabularies += [slot.words, (SILENCE,)]
    before: list[list[int]] = [[] if unit % 2 else [unit - 1] for unit in range(2 * count + 2)]
    for index in range(-1, count):
        for later in grammar.successors(index):
            before[2 * later + 1] += [2 * index + 1, 2 * index + 2]
    ending = np.isin(np.arange(2 * count + 1), before.pop())
    enter = np.where(ending, 0, -PAUSE_COST)
    enter[0] = 0
    enter[1::2] = [-WORD_COST * (slot.repeat or slot.optional) for slot in grammar.slots]
    return vocabularies, enter, before, ending


def _frames_after(links: list[list[int]], shortest: list[int], ending: np.ndarray) -> np.ndarray:
    """Fewest frames from leaving each unit to the end. Going back to a slot never saves any."""
    after = np.where(ending, 0, np.inf)
    for unit in reversed(range(len(links))):
        for earlier in links[unit]:
            after[earlier] = min(after[earlier], shortest[unit] + after[unit])
    return after
