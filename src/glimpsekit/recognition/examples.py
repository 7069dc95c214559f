"""Training recordings as features, each with its words and a first guess at where they lie."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glimpsekit.audio import Sound
from glimpsekit.corpus import Utterance
from glimpsekit.corpus.transcripts import read_alignment
from glimpsekit.errors import InputError
from glimpsekit.recognition.features import Features
from glimpsekit.recognition.grammar import split_words

Transcribed = Utterance | tuple[Sound, str | Sequence[str]]
Spans = list[tuple[str, int, int]]
"""(word, first frame, the frame after its last) of each spoken word."""

_SPOKEN_SHARE = 0.35  # of the way from the quietest frame's mean feature to the loudest's


@dataclass(frozen=True)
class Source:
    """A recording that has not been read yet. `name` is what an error calls it."""

    name: str
    words: tuple[str, ...]
    audio: Utterance | Sound

    @classmethod
    def of(cls, item: Transcribed, number: int) -> "Source":
        if isinstance(item, Utterance):
            return cls(str(item.path), split_words(item.words), item)
        if isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], Sound):
            return cls(f"recording {number}", split_words(item[1]), item[0])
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
    if not timed:
        return Example(source.name, features, _even_spans(features, source.words), False)
    if timed[-1][2] > sound.duration_s + 0.1:
        raise InputError(
            f"{source.name} lasts {sound.duration_s:.2f} s, but its alignment runs to "
            f"{timed[-1][2]:.2f} s; give times in samples at 25 kHz"
        )
    edges = np.array([times for _, *times in timed]) / features.hop_s
    frames = np.minimum(edges.round().astype(int), features.frames).tolist()
    spans = [(word, *edge) for word, edge in zip(source.words, frames, strict=True)]
    return Example(source.name, features, spans, True)


def _even_spans(features: Features, words: tuple[str, ...]) -> Spans:
    """The flat start: equal shares of the stretch from the first loud frame to the last."""
    loudness = features.y.mean(axis=0)
    loud = np.flatnonzero(loudness >= loudness.min() + _SPOKEN_SHARE * np.ptp(loudness))
    edges = np.linspace(loud[0], loud[-1] + 1, len(words) + 1).round().astype(int).tolist()
    return list(zip(words, edges, edges[1:], strict=False))
