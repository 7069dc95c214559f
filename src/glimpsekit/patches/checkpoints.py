"""Work that survives being killed: each finished piece is a file named by what went into it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from glimpsekit.errors import InputError
from glimpsekit.parallel import Progress, map_ordered
from glimpsekit.storage import PathLike, load_model, save_model

_KIND, _VERSION = "patch checkpoint", 1

Parts = tuple[dict[str, Any], dict[str, np.ndarray]]
"""A JSON header and named arrays."""


class Piece(Protocol):
    """A picklable piece of work."""

    def key(self) -> str:
        """Digest of everything that decides the result."""

    def run(self) -> Parts:
        """Do the work."""


@dataclass(frozen=True)
class Runner:
    """Where work runs, who hears of its progress, and the `folder`, if any, that keeps it."""

    executor: Executor | None = None
    progress: Progress | None = None
    folder: PathLike | None = None

    def map(self, function: Callable[[Any], Any], items: Sequence[Any], label: str) -> list[Any]:
        """Work that is too quick to be worth keeping."""
        return list(
            map_ordered(
                function, items, executor=self.executor, progress=self.progress, label=label
            )
        )

    def finish(self, pieces: Sequence[Piece], label: str) -> list[Parts]:
        """Each piece's result, from the folder if it is there. Damaged files are made again."""
        if self.folder is None:
            return self.map(_run, pieces, label)
        Path(self.folder).mkdir(parents=True, exist_ok=True)  # Fail now, not after the first piece.
        paths = [Path(self.folder) / f"{piece.key()}.npz" for piece in pieces]
        done: dict[Path, Parts] = {}
        for path in paths:
            with suppress(InputError):
                done[path] = load_model(path, kind=_KIND, version=_VERSION)
        waiting = {
            path: piece for path, piece in zip(paths, pieces, strict=True) if path not in done
        }
        results = map_ordered(
            _run, waiting.values(), executor=self.executor, progress=self.progress, label=label
        )
        for path, (header, arrays) in zip(waiting, results, strict=True):
            save_model(path, kind=_KIND, version=_VERSION, header=header, arrays=arrays)
            done[path] = header, arrays
        return [done[path] for path in paths]


def _run(piece: Piece) -> Parts:
    return piece.run()
