"""A corpus is a list of utterances. Nothing is read from disk until it is asked for."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from glimpsekit.audio import Sound, load, trim_silence
from glimpsekit.corpus.finding import find_audio
from glimpsekit.corpus.transcripts import files_beside, read_alignment, read_words
from glimpsekit.errors import InputError, check_choice
from glimpsekit.storage import PathLike
from glimpsekit.tables import read_table


@dataclass(frozen=True)
class Utterance:
    """One recording, with whatever is known of its words."""

    path: Path
    audio_channel: int | None = None

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def talker(self) -> str:
        """The name of the folder that holds the recording."""
        return self.path.absolute().parent.name

    @property
    def files(self) -> tuple[Path, ...]:
        """The recording, and then those beside it that give its words."""
        return (self.path.absolute(), *files_beside(self.path.absolute()))

    @property
    def recording(self) -> Sound:
        """The whole file, read anew each time."""
        return load(self.path, audio_channel=self.audio_channel)

    @property
    def sound(self) -> Sound:
        """The recording from its first word to its last if it is aligned, else all of it."""
        recording = self.recording
        if not self._timed:
            return recording
        start_s, end_s = self._timed[0][1], self._timed[-1][2]
        if not start_s < end_s <= recording.duration_s + 0.1:
            raise InputError(
                f"{self.path} lasts {recording.duration_s:.2f} s, but its alignment runs from "
                f"{start_s:.2f} to {end_s:.2f} s; give times in samples at 25 kHz"
            )
        return recording.cut(start_s, end_s)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The words in lower case; empty if they are not known."""
        return tuple(word for word, _, _ in self._timed) or read_words(self.path)

    @property
    def alignment(self) -> tuple[tuple[str, float, float], ...]:
        """(word, start_s, end_s), timed from the start of `sound`; empty if not aligned."""
        origin = self._timed[0][1] if self._timed else 0.0
        return tuple((word, start - origin, end - origin) for word, start, end in self._timed)

    def trimmed(self) -> Sound:
        """The speech without its silent ends: by its alignment if it has one, else by level."""
        return self.sound if self._timed else trim_silence(self.recording)

    @cached_property
    def _timed(self) -> tuple[tuple[str, float, float], ...]:
        return read_alignment(self.path)


@dataclass(frozen=True)
class Sounds(Sequence[Sound]):
    """The mono sounds of some utterances, each read on use, so any number fits in memory."""

    utterances: Sequence[Utterance]
    trim: bool = False

    def __len__(self) -> int:
        return len(self.utterances)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Sounds(self.utterances[index], self.trim)
        utterance = self.utterances[index]
        return (utterance.trimmed() if self.trim else utterance.sound).mono(str(utterance.path))


def read(
    folder: PathLike | Iterable[PathLike],
    *,
    part: str | None = None,
    audio_channel: int | None = None,
) -> list[Utterance]:
    """The utterances in a folder, or in any files, folders and patterns, sorted by path.

    Words come from a `.align`, `.txt` or `.lab` file beside each recording, or from a Grid file
    name. `part` keeps one part of the split in `<folder>_split.csv`, a table with the columns
    `sentence` (a file's name, with or without its suffix) and `part`.
    """
    utterances = [Utterance(path, audio_channel) for path in find_audio(folder)]
    if part is None:
        return utterances
    wanted = {
        (parent, name)
        for parent in {utterance.path.parent for utterance in utterances}
        for name in _part_of(parent.absolute(), part.lower())
    }
    return [
        utterance
        for utterance in utterances
        if any(
            (utterance.path.parent, name.lower()) in wanted
            for name in (utterance.name, utterance.path.name)
        )
    ]


def split_path(folder: PathLike) -> Path:
    """Where a folder's split is kept: `grid/s1` has it in `grid/s1_split.csv`."""
    return Path(f"{Path(folder).absolute()}_split.csv")


def _part_of(folder: Path, part: str) -> list[str]:
    path = split_path(folder)
    if not path.is_file():
        raise InputError(
            f"part {part!r} needs the table {path}, with the columns sentence and part; "
            "write it, or ask for no part"
        )
    table = read_table(path, required=("sentence", "part"))
    parts = [cell.lower() for cell in table.text("part")]
    if not parts:
        raise InputError(f"{path} has no rows; give each sentence and its part")
    check_choice("part", part, sorted(set(parts)))
    names = [n.lower() for n, p in zip(table.text("sentence"), parts, strict=True) if p == part]
    present = {name.lower() for file in folder.iterdir() for name in (file.name, file.stem)}
    if absent := [name for name in names if name not in present]:
        logging.getLogger("glimpsekit").warning(
            f"{path}: {len(absent)} of the {len(names)} {part} sentences have no file and are "
            f"left out, such as {absent[0]!r}."
        )
    return names
