"""What a long job has finished so far, kept where a kill or a full disk cannot half-write it."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from glimpsekit.errors import InputError

_COMMIT_INTERVAL_S = 0.5


class Journal:
    """JSON values under keys. A key names all that its value depends on."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._due = database, 0.0
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("BEGIN EXCLUSIVE")
        database.execute("CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, value TEXT)")
        database.execute("CREATE TEMP TABLE used (key TEXT PRIMARY KEY)")

    def get(self, key: str) -> Any:
        self._database.execute("INSERT OR IGNORE INTO used VALUES (?)", [key])
        row = self._database.execute("SELECT value FROM done WHERE key = ?", [key]).fetchone()
        return row and json.loads(row[0])

    def put(self, key: str, value: object) -> None:
        self._database.execute("REPLACE INTO done VALUES (?, ?)", [key, json.dumps(value)])

    def commit_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self._database.commit()
            self._due = time.monotonic() + _COMMIT_INTERVAL_S

    def forget_unused(self) -> int:
        """Drop what this run never asked for, and say how many entries that was."""
        return self._database.execute("DELETE FROM done WHERE key NOT IN used").rowcount


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """The journal at `path`, for this job alone. However the block ends, its entries are kept."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=2)) as database:
            journal = Journal(database)
            try:
                yield journal
            finally:
                database.commit()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise InputError(f"another job holds {path}; wait, or choose another output") from error
        if error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise InputError(f"{path} is damaged; delete it, and the job starts afresh") from error
        raise OSError(f"cannot write {path}: {error}") from error
