"""Viterbi training: fit each state to its frames, align the frames anew, and repeat.

The first passes have one Gaussian a state, and settle where words lie and how many states each
needs. The last ones fit the mixtures.
"""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from glimpsekit.parallel import Progress, Seed, child_seeds, map_ordered
from glimpsekit.recognition.decoding import NO_BEAM, best_path
from glimpsekit.recognition.estimation import fit_states, pooled_spread, silence_frames
from glimpsekit.recognition.evidence import gather
from glimpsekit.recognition.examples import Example, Spans
from glimpsekit.recognition.grammar import Grammar, Slot
from glimpsekit.recognition.models import SILENCE, WordModels
from glimpsekit.recognition.network import build_network, gaussian_table

FRAMES_A_STATE = 1.8
# While boundaries are still guesses, long models would hold on to the breaths around a sentence.
FLAT_FRAMES_A_STATE = 4.0
FLAT_START_ROUNDS, FLAT_START_PASSES = 2, 3
PLAIN_PASSES = 2
MIXTURE_PASSES = 2
_MOST_STATES = 40
_BATCH = 64  # examples that a worker aligns at a time


class _Aligned(NamedTuple):
    """Where one example's words lie, and the model row of each of its frames."""

    spans: Spans
    rows: np.ndarray
    score: float = 0.0


def train(
    examples: Sequence[Example],
    *,
    components: int,
    executor: Executor,
    progress: Progress | None,
    rng: Seed,
) -> tuple[WordModels, tuple[float, ...]]:
    """Word models, and the mean score of a frame at each alignment on the way."""
    job = _Job(examples, executor, progress, child_seeds(rng, 1)[0], [])
    spans = [example.spans for example in examples]
    for _ in range(0 if all(example.aligned for example in examples) else FLAT_START_ROUNDS):
        _, found = job.refine(spans, [1] * FLAT_START_PASSES, flat=True)
        spans = [e.spans if e.aligned else a.spans for e, a in zip(examples, found, strict=True)]
    models, _ = job.refine(spans, [1] * PLAIN_PASSES + [components] * MIXTURE_PASSES)
    return models, tuple(job.history)


@dataclass(frozen=True)
class _Job:
    examples: Sequence[Example]
    executor: Executor
    progress: Progress | None
    seed: int
    history: list[float]

    def refine(
        self, spans: list[Spans], schedule: list[int], *, flat: bool = False
    ) -> tuple[WordModels, list[_Aligned]]:
        """Size the words from `spans`, then fit with each number of components in turn.

        A `flat` start wants the alignments, so it also aligns after its last fit.
        """
        lengths = _lengths(spans, FLAT_FRAMES_A_STATE if flat else FRAMES_A_STATE)
        alignments = [
            _Aligned(spoken, _even_rows(spoken, lengths, example.features.frames))
            for example, spoken in zip(self.examples, spans, strict=True)
        ]
        for left, components in zip(range(len(schedule) - 1, -1, -1), schedule, strict=True):
            models = self._fit(lengths, alignments, components)
            if left or flat:
                alignments = self._align(models)
        return models, alignments

    def _fit(
        self, lengths: dict[str, int], alignments: list[_Aligned], components: int
    ) -> WordModels:
        frames = np.concatenate([example.features.vectors for example in self.examples])
        rows = np.concatenate([aligned.rows for aligned in alignments])
        sizes = np.array(list(lengths.values()))
        counts = np.bincount(rows, minlength=sizes.sum())
        visits = np.bincount(rows[np.diff(rows, prepend=-1) != 0], minlength=sizes.sum())
        by_state = np.split(frames[np.argsort(rows, kind="stable")], np.cumsum(counts)[:-1])
        by_state[0] = silence_frames(by_state[0], frames)
        ends = np.cumsum(sizes)
        fit = partial(
            fit_states, components=components, spread=pooled_spread(by_state[1:]), seed=self.seed
        )
        fitted = map_ordered(
            fit,
            [by_state[end - size : end] for size, end in zip(sizes, ends, strict=True)],
            executor=self.executor,
            progress=self.progress,
            label=f"Fitting words, pass {len(self.history) + 1}",
        )
        weights, means, variances = map(np.concatenate, zip(*fitted, strict=True))
        stay = (counts - visits + 1) / (counts + 2)
        return WordModels(tuple(lengths), sizes, stay, weights, means, variances)

    def _align(self, models: WordModels) -> list[_Aligned]:
        batches = map_ordered(
            partial(_align, models=models),
            [self.examples[at : at + _BATCH] for at in range(0, len(self.examples), _BATCH)],
            executor=self.executor,
            progress=self.progress,
            label=f"Aligning, pass {len(self.history) + 1}",
        )
        alignments = [aligned for batch in batches for aligned in batch]
        self.history.append(sum(a.score for a in alignments) / sum(len(a.rows) for a in alignments))
        return alignments


def _lengths(spans: list[Spans], frames_a_state: float) -> dict[str, int]:
    """States for each word, silence first. None can be skipped, so a quick token must fit."""
    durations = defaultdict(list)
    for spoken in spans:
        for word, start, end in spoken:
            durations[word].append(end - start)
    lengths = {SILENCE: 1}
    for word, frames in sorted(durations.items()):
        quick, usual = np.quantile(frames, [0.02, 0.5])
        lengths[word] = int(np.clip(min(quick, usual / frames_a_state), 2, _MOST_STATES))
    return lengths


def _even_rows(spans: Spans, lengths: dict[str, int], frames: int) -> np.ndarray:
    """Each word's frames shared evenly among its states; the rest are silence."""
    firsts = dict(zip(lengths, np.cumsum([0, *lengths.values()]), strict=False))
    rows = np.zeros(frames, np.intp)
    for word, start, end in spans:
        rows[start:end] = firsts[word] + np.arange(end - start) * lengths[word] // (
            end - start or 1
        )
    return rows


def _align(examples: Sequence[Example], *, models: WordModels) -> list[_Aligned]:
    """Forced alignment is ordinary decoding with a grammar of one sentence."""
    table = gaussian_table(models)
    lengths = {word: len(rows) for word, rows in models.states.items()}
    alignments = []
    for example in examples:
        grammar = Grammar(tuple(Slot((word,)) for word in example.words))
        network = build_network(grammar, models, table)
        frames = example.features.frames
        if network.least_frames > frames:  # a rare hurried token keeps its first guess
            rows = _even_rows(example.spans, lengths, frames)
            alignments.append(_Aligned(example.spans, rows))
            continue
        evidence = gather(example.features, example.features.adopt(None, None, example.name))
        path = best_path(evidence, network, depth_db=0, beam=NO_BEAM)
        alignments.append(_Aligned(path.spans(network), network.rows[path.states], path.score))
    return alignments
