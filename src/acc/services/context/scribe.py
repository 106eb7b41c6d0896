"""Writes the notes that the log calls for. A cursor says how far it has come."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from acc.context.drafts import NoteDraft
from acc.core.base import Stamp
from acc.core.config import ContextConfig
from acc.core.state import State
from acc.core.transaction import Transaction, decode_event
from acc.errors import Refusal
from acc.kernel import Job, Log
from acc.services.context.librarian import Librarian
from acc.services.context.notes import WRITERS
from acc.settings_edits import save
from acc.store import room
from acc.store.events import Row

PAGE = 200
# Seconds. A handoff's events come in a burst, and the next agent's start must not wait for us.
PAUSE = 0.5


class Scribe:
    def __init__(
        self, log: Log, page: Callable[[int, int], list[Row]], librarian: Librarian, folder: Path
    ) -> None:
        self._log = log
        self._page = page
        self._librarian = librarian
        self._cursor = folder / "notes-cursor"
        self._ledger = folder / "notes.sqlite"
        self._turn = asyncio.Lock()
        self._done = self._due = log.state.seq
        try:
            self._done = min(self._due, int(self._cursor.read_text()))
        except OSError, ValueError:  # Notes begin here: what came before is not written.
            with suppress(Refusal):
                save(self._cursor, b"%d" % self._done)

    def notice(self, transaction: Transaction) -> None:
        if any(type(applied.event) in WRITERS for applied in transaction.applied):
            self._due = self._log.state.seq

    def owed(self, state: State) -> Iterator[Job]:
        if self._done < self._due:
            yield Job("write", "notes", None, self._after_a_pause)

    async def _after_a_pause(self) -> None:
        await asyncio.sleep(PAUSE)
        await self.catch_up()

    async def catch_up(self) -> None:
        # Shielded, since a thread would go on writing after its turn was given up.
        task = asyncio.create_task(self._catch_up())
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.shield(task)

    async def _catch_up(self) -> None:
        async with self._turn:
            while self._done < self._due:
                rows, config = self._page(self._done, PAGE), self._log.state.config.context
                drafts = list(self._drafts(rows).values()) if config.write_notes else []
                await asyncio.to_thread(self._write, config, drafts, rows[-1].seq)
                self._done = rows[-1].seq

    def _drafts(self, rows: list[Row]) -> dict[str, NoteDraft]:
        found = {}
        for row in rows:
            event = decode_event(row.data)
            for writer in WRITERS.get(type(event), ()):
                if draft := writer(self._log, event, Stamp(row.seq, row.time, row.actor)):
                    found[draft.id] = draft
        return found

    def _write(self, config: ContextConfig, drafts: list[NoteDraft], seq: int) -> None:
        if drafts:
            from acc.context import notebook  # Loading YAML would add to every start.

            root, redact = self._librarian.root(config), self._log.redactor.text
            folder = self._librarian.notes(config)
            try:
                paths = notebook.write(self._ledger, root, folder, drafts, redact)
            except (OSError, sqlite3.Error) as error:
                if room.is_lacking(error):
                    raise
                cause = f"Notes cannot be written in {root / folder}: {error}."
                remedy = (
                    "Make it a folder that you can write to, and no link. They wait until then."
                )
                raise Refusal("vault", cause, remedy) from None
            self._librarian.notice(paths)
        save(self._cursor, b"%d" % seq)
