"""The records that each commit changed, for clients that mirror the state."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from typing import Literal

from msgspec import Struct

from acc.core.base import Record
from acc.core.transaction import Transaction
from acc.kernel import Log
from acc.signals import Signal

COMMITS_KEPT = 2000


class Update(Struct):
    type: Literal["state", "changes"]
    """`state` replaces all that the client holds; `changes` are stored over it."""
    seq: int
    records: dict[str, list[Record]]


class Feed:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._recent: deque[tuple[int, list[Record]]] = deque(maxlen=COMMITS_KEPT)
        self._signal = Signal()

    def notice(self, transaction: Transaction) -> None:
        before = transaction.applied[0].stamp.seq - 1
        self._recent.append((before, list(transaction.records.values())))
        self._signal.ring()

    def next_commit(self) -> asyncio.Event:
        return self._signal.next()

    async def follow(self, seq: int | None) -> AsyncIterator[Update]:
        """Nothing is queued for a client: one that falls far behind gets the whole state."""
        while True:
            more = self.next_commit()
            if seq != self._log.state.seq:
                update = self._since(seq)
                seq = update.seq
                yield update
            await more.wait()

    def _since(self, seq: int | None) -> Update:
        state = self._log.state
        tables: dict[str, dict[str, Record]] = {}
        for before, records in reversed(self._recent):
            for record in records:
                tables.setdefault(record.table, {}).setdefault(record.id, record)
            if before == seq:
                return Update(
                    "changes", state.seq, {k: list(v.values()) for k, v in tables.items()}
                )
        return Update("state", state.seq, state.records())
