"""Training recordings as features, each with its words and a first guess at where they lie."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from glimpsekit.audio import Sound, active_level_db
from glimpsekit.corpus import Utterance
from glimpsekit.corpus.transcripts import read_alignment, words_in
from glimpsekit.errors import InputError, UndefinedError
from glimpsekit.recognition.features import Features
from glimpsekit.recognition.grammar import split_words

Transcribed = Utterance | tuple[Sound, str | Sequence[str]]
Spans = list[tuple[str, int, int]]
"""(word, first frame, the frame after its last) of each spoken word."""

_MOST_WORDS_A_SECOND = 12
_SPOKEN_SHARE = 0.45  # of the way from the quietest frame's mean feature to the loudest's


@dataclass(frozen=True)
class Source:
    """A recording that has not been read yet. `name` is what an error calls it."""

    name: str
    words: tuple[str, ...]
    audio: Utterance | Sound

    @classmethod
    def of(cls, item: Transcribed, number: int) -> Source:
        if isinstance(item, Utterance):
            return cls(str(item.path), split_words(item.words), item)
        if isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], Sound):
            words = words_in(item[1]) if isinstance(item[1], str) else split_words(item[1])
            return cls(f"recording {number}", words, item[0])
        raise InputError(
            f"recording {number} is of type {type(item).__name__}; "
            "give what corpus.read returns, or pairs of (sound, words)"
        )


@dataclass(frozen=True, eq=False)
class Example:
    """`aligned` says whether `spans` came from an alignment or are only even shares."""

    name: str
    features: Features
    spans: Spans
    aligned: bool

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(word for word, _, _ in self.spans)


def read_example(source: Source, *, use_alignments: bool) -> Example:
    """The whole recording is taken, since its pauses are what teaches silence."""
    sound, timed = source.audio, None
    if isinstance(sound, Utterance):
        timed = read_alignment(sound.path) if use_alignments else None
        sound = sound.recording
    features = Features.of(sound, source.name)
    if len(source.words) > _MOST_WORDS_A_SECOND * sound.duration_s:
        raise InputError(
            f"{source.name} lasts {sound.duration_s:.2f} s, too short for the {len(source.words)} "
            "words of its transcript; correct that, or leave the file out"
        )
    spans = _timed_spans(features, timed, source) if timed else _even_spans(features, source.words)
    # Breaths and bumps in the pauses would count as active, and lower the level by up to 3 dB.
    spoken = sound.cut(spans[0][1] * features.hop_s, spans[-1][2] * features.hop_s)
    with suppress(UndefinedError):
        features = features.at_level(active_level_db(spoken))
    return Example(source.name, features, spans, bool(timed))


def _timed_spans(
    features: Features, timed: Sequence[tuple[str, float, float]], source: Source
) -> Spans:
    start_s, end_s = timed[0][1], timed[-1][2]
    if end_s > features.duration_s + 0.1 or start_s + 0.02 > min(end_s, features.duration_s):
        raise InputError(
            f"{source.name} lasts {features.duration_s:.2f} s, but its alignment runs from "
            f"{start_s:.2f} to {end_s:.2f} s; give times in samples at 25 kHz"
        )
    edges = np.array([times for _, *times in timed]) / features.hop_s
    frames = np.minimum(edges.round().astype(int), features.frames).tolist()
    return [(word, start, end) for word, (start, end) in zip(source.words, frames, strict=True)]


def _even_spans(features: Features, words: tuple[str, ...]) -> Spans:
    """The flat start: equal shares of the stretch from the first loud frame to the last."""
    loudness = features.y.mean(axis=0)
    loud = np.flatnonzero(loudness >= loudness.min() + _SPOKEN_SHARE * np.ptp(loudness))
    edges = np.linspace(loud[0], loud[-1] + 1, len(words) + 1).round().astype(int).tolist()
    return list(zip(words, edges, edges[1:], strict=False))
