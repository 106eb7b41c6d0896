"""One command's effect on the state: all of it, or none."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import NamedTuple

import msgspec

from acc.core import access, outbox
from acc.core.base import Actor, Command, Context, Event, Record, Stamp
from acc.core.issues import Issue
from acc.core.state import State

# `access` imports every command, and so every event.
EVENT_TYPES = Event.__subclasses__()
decode_event: Callable[[bytes | str], Event] = msgspec.json.Decoder(reduce(or_, EVENT_TYPES)).decode


class Applied(NamedTuple):
    stamp: Stamp
    event: Event
    data: bytes
    issue: str | None


class Transaction:
    def __init__(self, state: State, redact: Callable[[bytes], bytes]) -> None:
        self.applied: list[Applied] = []
        self.writes: list[outbox.TrackerWrite] = []
        self.records: dict[tuple[str, str], Record] = {}
        self._state = state
        self._redact = redact
        self._seq = state.seq
        self._before: dict[tuple[str, str], Record | None] = {}

    def run(self, command: Command, actor: Actor, now: float) -> None:
        access.authorize(actor, command)
        for event in command.decide(Context(self._state, now, actor, self._redact)):
            self._apply(event, Stamp(self._state.seq + 1, now, str(actor)))

    def undo(self) -> None:
        self._state.seq = self._seq
        for (table, id), record in self._before.items():
            if record is None:
                self._state.tables[table].drop(id)
            else:
                self._state.tables[table].put(record)

    def changed[R: Record](self, kind: type[R]) -> R:
        """The last record of that kind that the command touched."""
        return next(r for r in reversed(self.records.values()) if isinstance(r, kind))

    def _apply(self, event: Event, stamp: Stamp) -> None:
        state = self._state
        data = self._redact(msgspec.json.encode(event))
        # Apply what a replay will read, so that the two can never differ.
        event = decode_event(data)
        statuses = outbox.due_before(state, event)
        records = list(event.apply(state, stamp))
        for record in records:
            key, table = (record.table, record.id), state.tables[record.table]
            self._before.setdefault(key, table.get(record.id))
            self.records[key] = record
            table.put(record)
        state.seq = stamp.seq
        self.writes += outbox.rows(state, event, stamp, statuses)
        self.applied.append(Applied(stamp, event, data, _issue_of(state, event, records)))


def replay(state: State, stamp: Stamp, event: Event) -> None:
    for record in list(event.apply(state, stamp)):
        state.tables[record.table].put(record)
    state.seq = stamp.seq


def _issue_of(state: State, event: Event, records: list[Record]) -> str | None:
    if records:
        return (
            records[0].id if isinstance(records[0], Issue) else getattr(records[0], "issue", None)
        )
    run = state.runs.get(getattr(event, "run", None) or "")
    return run.issue if run else None
