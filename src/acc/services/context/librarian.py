"""The vault, off the event loop. Nothing is loaded, indexed or watched until it is needed."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from acc.context.shapes import ContextText, NoteHit
from acc.context.sources import Sources
from acc.core.config import ContextConfig
from acc.errors import Unavailable
from acc.kernel import Log

if TYPE_CHECKING:
    from acc.context.vault import Vault


class Librarian:
    def __init__(self, log: Log, checkout: Path, own_vault: Path, cache: Path) -> None:
        self._log = log
        self._checkout = checkout
        self._own = own_vault
        self._cache = cache
        self._thread = ThreadPoolExecutor(1, "vault")
        self._vault: Vault | None = None
        self._opened: object = None

    def root(self, config: ContextConfig) -> Path:
        """Refuses if it is missing: the owner's vault is never ours to create."""
        if configured := Sources(self._checkout, config).vault():
            return configured
        self._own.mkdir(mode=0o700, exist_ok=True)
        return self._own

    def notes(self, config: ContextConfig) -> str:
        return Sources(self._checkout, config).notes()

    @property
    def is_empty(self) -> bool:
        """Whether that is plain without opening it."""
        return not (self._log.state.config.context.vault or self._own.exists())

    async def count(self) -> int:
        return 0 if self.is_empty else await self.ask(lambda vault: vault.index.count())

    async def search(self, query: str, limit: int) -> list[NoteHit]:
        """With no query, the notes that changed last."""

        def find(vault: Vault) -> list[NoteHit]:
            hits = vault.index.search(query, limit) if query.strip() else vault.index.recent(limit)
            return self._redacted(hits, list[NoteHit])

        return [] if self.is_empty else await self.ask(find)

    async def read(self, name: str) -> ContextText:
        return await self.ask(lambda vault: self._redacted(vault.read(name), ContextText))

    def notice(self, paths: list[str]) -> None:
        """Our own notes show at once, without waiting for the watch."""
        for path in paths:
            if self._vault:
                self._vault.notice(path)

    async def ask[T](self, question: Callable[[Vault], T]) -> T:
        """Once the index is up to date, in steps that are short enough to be given up."""
        loop, config = asyncio.get_running_loop(), self._log.state.config.context
        while not (answer := await loop.run_in_executor(self._thread, self._try, config, question)):
            config = self._log.state.config.context
        loop.call_later(0.5, self._look_over)
        return answer[0]

    def close(self) -> None:
        self._thread.shutdown()
        if self._vault:
            self._vault.close()
            self._vault = None

    def _look_over(self) -> None:
        if self._vault:
            self._thread.submit(self._vault.look_over)

    def _try[T](self, config: ContextConfig, question: Callable[[Vault], T]) -> tuple[T] | None:
        try:
            vault = self._open(config)
            try:
                return (question(vault),) if vault.step() else None
            except sqlite3.DatabaseError as error:
                if not any(
                    word in error.sqlite_errorname for word in ("CORRUPT", "NOTADB", "MOVED")
                ):
                    raise
                vault.forget()
                return None
        except (sqlite3.DatabaseError, OSError) as error:
            cause = f"The vault's index failed: {error}."
            remedy = f"See that the disk has room. {self._cache} may be deleted."
            raise Unavailable("vault_index", cause, remedy) from None

    def _open(self, config: ContextConfig) -> Vault:
        from acc.context.vault import Vault  # YAML and the watcher would add to every start.

        root = self.root(config)
        chosen = (*config.folders, self.notes(config)) if config.folders else ("",)
        folders = tuple(each.removesuffix("/") for each in chosen)
        wanted = root, root.stat().st_ino, folders
        if self._vault and self._opened != wanted:
            self._vault.close()
            self._vault = None
        if not self._vault:
            self._vault = Vault(root, folders, self._cache, self._log.redactor.text)
            self._opened = wanted
        return self._vault

    def _redacted[T](self, value: T, kind: type[T]) -> T:
        """Again, since a secret may have become known after its note was indexed."""
        return msgspec.json.decode(self._log.redactor.json(msgspec.json.encode(value)), type=kind)
