"""A job over many files: in order, resumable, and never stopped by one bad file."""

import functools
import itertools
import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from glimpsekit.errors import GlimpsekitError, InputError
from glimpsekit.parallel import Progress, map_ordered
from glimpsekit.storage import PathLike, fingerprint
from glimpsekit.tables import table_writer
from glimpsekit.tables.writing import check_table_name
from glimpsekit.workflows.journal import Journal, open_journal

Record = dict[str, Any]

# Small files travel to a worker together, since a round trip costs as much as a sentence does.
_CHUNK_TASKS = 24
_CHUNK_BYTES = 2**22


@dataclass(frozen=True)
class Task:
    """One file's work.

    `labels` open each of its rows, and alone make up its row if it fails. It is done again when its
    `labels`, its `details` (JSON values), or the size or date of one of its `inputs` has changed.
    """

    labels: Mapping[str, Any]
    inputs: tuple[Path, ...]
    details: Mapping[str, Any] = field(default_factory=dict)


class Results(list[Record]):
    """The rows of a batch, unless it was told not to keep them, and how it went."""

    rows = 0
    failed = 0
    """Rows that hold an `error`."""
    reused = 0
    """Files whose rows came from an earlier run."""
    first_error = ""


Work = Callable[[Task], list[Record]]


def run_batch(
    work: Work,
    tasks: Iterable[Task],
    *,
    total: int,
    settings: object,
    columns: Sequence[str],
    out: PathLike | None = None,
    journal: Path | None = None,
    makes_files: bool = False,
    each: Callable[[Record], None] | None = None,
    keep: bool = True,
    executor: Executor | None = None,
    progress: Progress | None = None,
    label: str = "Files",
) -> Results:
    """Gather `work(task)` for `total` tasks into the table `out`, named OUT.partial until whole.

    `work` must pickle, and return rows of JSON values under `columns`, which include "error".
    Finished rows go to a hidden journal beside `out`; a later run with equal `settings` (whatever
    `fingerprint` takes) reuses them. With `makes_files`, each row's "file" is an output, named from
    the table's folder, which is made again if it has gone or changed. `each` sees every row.
    """
    results = Results()
    if out:
        check_table_name(out)
    with ExitStack() as stack:
        if out and not journal:
            journal = _journal_of(out)
            if makes_files:
                refuse_strangers(out)
        ledger = _Ledger(
            stack.enter_context(open_journal(journal)) if journal else None,
            fingerprint(version("glimpsekit"), settings, list(columns)),
            Path(out).parent if out and makes_files else None,
        )
        takers = [take for take in (each, results.append if keep else None) if take]
        if out:  # only now, since the journal's lock keeps a second job away from the draft
            draft = Path(out).with_name(f"{Path(out).name}.partial")
            stack.callback(lambda: None if results.rows else draft.unlink(missing_ok=True))
            takers.append(stack.enter_context(table_writer(out, columns, draft=draft)))
        report = progress or (lambda *_: None)
        finished = _finished(work, _chunks(tasks, total), ledger, executor)
        stack.callback(finished.close)
        for done, records in enumerate(finished, start=1):
            for record in records:
                row = {**dict.fromkeys(columns), **record}
                results.rows += 1
                results.failed += bool(row["error"])
                results.first_error = results.first_error or row["error"] or ""
                for take in takers:
                    take(row)
            report(label, done, total)
        results.reused = ledger.close()
    return results


def refuse_strangers(table: PathLike, outputs: Iterable[Path] = ()) -> None:
    """Raise if the job that writes `table` has not run here, and it or one of `outputs` exists."""
    if Path(table).parent.is_dir() and not _journal_of(table).exists():
        for path in itertools.chain([Path(table)], outputs):
            if path.exists():
                raise InputError(f"{path} is not from an earlier run; choose another output folder")


def _journal_of(table: PathLike) -> Path:
    return Path(table).with_name(f".{Path(table).name}.journal")


class _Ledger:
    """Which tasks an earlier run has finished."""

    def __init__(self, journal: Journal | None, settings: str, folder: Path | None) -> None:
        self._journal, self._settings, self._folder = journal, settings, folder
        self._reused = 0

    def look_up(self, task: Task) -> tuple[str, list[Record] | None]:
        if self._journal is None:
            return "", None
        key = fingerprint(self._settings, task.labels, task.inputs, task.details)
        records, outputs = self._journal.get(key) or (None, None)
        if records is None or outputs != self._outputs(records):
            return key, None
        self._reused += 1
        return key, records

    def enter(self, finished: Iterable[tuple[str, list[Record]]]) -> None:
        """A failure is not entered: its cause may have passed by the next run."""
        if self._journal is not None:
            for key, records in finished:
                if not any(record.get("error") for record in records):
                    self._journal.put(key, [records, self._outputs(records)])
            self._journal.commit_if_due()

    def close(self) -> int:
        log = logging.getLogger("glimpsekit")
        if self._reused:
            log.info("%d files were done by an earlier run.", self._reused)
        if self._journal is not None and (stale := self._journal.forget_unused()):
            log.info("Settings or inputs had changed: %d earlier results were not used.", stale)
        return self._reused

    def _outputs(self, records: list[Record]) -> str | None:
        folder = self._folder
        return fingerprint([folder / row["file"] for row in records]) if folder else None


def _chunks(tasks: Iterable[Task], total: int) -> Iterator[list[Task]]:
    """The first task goes alone, and a short job is cut finely enough to fill the workers."""
    chunk: list[Task] = []
    size, most = 0, 1
    for task in tasks:
        chunk.append(task)
        size += task.inputs[0].stat().st_size if task.inputs and task.inputs[0].is_file() else 0
        if len(chunk) >= most or size >= _CHUNK_BYTES:
            yield chunk
            chunk, size, most = [], 0, min(_CHUNK_TASKS, total // 64 + 1)
    if chunk:
        yield chunk


def _finished(
    work: Work, chunks: Iterator[list[Task]], ledger: _Ledger, executor: Executor | None
) -> Generator[list[Record]]:
    """Each task's rows in order, whether from the ledger or from a worker."""
    found: deque[list[tuple[str, list[Record] | None]]] = deque()

    def unfinished(chunk: list[Task]) -> list[Task]:
        found.append([ledger.look_up(task) for task in chunk])
        return [task for task, (_, rows) in zip(chunk, found[-1], strict=True) if rows is None]

    attempt, todo = functools.partial(_attempt, work), map(unfinished, chunks)
    # The first is done here, so that kernels are compiled once and not by every worker.
    first = map(attempt, itertools.islice(todo, 1))
    with closing(map_ordered(attempt, todo, executor=executor)) as others:
        for fresh in itertools.chain(first, others):
            entries = found.popleft()
            ledger.enter(zip((key for key, rows in entries if rows is None), fresh, strict=True))
            remaining = iter(fresh)
            yield from (next(remaining) if rows is None else rows for _, rows in entries)


def _attempt(work: Work, tasks: list[Task]) -> list[list[Record]]:
    return [[{**task.labels, **row} for row in or_error(work, task)] for task in tasks]


def or_error(work: Callable[..., list[Record]], *arguments: Any) -> list[Record]:
    """The rows of `work(*arguments)`, or one row with its `error`. A failed write stops the job."""
    try:
        return work(*arguments)
    except OSError:
        raise
    except GlimpsekitError as error:
        return [{"error": str(error)}]
    except Exception as error:  # whatever one file does, the others must still be done
        return [{"error": f"{type(error).__name__}: {error}"}]
