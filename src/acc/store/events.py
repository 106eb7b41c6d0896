"""The append-only log. Each event's hash covers its stored columns and the hash before it."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from acc.core.base import Event, Stamp
from acc.core.state import State
from acc.core.transaction import Applied, decode_event, replay
from acc.errors import Refusal

EVENT_VERSION = 1


class Row(NamedTuple):
    seq: int
    time: float
    actor: str
    version: int
    issue: str | None
    run: str | None
    data: str
    hash: str


class EventLog:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def append(self, events: Sequence[Applied]) -> None:
        previous = self.hash_at(events[0].stamp.seq - 1) if events else ""
        for stamp, event, data, issue in events:
            run = getattr(event, "run", None)
            columns = (*stamp, EVENT_VERSION, issue, run, data.decode())
            previous = link(previous, columns)
            self._db.execute("INSERT INTO events VALUES (?,?,?,?,?,?,?,?)", (*columns, previous))

    def hash_at(self, seq: int) -> str:
        found = self._db.execute("SELECT hash FROM events WHERE seq = ?", (seq,)).fetchone()
        return found[0] if found else ""

    def event(self, seq: int) -> Event:
        (data,) = self._db.execute("SELECT data FROM events WHERE seq = ?", (seq,)).fetchone()
        return decode_event(data)

    def of_run(self, run: str) -> list[Event]:
        rows = self._db.execute("SELECT data FROM events WHERE run = ? ORDER BY seq", (run,))
        return [decode_event(data) for (data,) in rows]

    def of_issue(self, key: str) -> list[Event]:
        rows = self._db.execute("SELECT data FROM events WHERE issue = ? ORDER BY seq", (key,))
        return [decode_event(data) for (data,) in rows]

    def page(self, after: int, limit: int, issue: str | None = None) -> list[Row]:
        where = "seq > :after" + (" AND issue = :issue" if issue else "")
        query = f"SELECT * FROM events WHERE {where} ORDER BY seq LIMIT :limit"
        rows = self._db.execute(query, {"after": after, "issue": issue, "limit": limit})
        return [Row(*row) for row in rows]

    def catch_up(self, state: State) -> State:
        """Apply every event that the state has not seen, checking the chain on the way."""
        for seq, time, actor, _, _, _, data, _ in self._verified(after=state.seq):
            replay(state, Stamp(seq, time, actor), decode_event(data))
        return state

    def _verified(self, after: int) -> Iterator[Row]:
        previous = self.hash_at(after)
        for row in self._db.execute("SELECT * FROM events WHERE seq > ? ORDER BY seq", (after,)):
            previous = link(previous, row[:-1])
            if previous != row[-1]:
                cause = f"The event log was altered: event {row[0]} does not match its hash."
                raise Refusal("bad_log", cause, "Restore acc.sqlite from a backup.")
            yield row


def link(previous: str, columns: tuple[object, ...]) -> str:
    seq, time, actor, version, issue, run, data = columns
    text = f"{previous}\n{seq}\n{time!r}\n{actor}\n{version}\n{issue or ''}\n{run or ''}\n{data}"
    return hashlib.sha256(text.encode()).hexdigest()
