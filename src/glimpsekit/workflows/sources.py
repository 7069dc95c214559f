"""The files of a batch, each under a name that does not depend on the others."""

import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from glimpsekit.corpus.finding import find_names, name_within, source_folder
from glimpsekit.errors import InputError, check_count
from glimpsekit.storage import PathLike

Paths = PathLike | Iterable[PathLike]


def listed(sources: Paths | None) -> list[Path]:
    """One path or several, as a list."""
    several = [sources] if isinstance(sources, str | os.PathLike) else sources or []
    return [Path(source) for source in several]


class Files:
    """The audio files in some paths, folders and patterns, as (name, absolute path).

    Files under `outside`, an output folder within a source, are left out: a second run must not
    take the first one's results for input.
    """

    def __init__(self, sources: Paths, *, outside: PathLike | None = None) -> None:
        sources = listed(sources)
        if not sources:
            raise InputError("no input was given; name a file, a folder or a pattern")
        self._root, self._found = source_folder(sources), find_names(sources)
        if outside is not None:
            folder = Path(outside).resolve()
            if any(source.resolve().is_relative_to(folder) for source in sources):
                raise InputError(f"the output folder {outside} holds the input; choose another")
            if folder.is_dir() and folder.is_relative_to(Path(self._root).resolve()):
                inside = (Path(name).resolve().is_relative_to(folder) for name in self._found)
                self._found = [n for n, out in zip(self._found, inside, strict=True) if not out]

    def __len__(self) -> int:
        return len(self._found)

    def __iter__(self) -> Iterator[tuple[str, Path]]:
        return ((name_within(self._root, name), Path(name).absolute()) for name in self._found)

    def paths(self) -> list[str]:
        return self._found

    def refuse_twins(self) -> None:
        """Refuse `a.wav` beside `a.flac` or `A.wav`, whose outputs would take one name."""
        seen: set[int] = set()
        for name, _ in self:
            if (key := hash(stem(name).casefold())) in seen:
                raise InputError(f"two inputs are named {stem(name)}; rename one, or use a pattern")
            seen.add(key)


def short_names(paths: Sequence[Path]) -> list[str]:
    """Each file's bare name, with as many of its folders as it takes to tell them all apart."""
    parts = [path.absolute().parts for path in paths]
    depth = next(n for n in itertools.count(1) if len({p[-n:] for p in parts}) == len(set(parts)))
    return ["/".join(path[-depth:]) for path in parts]


def stem(name: str) -> str:
    """A file's name within its batch, without the suffix, and the same if Windows wrote it."""
    return str(PurePosixPath(name.replace("\\", "/")).with_suffix(""))


def file_seed(seed: int, name: str) -> int:
    """A file's own seed, which neither the other files nor the workers can change."""
    text = f"{check_count('the seed', seed, low=0)} {stem(name)}"
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:4], "big")
