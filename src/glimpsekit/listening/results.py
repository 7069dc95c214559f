"""A test's results: exported as a table, or analysed from its database or from anyone's table."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from glimpsekit.errors import InputError
from glimpsekit.listening.columns import COLUMNS
from glimpsekit.listening.store import Store, database_path
from glimpsekit.listening.trial_table import read_trials
from glimpsekit.stats.analysis import Analysis, analyze_trials
from glimpsekit.storage import PathLike, refuse_overwrite
from glimpsekit.tables import Table, read_table, table_writer
from glimpsekit.tables.reading import from_records

_DATABASES = (".toml", ".sqlite", ".sqlite3", ".db")


def analyze(source: PathLike | Sequence[Mapping[str, Any]], **options: Any) -> Analysis:
    """Analyse a test's settings file or database, a table with a row for each trial, or such rows.

    The options name columns and set the curve's form: see `trial_table.read_trials`.
    """
    named = [options[role] for role in ("x", "correct") if options.get(role)]
    return analyze_trials(read_trials(_table(source, named), **options))


def export(source: PathLike, out: PathLike) -> int:
    """Write every trial of a test, given by its settings file or database; return their number."""
    protect_study(source, out)
    count = 0
    with closing(Store(_database(source))) as store, table_writer(out, COLUMNS) as write:
        for record in store.trials():
            write(record)
            count += 1
    return count


def protect_study(source: PathLike, out: PathLike | None) -> None:
    """Refuse an output that would replace the source, or any test's settings or responses."""
    refuse_overwrite([out], [source, _database(source)])
    if out is not None and Path(out).suffix.lower() in _DATABASES:
        raise InputError(
            f"{out} is named like a test's settings or database; choose another suffix"
        )


def _database(source: PathLike) -> Path:
    return database_path(source) if Path(source).suffix.lower() == ".toml" else Path(source)


def _table(source: PathLike | Sequence[Mapping[str, Any]], required: Sequence[str]) -> Table:
    if not isinstance(source, str | os.PathLike):
        return from_records(dict(enumerate(source, start=1)), "the test")
    if Path(source).suffix.lower() not in _DATABASES:
        return read_table(source, required=required)
    with closing(Store(_database(source))) as store:
        return from_records(dict(enumerate(store.trials(), start=1)), str(store.path))
