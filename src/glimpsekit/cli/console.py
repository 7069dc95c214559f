"""What commands print: results on standard output, everything else on standard error."""

import json
import math
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from glimpsekit.formatting import readable

_QUIET_S = 0.5  # a job that is over sooner shows no progress
_LOG_INTERVAL_S = 5.0


def note(text: str) -> None:
    """A line for the user that is not a result."""
    print(_printable(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """One line of strict JSON, in which NaN and infinity are null."""
    click.echo(json.dumps(_strict(value), allow_nan=False))


def _strict(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def print_table(records: Sequence[Mapping[str, Any]]) -> None:
    """Records as aligned columns. No cell is ever cut short; a last column of text is wrapped."""
    names = list(dict.fromkeys(name for record in records for name in record))
    columns = []
    for name in names:
        values = [record.get(name) for record in records]
        cells = [_printable(str(name)), *(_printable(readable(value)) for value in values)]
        width = max(map(len, cells))
        pad = str.ljust if any(isinstance(value, str) for value in values) else str.rjust
        columns.append([pad(cell, width) for cell in cells])
    for number, (*cells, last) in enumerate(zip(*columns, strict=True)):
        start = "".join(f"{cell}  " for cell in cells)
        room = shutil.get_terminal_size((200, 24)).columns - len(start)
        lines = textwrap.wrap(last, room, break_long_words=False) if room > 24 else []
        line = start + ("\n" + " " * len(start)).join(lines or [last])
        click.secho(line.rstrip(), bold=number == 0)


def _printable(text: str) -> str:
    """Control characters in a file's name must not reach the terminal as commands."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int | None], None]]:
    """A `Progress`: a bar on a terminal, and an occasional line in a log."""
    with ExitStack() as stack:
        due = None
        bar: Any = None
        shown = None

        def report(label: str, done: int, total: int | None) -> None:
            nonlocal due, bar, shown
            due = due or time.monotonic() + _QUIET_S
            if time.monotonic() < due or (bar is None and done == total):
                return
            if not sys.stderr.isatty():
                note(f"{label or 'Working'}: {done}" + (f" of {total}" if total else ""))
                due = time.monotonic() + _LOG_INTERVAL_S
                return
            if bar is None:
                bar = stack.enter_context(_new_bar())
            if label != shown:
                bar.reset(bar.task_ids[0], description=label, total=total)
                shown = label
            bar.update(bar.task_ids[0], completed=done, total=total)

        yield report


def _new_bar() -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("")
    return bar


def finish_batch(results: Any, out: object) -> None:
    """Say what a batch wrote, and end with status 1 if any of its files failed."""
    if out:
        note(f"Wrote {results.rows} rows to {out}.")
    if results.failed:
        note(f"{results.failed} of them hold an error. The first: {results.first_error}")
        sys.exit(1)


def print_record(record: Mapping[str, Any], as_json: bool) -> None:
    """One result, as JSON or as a table of its values with its `notes` below."""
    if as_json:
        print_json(record)
        return
    print_table([{k: v for k, v in record.items() if v is not None and k != "notes"}])
    if record.get("notes"):
        click.echo(_printable(record["notes"]))
