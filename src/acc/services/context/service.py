"""The parts, put together."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from acc.context.store import Store
from acc.core.config import ContextConfig
from acc.core.state import State
from acc.errors import Refusal
from acc.kernel import Job, Log
from acc.services.context.briefing import Briefing
from acc.services.context.editor import ContextEditor
from acc.services.context.freezer import Freezer
from acc.services.context.librarian import Librarian
from acc.services.context.reader import Reader
from acc.services.context.scribe import Scribe
from acc.store.events import Row

# Seconds. The agents' tools load first.
INDEX_AFTER = 2


class SharedContext:
    def __init__(
        self, log: Log, page: Callable[[int, int], list[Row]], checkout: Path, data: Path
    ) -> None:
        store = Store(data / "frozen", log.redactor.text)
        self.own_vault = data / "vault"
        self.freezer = freezer = Freezer(log, checkout, store)
        self.librarian = Librarian(log, checkout, self.own_vault, data / "vault-index.sqlite")
        self.reader = Reader(store, self.librarian)
        self.scribe = Scribe(log, page, self.librarian, data)
        self.briefing = Briefing(log, store, freezer, self.librarian, self.reader, self.scribe)
        self.editor = ContextEditor(log, freezer)
        self._indexed: ContextConfig | None = None

    def owed(self, state: State) -> Iterator[Job]:
        yield from self.scribe.owed(state)
        if self._indexed != (config := state.config.context):
            yield Job("index", "vault", None, lambda: self._index(config))

    async def _index(self, config: ContextConfig) -> None:
        """Ahead of the first search, since a large vault takes seconds."""
        await asyncio.sleep(INDEX_AFTER)
        with suppress(Refusal):  # Pre-flight tells of a missing vault.
            await self.librarian.count()
        self._indexed = config
