"""The history file's tables, and how it is opened."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from purecore.runtime.results import Unrunnable

DEFAULT_PATH = Path(".purecore") / "history.db"
_APPLICATION_ID = int.from_bytes(b"PCor")
_WAIT_SECONDS = 120

# Entry N takes a file from version N to N + 1. A released entry never changes.
_MIGRATIONS = (
    (
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            started TEXT NOT NULL,
            ended TEXT,
            status TEXT NOT NULL,
            target TEXT NOT NULL,
            seed INTEGER NOT NULL,
            release TEXT NOT NULL,
            process INTEGER NOT NULL,
            process_started REAL NOT NULL
        )""",
        """CREATE TABLE batches (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL REFERENCES runs,
            started TEXT NOT NULL,
            path TEXT NOT NULL,
            suite TEXT NOT NULL,
            bundle TEXT NOT NULL,
            test TEXT NOT NULL,
            kind TEXT NOT NULL,
            files TEXT NOT NULL DEFAULT '{}',
            transitions TEXT NOT NULL DEFAULT '{}',
            passed INTEGER NOT NULL DEFAULT 0,
            failed INTEGER NOT NULL DEFAULT 0,
            error INTEGER NOT NULL DEFAULT 0,
            unchecked INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX batches_of_run ON batches (run)",
        "CREATE INDEX batches_of_test ON batches (test, kind)",
        "CREATE INDEX batches_of_path ON batches (path)",
        "CREATE TABLE traces (id INTEGER PRIMARY KEY, marks TEXT NOT NULL UNIQUE)",
        """CREATE TABLE results (
            batch INTEGER NOT NULL REFERENCES batches,
            position INTEGER NOT NULL,
            case_id TEXT NOT NULL,
            verdict TEXT NOT NULL,
            code TEXT NOT NULL,
            seconds REAL NOT NULL,
            trace INTEGER NOT NULL REFERENCES traces,
            metrics TEXT,
            kept TEXT,
            PRIMARY KEY (batch, position)
        ) WITHOUT ROWID""",
    ),
)
SCHEMA_VERSION = len(_MIGRATIONS)


def connect(path: Path) -> sqlite3.Connection:
    """The file is made if it is absent, and brought up to this release's version."""
    connection = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
    try:
        # A write that was cut short is rolled back either way. This only spares some waiting for the disk.
        connection.execute("PRAGMA synchronous = NORMAL")
        if _version(connection, path) < SCHEMA_VERSION:
            with writing(connection):
                for statements in _MIGRATIONS[_version(connection, path) :]:
                    for statement in statements:
                        connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
    except BaseException:
        connection.close()
        raise
    return connection


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version, application, tables = connection.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != _APPLICATION_ID:
        raise Unrunnable(f"`{path}` is another program's database, not a history.")
    if version > SCHEMA_VERSION:
        raise Unrunnable(
            f"`{path}` has version {version}, from a later release. This one reads up to {SCHEMA_VERSION}."
        )
    return int(version)


@contextmanager
def writing(connection: sqlite3.Connection) -> Iterator[None]:
    """The lock is taken at the start, so that runs at the same time wait for each other and never deadlock."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise Unrunnable(f"The history `{path}` cannot be used: {cause}.") from None
