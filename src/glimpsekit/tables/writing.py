"""Write records as CSV or JSON Lines, whole or not at all."""

import csv
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from glimpsekit.errors import InputError
from glimpsekit.storage import PathLike, atomic_path
from glimpsekit.tables.formulas import escape

Record = Mapping[str, Any]
Write = Callable[[Record], None]


def write_table(path: PathLike, records: Iterable[Record]) -> None:
    """Write records under every column that any of them has. See `table_writer`."""
    records = list(records)
    columns = list(dict.fromkeys(name for record in records for name in record))
    with table_writer(path, columns) as write:
        for record in records:
            write(record)


@contextmanager
def table_writer(
    path: PathLike, columns: Sequence[str], *, draft: Path | None = None
) -> Iterator[Write]:
    """Give `write(record)`, which streams to a file that appears when the block ends.

    The file is JSON Lines if named `.jsonl`, else CSV (with tabs if named `.tsv`). None, NaN and
    absent keys become empty cells or null. In CSV, text that a spreadsheet would run as a formula
    gets an apostrophe, which `read_table` takes off again. `draft` is that of `atomic_path`.
    """
    suffix = check_table_name(path)
    # A file name that is not valid Unicode must not cost a whole batch its table.
    with (
        atomic_path(path, draft=draft) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        if suffix == ".jsonl":
            yield _json_writer(file, columns)
        else:
            yield csv_writer(file, columns, separator="\t" if suffix == ".tsv" else ",")


def check_table_name(path: PathLike) -> str:
    """The suffix of a table to write. Call it before the work, so that no work is lost."""
    suffix = Path(path).suffix.lower()
    if suffix in {".xlsx", ".xls", ".ods", ".json", ".parquet"}:
        raise InputError(f"{path}: cannot write {suffix} tables; name it .csv, .tsv or .jsonl")
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder; give a file name to write, such as table.csv")
    return suffix


def csv_writer(file: TextIO, columns: Sequence[str], *, separator: str = ",") -> Write:
    """Write a header to an open text file, and give the function that writes each record."""
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(map(escape, columns))
    return lambda record: writer.writerow(map(_cell, _values(record, columns)))


def _json_writer(file: TextIO, columns: Sequence[str]) -> Write:
    def write(record: Record) -> None:
        values = (
            str(value) if value in (math.inf, -math.inf) else value
            for value in _values(record, columns)
        )
        row = dict(zip(columns, values, strict=True))
        file.write(json.dumps(row, ensure_ascii=False, default=str) + "\n")

    return write


def _values(record: Record, columns: Sequence[str]) -> Iterator[Any]:
    if unknown := record.keys() - columns:
        raise KeyError(f"the table has no column for {sorted(unknown)}")
    for name in columns:
        value = record.get(name)
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        yield None if isinstance(value, float) and math.isnan(value) else value


def _cell(value: object) -> object:
    return value if value is None or isinstance(value, int | float) else escape(str(value))
