"""A test's recordings: found, measured once for level and length, and read again when played."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from glimpsekit.audio import Sound
from glimpsekit.corpus import Utterance
from glimpsekit.errors import InputError, check_count
from glimpsekit.listening.loudness import Levels, levels_of

LONGEST_S = 60.0


@dataclass(frozen=True)
class Entry:
    """A file that a test lists. A `prepared` one is played whole and keeps its level."""

    name: str
    utterance: Utterance
    transcript: str
    audio_channel: int | None  # the one to play, if the file has several
    prepared: bool = False
    measures: Mapping[str, float] = field(default_factory=dict)
    masker: str | None = None  # the noise that a prepared file was made with

    def read(self) -> Sound:
        sound = self.utterance.recording if self.prepared else self.utterance.sound
        if self.audio_channel is None or sound.audio_channels == 1:
            return sound
        check_count(
            "stimuli.audio_channel", self.audio_channel, low=0, high=sound.audio_channels - 1
        )
        return sound.audio_channel(self.audio_channel)


@dataclass(frozen=True)
class Token:
    """An entry that has been read, and found fit to play."""

    entry: Entry
    digest: str
    rate_hz: int
    duration_s: float
    audio_channels: int
    levels: Levels

    def read(self) -> Sound:
        """The sound, provided that its file is still the one that the test began with."""
        path = self.entry.utterance.path
        sound = self.entry.read()
        if file_digest(path) != self.digest:
            raise InputError(f"{path} has changed while the test is running; put it back")
        return sound


def inspect(entry: Entry) -> Token:
    """Read a recording once, so that no listener is the first to find a fault in it."""
    path, sound = entry.utterance.path, entry.read()
    if not sound.samples.any():
        raise InputError(f"{path} is silent; take it out of the test")
    if sound.duration_s > LONGEST_S:
        raise InputError(
            f"{path} lasts {sound.duration_s:.0f} s; cut it into trials of at most {LONGEST_S:g} s"
        )
    if sound.audio_channels > (2 if entry.prepared else 1):
        raise InputError(
            f"{path} has {sound.audio_channels} audio channels; pick one, such as with "
            "audio_channel = 0 under [stimuli]"
        )
    digest, levels = file_digest(path), levels_of(sound)
    return Token(entry, digest, sound.rate_hz, sound.duration_s, sound.audio_channels, levels)


def file_digest(path: Path) -> str:
    """By content, so that a study can be moved or restored from a copy."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def transcript_of(source: Path, known: str, pattern: str | None, *, stem_will_do: bool) -> str:
    """What a recording says: by the pattern on its name, by what is `known`, or by its name."""
    if pattern is not None:
        try:
            match = re.search(pattern, source.stem)
        except re.error as error:
            raise InputError(
                f"stimuli.answer_pattern is not a regular expression ({error}); correct it"
            ) from error
        if not match or not (found := " ".join(filter(None, match.groups() or [match[0]]))):
            raise InputError(f"stimuli.answer_pattern does not match {source.stem}; correct it")
        return found
    if not known and not stem_will_do:
        raise InputError(
            f"nothing says what {source} says; put its words in {source.stem}.txt beside it or in "
            "the manifest's answer column, or set stimuli.answer_pattern"
        )
    return known or source.stem
