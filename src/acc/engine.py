"""The one path: command, events, one transaction, broadcast."""

import asyncio
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from msgspec import Struct

from acc import environment
from acc.core.base import ENGINE, Actor, Command, Event
from acc.core.config import Config
from acc.core.state import State
from acc.core.transaction import Transaction
from acc.errors import Refusal
from acc.kernel import Clock, Cursor
from acc.redaction import Redactor
from acc.store import snapshots
from acc.store.cursors import Cursors
from acc.store.database import atomically, open_database, open_reader
from acc.store.events import EventLog
from acc.store.outbox import Outbox
from acc.store.room import with_room

SNAPSHOT_EVERY = 5000


class Rebuilt(Struct):
    events: int
    differed: bool


class Engine:
    def __init__(self, database: Path, clock: Clock) -> None:
        self._path = database
        self._clock = clock
        self._db = open_database(database)
        self._cursors = Cursors(self._db)
        self.events = EventLog(self._db)
        self.outbox = Outbox(self._db)
        self._snapshots = snapshots.Snapshots(self._db, self.events)
        self.state = self._snapshots.load()
        self._snapshot_at = self.state.seq
        self.events.catch_up(self.state)
        self.listeners: list[Callable[[Transaction], None]] = []
        self.redactor = Redactor()

    def learn_secrets(self, config: Config) -> None:
        self.redactor.learn(environment.secret_values(config, os.environ))

    def execute(
        self, command: Command, actor: Actor = ENGINE, *, cursor: Cursor | None = None
    ) -> Transaction:
        transaction = Transaction(self.state, self.redactor.json)
        try:
            transaction.run(command, actor, float(self._clock.now()))
            if transaction.applied or cursor:
                with_room(self._path.parent, lambda: self._store(transaction, cursor))
        except BaseException:
            transaction.undo()
            raise
        if transaction.applied:
            for listener in self.listeners:
                listener(transaction)
            if self.state.seq - self._snapshot_at >= SNAPSHOT_EVERY:
                self.snapshot()
        return transaction

    def would_act(self, command: Command, actor: Actor) -> bool:
        """Whether it would be accepted now, and change something. Nothing is kept."""
        transaction = Transaction(self.state, self.redactor.json)
        try:
            transaction.run(command, actor, float(self._clock.now()))
        except Refusal:
            return False
        finally:
            transaction.undo()
        return bool(transaction.applied)

    def event[E: Event](self, seq: int, kind: type[E]) -> E:
        event = self.events.event(seq)
        assert isinstance(event, kind)
        return event

    def events_of_run(self, run: str) -> list[Event]:
        return self.events.of_run(run)

    def events_of_issue(self, key: str) -> list[Event]:
        return self.events.of_issue(key)

    def cursor(self, run: str) -> Cursor | None:
        return self._cursors.get(run)

    def snapshot(self) -> None:
        self._snapshot_at = self.state.seq
        with suppress(sqlite3.OperationalError):  # only a cache, which a full disk must do without
            self._snapshots.save(self.state.seq, snapshots.encode(self.state))

    async def rebuild(self) -> Rebuilt:
        """Replay the whole log, and put the result in the projection's place."""
        state = await asyncio.to_thread(self._replay)
        self.events.catch_up(state)
        differed = state.records() != self.state.records()
        # In place, since services hold on to the state across their waits.
        vars(self.state).update(vars(state))
        self.snapshot()
        return Rebuilt(state.seq, differed)

    def close(self) -> None:
        if self.state.seq > self._snapshot_at:
            self.snapshot()
        self._db.close()

    def _store(self, transaction: Transaction, cursor: Cursor | None) -> None:
        with atomically(self._db):
            self.events.append(transaction.applied)
            self.outbox.add(transaction.writes)
            if cursor:
                self._cursors.put(cursor)

    def _replay(self) -> State:
        with closing(open_reader(self._path)) as reader:
            return EventLog(reader).catch_up(State())
