"""Read a UTF-8 table, finding its separator and its header as a person would."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import Any

from glimpsekit.errors import InputError
from glimpsekit.storage import PathLike
from glimpsekit.tables.formulas import escape
from glimpsekit.tables.table import Table, column_key

_SEPARATORS = "\t;,"
_HEAD_ROWS = 60


def read_table(path: PathLike, *, required: Sequence[str] = ()) -> Table:
    """Read a CSV file with commas, semicolons or tabs, or JSON Lines if it is named `.jsonl`.

    Titles above the header and empty rows are skipped, and short rows are filled with empty cells.
    The columns in `required` must be there; they also help to tell the header from a title.
    """
    try:
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            text = file.read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give the path of a table") from error
    if not text.strip():
        raise InputError(f"{path} is empty; give a table with a header and rows")
    if Path(path).suffix.lower() == ".jsonl":
        table = _from_json_lines(text, str(path))
    else:
        table = _from_separated(text, str(path), required)
    for column in required:
        table.name(column)
    return table


def _from_json_lines(text: str, source: str) -> Table:
    records = {}
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            try:
                records[number] = {**json.loads(line)}
            except (ValueError, TypeError) as error:
                raise InputError(
                    f"{source}, line {number} is not a JSON object; write one object a line"
                ) from error
    return from_records(records, source)


def from_records(records: Mapping[int, Mapping[str, Any]], source: str) -> Table:
    """A table from {line number: record}."""
    columns = tuple(dict.fromkeys(name for record in records.values() for name in record))
    cells = [_cell(record.get(name)) for record in records.values() for name in columns]
    return Table(columns, cells, list(records), source)


def _cell(value: object) -> str:
    return escape(value) if isinstance(value, str) else "" if value is None else str(value)


def _from_separated(text: str, source: str, required: Sequence[str]) -> Table:
    layouts = {mark: _layout(text, source, mark, required) for mark in _SEPARATORS}
    separator = max(layouts, key=lambda mark: layouts[mark][0])
    if not any(layouts[separator][0][1:]):
        separator = ","
    cells: list[str] = []
    lines = []
    with _reader(text, source, separator) as reader:
        header: list[str] = next(islice(filter(_extent, reader), layouts[separator][1], None), [])
        columns = tuple(name.strip() for name in header[: _extent(header)])
        width = len(columns)
        for row in reader:
            if len(row) != width or not row[0].strip():
                if not (extent := _extent(row)):
                    continue
                if extent > len(header):
                    raise InputError(
                        f"{source}, line {reader.line_num} has {extent} cells under {width} column "
                        f"names; put quotes around any cell that holds {separator!r}"
                    )
                row = (row + [""] * width)[:width]
            cells += row
            lines.append(reader.line_num)
    return Table(columns, cells, lines, source, separator)


@contextmanager
def _reader(text: str, source: str, separator: str) -> Iterator[Any]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        yield reader
    except csv.Error as error:
        raise InputError(
            f"{source}, line {reader.line_num}: {error}; look for a quote that is not closed"
        ) from error


def _layout(
    text: str, source: str, separator: str, required: Sequence[str]
) -> tuple[tuple[bool, int, int], int]:
    """How well a separator explains the top of the file, and which row is then the header."""
    with _reader(text[:100_000], source, separator) as reader:
        head = list(islice(filter(_extent, reader), _HEAD_ROWS))
    if not head:
        return (False, 0, 0), 0
    wanted = set(map(column_key, required))
    named = [i for i, row in enumerate(head) if wanted and wanted <= set(map(column_key, row))]
    # A title fills fewer cells than the rows below it. A header may leave an index column unnamed.
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    usual = median_high(filled)
    full = (
        i
        for i, row in enumerate(head)
        if filled[i] >= usual or (filled[i] == usual - 1 > 0 and not row[0].strip())
    )
    start = named[0] if named else next(full)
    width = len(head[start])
    agreeing = sum(1 < len(row) <= width for row in head[start:])
    return (bool(named), agreeing, width - 1), start


def _extent(row: Sequence[str]) -> int:
    """The number of cells up to the last one that holds something."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)
