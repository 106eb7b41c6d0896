"""The database's format, and how it is opened."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from acc.errors import Refusal
from acc.store.room import DiskFull, with_room

FORMAT = 1

SCHEMA = """
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    actor TEXT NOT NULL,
    version INTEGER NOT NULL,
    issue TEXT,
    run TEXT,
    data TEXT NOT NULL,
    hash TEXT NOT NULL
);
CREATE INDEX events_by_issue ON events (issue) WHERE issue IS NOT NULL;
CREATE INDEX events_by_run ON events (run) WHERE run IS NOT NULL;
CREATE TRIGGER events_never_change BEFORE UPDATE ON events
    BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;
CREATE TRIGGER events_never_go BEFORE DELETE ON events
    BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;
-- INSERT OR REPLACE fires neither of those.
CREATE TRIGGER events_come_in_order BEFORE INSERT ON events
    WHEN NEW.seq IS NOT (SELECT coalesce(max(seq), 0) + 1 FROM events)
    BEGIN SELECT RAISE(ABORT, 'the event log is append-only'); END;

CREATE TABLE snapshots (seq INTEGER PRIMARY KEY, data BLOB NOT NULL, digest TEXT NOT NULL);
CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, issue TEXT NOT NULL, data TEXT NOT NULL);
CREATE TABLE cursors (run TEXT PRIMARY KEY, offset INTEGER NOT NULL, state BLOB NOT NULL);
"""

# Every event begins `{"type":"`. A query uses the index only if it has this very expression.
EVENT_TYPE = """substr(data, 10, instr(substr(data, 10, 60), '"') - 1)"""
AUDIT_INDEX = f"CREATE INDEX IF NOT EXISTS events_by_actor_and_type ON events (actor, {EVENT_TYPE})"
OUTBOX_INDEX = "CREATE INDEX IF NOT EXISTS outbox_by_issue ON outbox (issue)"


class _Connection(sqlite3.Connection):
    folder: Path

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        statement = partial(super().execute, sql, parameters)
        # A full disk undoes a whole transaction, so only its owner can try again.
        return statement() if self.in_transaction else with_room(self.folder, statement)


def open_database(path: Path, schema: str = SCHEMA, format: int = FORMAT) -> sqlite3.Connection:
    """The one connection that writes, and so the only one that checkpoints."""
    connection = sqlite3.connect(
        path, isolation_level=None, check_same_thread=False, factory=_Connection
    )
    connection.folder = path.parent
    try:
        (found,) = connection.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise Refusal("bad_data", f"{path} is damaged: {error}.", "Restore a backup.") from None
    if found > format:
        connection.close()
        cause = f"{path} was written by a newer One Connect."
        raise Refusal("newer_data", cause, "Upgrade One Connect.")
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    if not found:
        connection.executescript(f"BEGIN; {schema} PRAGMA user_version={format}; COMMIT;")
    if schema == SCHEMA:
        # No part of the format: older versions keep them up, and a full disk does without.
        with suppress(sqlite3.OperationalError, DiskFull), atomically(connection):
            connection.execute(AUDIT_INDEX)
            connection.execute(OUTBOX_INDEX)
    return connection


def open_reader(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)


@contextmanager
def atomically(connection: sqlite3.Connection) -> Iterator[None]:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        yield
