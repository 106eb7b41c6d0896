"""Snapshots of the state. They are a cache: one that cannot be trusted is passed over."""

import hashlib
import sqlite3

import msgspec

from acc.core.base import Record
from acc.core.state import State
from acc.store.database import atomically
from acc.store.events import EventLog


class Snapshots:
    def __init__(self, connection: sqlite3.Connection, log: EventLog) -> None:
        self._db = connection
        self._log = log

    def save(self, seq: int, data: bytes) -> None:
        with atomically(self._db):
            self._db.execute("DELETE FROM snapshots")
            row = (seq, data, self._digest(seq, data))
            self._db.execute("INSERT INTO snapshots VALUES (?,?,?)", row)

    def load(self) -> State:
        state = State()
        for seq, data, digest in self._db.execute("SELECT * FROM snapshots").fetchall():
            if isinstance(data, bytes) and digest == self._digest(seq, data):
                state.seq = seq
                for name, raw in msgspec.msgpack.decode(data, type=dict[str, msgspec.Raw]).items():
                    table = state.tables[name]
                    for record in _decode(raw, table.record):
                        table.put(record)
        return state

    def _digest(self, seq: int, data: bytes) -> str:
        return hashlib.sha256(f"{_shape()}{self._log.hash_at(seq)}".encode() + data).hexdigest()


def encode(state: State) -> bytes:
    return msgspec.msgpack.encode(state.records())


def _decode(raw: msgspec.Raw, record: type[Record]) -> list[Record]:
    return msgspec.msgpack.decode(raw, type=list[record])  # type: ignore[valid-type]


def _shape() -> str:
    """Changes with the records' fields, so that an upgrade replays the log."""
    return repr([table.record.__struct_fields__ for table in State().tables.values()])
