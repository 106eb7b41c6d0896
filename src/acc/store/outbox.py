"""Tracker writes that wait to be delivered, in order for each issue."""

import sqlite3
from collections.abc import Iterable, Sequence

import msgspec

from acc.core.outbox import FollowUp, TrackerWrite
from acc.store.database import atomically

_decode = msgspec.json.Decoder(TrackerWrite).decode


class Outbox:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, writes: Sequence[TrackerWrite]) -> None:
        rows = [(write.issue, msgspec.json.encode(write).decode()) for write in writes]
        self._db.executemany("INSERT INTO outbox (issue, data) VALUES (?,?)", rows)

    def issues(self) -> list[str]:
        return [issue for (issue,) in self._db.execute("SELECT DISTINCT issue FROM outbox")]

    def of(self, issue: str) -> dict[int, TrackerWrite]:
        rows = self._db.execute("SELECT id, data FROM outbox WHERE issue = ? ORDER BY id", (issue,))
        return {id: _decode(data) for id, data in rows}

    def follow_ups(self) -> list[FollowUp]:
        rows = self._db.execute(
            "SELECT data FROM outbox WHERE json_extract(data, '$.type') = 'follow_up'"
        )
        return [msgspec.json.decode(data, type=FollowUp) for (data,) in rows]

    def remove(self, ids: Iterable[int]) -> None:
        with atomically(self._db):
            self._db.executemany("DELETE FROM outbox WHERE id = ?", [(id,) for id in ids])
