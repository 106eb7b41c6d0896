"""Tracker writes that wait to be delivered, in order for each issue."""

import sqlite3
from collections.abc import Sequence

import msgspec

from acc.core.outbox import TrackerWrite

_decode = msgspec.json.Decoder(TrackerWrite).decode


class Outbox:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, writes: Sequence[TrackerWrite]) -> None:
        rows = [(write.issue, msgspec.json.encode(write).decode()) for write in writes]
        self._db.executemany("INSERT INTO outbox (issue, data) VALUES (?,?)", rows)

    def issues(self) -> list[str]:
        return [issue for (issue,) in self._db.execute("SELECT DISTINCT issue FROM outbox")]

    def first(self, issue: str) -> tuple[int, TrackerWrite] | None:
        query = "SELECT id, data FROM outbox WHERE issue = ? ORDER BY id LIMIT 1"
        row = self._db.execute(query, (issue,)).fetchone()
        return (row[0], _decode(row[1])) if row else None

    def remove(self, id: int) -> None:
        self._db.execute("DELETE FROM outbox WHERE id = ?", (id,))
