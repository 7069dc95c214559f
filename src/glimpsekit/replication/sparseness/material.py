"""The speech that stands in for the paper's, and how it differs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from glimpsekit import corpus
from glimpsekit.audio import Sound
from glimpsekit.errors import InputError
from glimpsekit.storage import PathLike

RATE_HZ = 16_000
"""The first experiment runs at this rate, so that speech and maskers fill the same band."""

CONSONANT_PATTERN = r"(?i)^a([a-z]{1,3}?)_?a(?![a-z])"
"""Takes the consonant from names such as asa, asha_2 and AB_A01."""

_LEAST_TOKENS = 8


@dataclass(frozen=True)
class Size:
    """How much of the work is done."""

    tokens: int
    sentences: int
    masker_s: float
    ladders: int


PAPER_SIZE = Size(tokens=160, sentences=400, masker_s=120.0, ladders=64)
QUICK_SIZE = Size(tokens=32, sentences=60, masker_s=30.0, ladders=32)


@dataclass(frozen=True, eq=False)
class Recordings:
    """Utterances, and their sounds at `RATE_HZ` without their silent ends."""

    utterances: Sequence[corpus.Utterance]
    sounds: Sequence[Sound]


def read_recordings(folder: PathLike | Sequence[PathLike], most: int, channel: int) -> Recordings:
    """Up to `most` utterances, spread evenly over a folder."""
    utterances = spread(corpus.read(folder, audio_channel=channel), most)
    if len(utterances) < _LEAST_TOKENS:
        raise InputError(
            f"{utterances[0].path.parent} has {len(utterances)} recordings; give at least "
            f"{_LEAST_TOKENS}"
        )
    sounds = []
    for utterance in utterances:
        recording = utterance.recording
        if recording.rate_hz < RATE_HZ or not recording.samples.any():
            raise InputError(f"{utterance.path} is silent or under {RATE_HZ} Hz; leave it out")
        sounds.append(utterance.trimmed().resampled(RATE_HZ))
    return Recordings(utterances, sounds)


def spread[Item](items: Sequence[Item], most: int) -> list[Item]:
    """Up to `most` of `items`, evenly spaced."""
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def consonant(name: str) -> str | None:
    """The consonant of a token with a name such as `asa`."""
    found = re.search(CONSONANT_PATTERN, name)
    return found[1].lower() if found else None
