"""What may be said: a row of slots, each filled by one of its words.

A grammar file has a slot on each line. Marks in square brackets end a line, and `#` starts a
comment:

    please [optional]
    call dial
    zero one two three [repeat, keyword]
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from glimpsekit.corpus.transcripts import DIGITS, GRID_SLOTS, spelling
from glimpsekit.errors import InputError
from glimpsekit.storage import PathLike

MARKS = ("optional", "repeat", "keyword")
MAX_WORDS = 2000
MAX_SLOTS = 200

_GRID_MARKS = ("", "", "", " [keyword]", " [keyword]", "")
BUILT_IN = {
    "grid": "\n".join(" ".join(w) + mark for w, mark in zip(GRID_SLOTS, _GRID_MARKS, strict=True)),
    "digits": " ".join(DIGITS) + " [repeat]",
}
_LINE = re.compile(r"(?P<words>[^\[\]]+)(?:\[(?P<marks>[^\[\]]*)\])?")


def split_words(words: str | Iterable[str]) -> tuple[str, ...]:
    """Words in the one spelling that grammars, transcripts and models share."""
    return tuple(spelling(words if isinstance(words, str) else " ".join(words)).split())


def check_transcript(words: Sequence[str], source: object) -> None:
    """Raise, naming `source`, if it has no words."""
    if not words:
        raise InputError(f"{source} has no transcript; put its words in a .txt file beside it")


@dataclass(frozen=True)
class Slot:
    """One of `words`; or none, if `optional`; or several, if `repeat`. A `keyword` is scored."""

    words: tuple[str, ...]
    optional: bool = False
    repeat: bool = False
    keyword: bool = False

    def __str__(self) -> str:
        marks = ", ".join(mark for mark in MARKS if getattr(self, mark))
        return " ".join(self.words) + (f" [{marks}]" if marks else "")


@dataclass(frozen=True)
class Grammar:
    """The sentences that a recogniser can hear. `str(grammar)` is the text of its file."""

    slots: tuple[Slot, ...]

    def __post_init__(self) -> None:
        if all(slot.optional for slot in self.slots):
            raise InputError("the grammar needs no word at all; give a slot that is not optional")
        count = sum(len(slot.words) for slot in self.slots)
        if count > MAX_WORDS or len(self.slots) > MAX_SLOTS:
            raise InputError(
                f"the grammar has {count} words in {len(self.slots)} slots; "
                f"keep to {MAX_WORDS} words and {MAX_SLOTS} slots"
            )

    def __str__(self) -> str:
        return "".join(f"{slot}\n" for slot in self.slots)

    @classmethod
    def parse(cls, text: str) -> Self:
        """The grammar that `text` spells out."""
        slots = []
        for number, line in enumerate(spelling(text).splitlines(), start=1):
            content = line.partition("#")[0].strip()
            if not content:
                continue
            match = _LINE.fullmatch(content)
            marks = (match["marks"] or "").replace(",", " ").split() if match else []
            if not match or not set(marks) <= set(MARKS):
                raise InputError(
                    f"line {number} of the grammar is {content[:60]!r}; write words, "
                    f"then any of [{', '.join(MARKS)}]"
                )
            words = tuple(dict.fromkeys(re.findall(r"[^\s,;|]+", match["words"])))
            if words:
                slots.append(Slot(words, **dict.fromkeys(marks, True)))
        return cls(tuple(slots))

    @classmethod
    def load(cls, source: PathLike | Grammar) -> Grammar:
        """A built-in grammar ("grid" or "digits"), or the one in a UTF-8 text file."""
        if isinstance(source, Grammar):
            return source
        if isinstance(source, str) and source in BUILT_IN:
            return cls.parse(BUILT_IN[source])
        if not Path(source).is_file():
            raise InputError(f"{source}: no such grammar; give a file, {' or '.join(BUILT_IN)}")
        try:
            return cls.parse(Path(source).read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError as error:
            raise InputError(f"{source} is not UTF-8 text; save the grammar as UTF-8") from error
        except InputError as error:
            raise InputError(f"{source}: {error}") from error

    @classmethod
    def infer(cls, sentences: Sequence[Sequence[str]]) -> Self:
        """A grammar for these transcripts, with no word that they lack.

        It is a built-in one if that fits most of them; else a slot for each position if they are
        several words long and all alike in length; else any string of their words.
        """
        seen = {word for sentence in sentences for word in sentence}
        for text in BUILT_IN.values():
            known = cls.parse(text)
            if 2 * sum(map(known.accepts, sentences)) > len(sentences):
                kept = [tuple(w for w in slot.words if w in seen) for slot in known.slots]
                return cls(
                    tuple(replace(s, words=w) for s, w in zip(known.slots, kept, strict=True))
                )
        lengths = {len(sentence) for sentence in sentences}
        if len(lengths) == 1 and lengths != {1}:
            columns = zip(*sentences, strict=True)
            return cls(tuple(Slot(tuple(sorted(set(column)))) for column in columns))
        return cls((Slot(tuple(sorted(seen)), repeat=True),))

    @property
    def words(self) -> tuple[str, ...]:
        """Every word, once, in order of first use."""
        return tuple(dict.fromkeys(word for slot in self.slots for word in slot.words))

    def successors(self, index: int) -> list[int]:
        """Slots that can come after slot `index`. The start is -1 and the end is `len(slots)`."""
        found = [index] if index >= 0 and self.slots[index].repeat else []
        for later in range(index + 1, len(self.slots) + 1):
            found.append(later)
            if later < len(self.slots) and not self.slots[later].optional:
                break
        return found

    def assign(self, words: Sequence[str]) -> tuple[int, ...] | None:
        """The slot that each word fills, or None if the grammar cannot give this sentence."""
        end = len(self.slots)
        paths: dict[int, tuple[int, ...]] = {-1: ()}
        for word in words:
            paths = {
                later: (*path, later)
                for last, path in paths.items()
                for later in self.successors(last)
                if later < end and word in self.slots[later].words
            }
        return next((path for last, path in paths.items() if end in self.successors(last)), None)

    def accepts(self, words: Sequence[str]) -> bool:
        """Whether the grammar can give this sentence."""
        return self.assign(words) is not None

    def check_words(self, words: Sequence[str], source: object) -> None:
        """Raise, naming `source`, unless it has words and the grammar has them all."""
        check_transcript(words, source)
        known = set(self.words)
        for word in words:
            if word not in known:
                raise InputError(
                    f"{source}: the word {word!r} is outside the grammar; "
                    "correct the transcript, or give a grammar that has it"
                )

    def check(self, words: Sequence[str], source: object) -> None:
        """Raise, naming `source`, unless `words` is a sentence of the grammar."""
        self.check_words(words, source)
        if not self.accepts(words):
            raise InputError(
                f"{source}: {' '.join(words)!r} does not fill the grammar's slots in order; "
                "correct the transcript, or give a grammar that allows it"
            )

    def keywords(self, words: Sequence[str]) -> tuple[str, ...]:
        """The words of a sentence that are scored: those in keyword slots, or all if none is."""
        self.check(words, "the sentence")
        if not any(slot.keyword for slot in self.slots):
            return tuple(words)
        filled = zip(words, self.assign(words) or (), strict=True)
        return tuple(word for word, index in filled if self.slots[index].keyword)

    def score(self, said: Sequence[str], heard: Sequence[str]) -> tuple[int, int]:
        """Keywords right, and keywords said. Each wrong, missed or extra one costs one."""
        wanted, given = self.keywords(said), self.keywords(heard)
        errors = list(range(len(given) + 1))
        for count, word in enumerate(wanted, start=1):
            before, errors = errors, [count]
            for at, other in enumerate(given):
                errors.append(min(before[at] + (word != other), before[at + 1] + 1, errors[at] + 1))
        return max(0, len(wanted) - errors[-1]), len(wanted)

    def requiring(self, word: str) -> Self:
        """The part of the grammar whose sentences say `word`, which must belong to one slot."""
        homes = [index for index, slot in enumerate(self.slots) if word in slot.words]
        if not homes:
            raise InputError(f"the required word {word!r} is outside the grammar; give one in it")
        if len(homes) > 1:
            raise InputError(
                f"the required word {word!r} is in {len(homes)} slots; give one that is in one"
            )
        index = homes[0]
        slot = self.slots[index]
        fixed = Slot((word,), keyword=slot.keyword)
        around = (replace(slot, optional=True),) if slot.repeat else ()
        return type(self)((*self.slots[:index], *around, fixed, *around, *self.slots[index + 1 :]))
