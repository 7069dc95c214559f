"""What a listener may answer, and how an answer is scored."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from glimpsekit.corpus.transcripts import DIGITS, GRID_SLOTS
from glimpsekit.errors import InputError
from glimpsekit.listening.settings import TaskSettings

MOST_CHOICES = 60
MOST_CHARACTERS = 500
_NAMED_SLOTS = {"digit": tuple(string.digits), "letter": GRID_SLOTS[3]}
_NUMERALS = dict(zip(DIGITS, string.digits, strict=True))


def words_of(text: str) -> list[str]:
    """The words of a text as they are compared: without case or punctuation, digits as numerals."""
    folded = re.sub("['\u2019]", "", unicodedata.normalize("NFKC", text).casefold())
    spaced = "".join(" " if unicodedata.category(c)[0] in "PC" else c for c in folded)
    return [_NUMERALS.get(word, word) for word in spaced.split()]


def _key(label: str) -> str:
    # Punctuation stays: phonetic labels such as "a:" and "a" differ by it.
    folded = unicodedata.normalize("NFC", label).casefold()
    return _NUMERALS.get(folded, folded)


def _find(word: str, choices: Sequence[str]) -> str | None:
    if word in choices:
        return word
    spellings = {_key(word), " ".join(words_of(word))}
    return next((choice for choice in choices if _key(choice) in spellings), None)


@dataclass(frozen=True)
class Task:
    """A set of choices for each slot, or none for typed words. Buttons are a single slot."""

    kind: str
    slots: tuple[tuple[str, ...], ...]
    whole: bool

    @property
    def chance(self) -> float:
        """The score that guessing earns."""
        shares = [1 / len(choices) for choices in self.slots] or [0.0]
        return math.prod(shares) if self.whole else sum(shares) / len(shares)

    def answer(self, transcript: str) -> tuple[str, ...]:
        """The right answer to a recording. Each slot takes the next word that is in its choices."""
        if self.kind == "typed":
            if not (words := words_of(transcript)):
                raise InputError("it has no words to score")
            return tuple(words)
        remaining = iter([transcript] if self.kind == "buttons" else transcript.split())
        answer = []
        for number, choices in enumerate(self.slots, start=1):
            found = next(filter(None, (_find(word, choices) for word in remaining)), None)
            if found is None:
                fault = f"has no word for slot {number}" if self.kind == "slots" else "is no button"
                raise InputError(f"its answer, {transcript!r}, {fault} ({', '.join(choices)})")
            answer.append(found)
        return tuple(answer)

    def allows(self, response: Sequence[str]) -> bool:
        """Whether the page could have given this response."""
        if self.kind == "typed":
            return len(response) == 1 and len(response[0]) <= MOST_CHARACTERS
        return len(response) == len(self.slots) and all(
            given in choices for given, choices in zip(response, self.slots, strict=True)
        )

    def score(self, answer: Sequence[str], response: Sequence[str]) -> tuple[int, int]:
        """Items right and items presented. Typed words count in any order, each one once."""
        if self.kind == "typed":
            right = (Counter(answer) & Counter(words_of(response[0]))).total()
        else:
            right = sum(given == wanted for given, wanted in zip(response, answer, strict=True))
        return (int(right == len(answer)), 1) if self.whole else (right, len(answer))


def make_task(settings: TaskSettings, transcripts: Iterable[str]) -> Task:
    """The task of a test. Buttons that are not listed are the recordings' distinct answers."""
    slots = tuple(_NAMED_SLOTS[slot] if isinstance(slot, str) else slot for slot in settings.slots)
    if settings.kind == "buttons":
        slots = (settings.choices or tuple(sorted(set(transcripts), key=lambda t: (_key(t), t))),)
    for choices in slots:
        if not 2 <= len(choices) <= MOST_CHOICES:
            raise InputError(
                f"the task has {len(choices)} choices, such as {choices[0]!r}, and takes 2 to "
                f"{MOST_CHOICES}; set stimuli.answer_pattern or task.choices, or use another kind"
            )
    return Task(settings.kind, slots, settings.score == "whole")
