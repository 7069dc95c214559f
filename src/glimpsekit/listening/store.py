"""A study's SQLite file: its settings, its listeners, and responses that are only ever added.

A response is on the disk before it is acknowledged, and its key is (listener, step), so it cannot
be there twice. There is no write-ahead log: a copy of the one file is a copy of the study.
"""

import json
import secrets
import sqlite3
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from glimpsekit.errors import InputError
from glimpsekit.storage import PathLike

FORMAT_VERSION = 1
MOST_LISTENERS = 100_000
_APPLICATION_ID = 0x474B4C54
_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ"
_SCHEMA = (
    "CREATE TABLE study (name TEXT, token TEXT, design TEXT)",
    """CREATE TABLE listeners (
        code TEXT PRIMARY KEY, key TEXT UNIQUE NOT NULL, number INTEGER NOT NULL,
        simulated INTEGER NOT NULL, consented_at TEXT NOT NULL, UNIQUE (simulated, number))""",
    """CREATE TABLE responses (
        listener TEXT NOT NULL REFERENCES listeners, step INTEGER NOT NULL, kind TEXT NOT NULL,
        response TEXT NOT NULL, record TEXT NOT NULL, answered_at TEXT NOT NULL,
        PRIMARY KEY (listener, step))""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)

Record = dict[str, Any]
_Row = tuple[object, ...]


class Listener(NamedTuple):
    """A listener's public `code`, the secret `key` that their browser holds, and their place."""

    code: str
    key: str
    number: int
    simulated: bool
    consented_at: str


def database_path(settings_path: PathLike) -> Path:
    """Where a test keeps its responses: beside its settings."""
    return Path(settings_path).with_suffix(".sqlite")


class Store:
    """The file at `path`, safe to share between threads.

    With a `design`, the file is made if need be, and refused if its listeners had another design.
    """

    def __init__(self, path: PathLike, design: Mapping[str, Any] | None = None) -> None:
        self.path, self._lock = Path(path), threading.RLock()
        self._design = json.dumps(design, sort_keys=True)
        self._waiting: deque[tuple[_Row, Future[bool]]] = deque()
        self._writer = ThreadPoolExecutor(1)
        self._known: dict[str, Listener] = {}
        if design is None and not self.path.is_file():
            raise InputError(
                f"{path} does not exist, so there are no responses; serve the test first"
            )
        try:
            if design is not None and not self.path.exists():
                self.path.touch(mode=0o600)  # it holds the listeners' keys
            self._db = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"cannot open {path}: {error}; use a folder that you can write"
            ) from error
        try:
            self._open(writing=design is not None)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._writer.shutdown()
        with self._lock:
            self._db.close()

    def join(self, key: str, *, code: str | None = None, simulated: bool = False) -> Listener:
        """Enrol the holder of `key`, once however often they ask."""
        with self._transaction():
            if known := self.listener(key):
                return known
            if self._value("SELECT design FROM study") != self._design:
                raise InputError("This test has been replaced. Please tell the experimenter.")
            number = self._value("SELECT count(*) FROM listeners WHERE simulated = ?", simulated)
            if number >= MOST_LISTENERS:
                raise InputError("This test is full.")
            if code and self._query("SELECT 1 FROM listeners WHERE code = ?", code):
                raise InputError("This code is in use. Ask the experimenter for your link.")
            code = code or "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))
            listener = Listener(code, key, number, simulated, _now())
            self._query("INSERT INTO listeners VALUES (?, ?, ?, ?, ?)", *listener)
        return listener

    def listener(self, key: str) -> Listener | None:
        """The listener who holds `key`."""
        # Remembered, so that an answer need not wait for another's commit to learn whose it is.
        if key not in self._known:
            for row in self._query("SELECT * FROM listeners WHERE key = ?", key):
                self._known[key] = Listener(*row)
        return self._known.get(key)

    def listeners(self) -> list[Listener]:
        """Everyone, in order of arrival."""
        return [Listener(*row) for row in self._query("SELECT * FROM listeners ORDER BY rowid")]

    def add(self, code: str, step: int, kind: str, response: list[str], record: Record) -> bool:
        """Store a response for good. False if that step already has one.

        A commit waits some 20 ms for the disk, so the responses that arrive meanwhile share the
        next one. A slow disk then delays each listener, but does not limit their number.
        """
        stored: Future[bool] = Future()
        row = (code, step, kind, json.dumps(response), json.dumps(record), _now())
        self._waiting.append((row, stored))
        self._writer.submit(self._commit_waiting)
        return stored.result()

    def history(self, code: str, start: int = 0) -> list[tuple[list[str], Record]]:
        """A listener's responses and their records, from step `start` on."""
        query = (
            "SELECT response, record FROM responses WHERE listener = ? AND step >= ? ORDER BY step"
        )
        return [
            (json.loads(given), json.loads(record))
            for given, record in self._query(query, code, start)
        ]

    def trials(self) -> Iterator[Record]:
        """Every trial's record, read a listener at a time so as not to hold up a running test."""
        query = (
            "SELECT record, answered_at FROM responses WHERE listener = ? AND kind = 'trial' "
            "ORDER BY step"
        )
        for listener in self.listeners():
            for record, answered_at in self._query(query, listener.code):
                yield json.loads(record) | {"answered_at": answered_at}

    def _commit_waiting(self) -> None:
        if not (batch := [self._waiting.popleft() for _ in range(len(self._waiting))]):
            return
        insert = "INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        try:
            with self._transaction():
                added = [self._db.execute(insert, row).rowcount == 1 for row, _ in batch]
        except Exception as error:  # each waiting thread must hear of it, whatever it is
            for _, stored in batch:
                stored.set_exception(InputError(f"cannot write {self.path}: {error}"))
        else:
            for (_, stored), new in zip(batch, added, strict=True):
                stored.set_result(new)

    def _open(self, *, writing: bool) -> None:
        try:
            self._query("PRAGMA synchronous = EXTRA")  # a commit then outlasts a power cut
            if writing:
                with self._transaction():
                    if not self._query("SELECT 1 FROM sqlite_master"):
                        self._create()
                    self._check_format()
                    self._adopt_design()
            self._check_format()
            self.name, self.token = self._query("SELECT name, token FROM study")[0]
        except sqlite3.Error as error:
            raise InputError(
                f"{self.path} cannot be used as a study's database ({error}); check the path"
            ) from error

    def _create(self) -> None:
        for statement in _SCHEMA:
            self._query(statement)
        row = (secrets.token_hex(8), secrets.token_urlsafe(24), self._design)
        self._query("INSERT INTO study VALUES (?, ?, ?)", *row)

    def _check_format(self) -> None:
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{self.path} is not a listening test's database; check the path")
        if (version := self._value("PRAGMA user_version")) > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this release reads up to {FORMAT_VERSION}; "
                "upgrade glimpsekit"
            )

    def _adopt_design(self) -> None:
        old, new = json.loads(self._value("SELECT design FROM study")), json.loads(self._design)
        if not self._query("SELECT 1 FROM listeners LIMIT 1"):
            self._query("UPDATE study SET design = ?", self._design)
            return
        changes = [
            "the recordings or their answers"
            if key == "recordings"
            else f"{key} (was {old[key]!r})"
            for key in old
            if old[key] != new.get(key)
        ]
        if changes:
            raise InputError(
                f"{self.path} has listeners, and these have changed since: {', '.join(changes)}; "
                "change them back, or save the settings under another name to start a new study"
            )
        self._design = json.dumps(old, sort_keys=True)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock, self._db:
            self._query("BEGIN IMMEDIATE")
            yield

    def _value(self, statement: str, *values: object) -> Any:
        return self._query(statement, *values)[0][0]

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(statement, values).fetchall()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
