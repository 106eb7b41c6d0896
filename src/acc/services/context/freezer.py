"""Keeps the log's versions of the contract, the brief and the skills equal to the files'."""

import asyncio
import time
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from acc.context import beneath
from acc.context.sources import Source, Sources
from acc.context.store import Store
from acc.core import context
from acc.core.assignments import Assignment
from acc.core.context import ContextChanged, Part, PartKind, RecordContext
from acc.core.quoting import listed
from acc.core.team import Problem
from acc.kernel import Log

# A file that is this new could change again, and keep its timestamps.
SETTLED_AFTER = 2


class FrozenVersion(Struct):
    kind: PartKind
    name: str
    version: str
    """Empty for one that was added since."""
    since: Literal["", "changed", "removed", "added"]
    """Empty unless it is outdated."""


class Freezer:
    def __init__(self, log: Log, root: Path, store: Store) -> None:
        self._log = log
        self._root = root
        self._store = store
        self._turn = asyncio.Lock()
        self._last: tuple[object, ContextChanged] | None = None

    @property
    def sources(self) -> Sources:
        return Sources(self._root, self._log.state.config.context)

    async def look(self) -> list[Source]:
        """Call this before anything that may assign. Unless a file has changed, it reads none."""
        async with self._turn:
            found, frozen = await asyncio.to_thread(self._freeze, self.sources)
            stored = self._log.redactor.json(msgspec.json.encode(frozen))
            if stored != msgspec.json.encode(self._at(self._log.state.project.context_at)):
                self._log.execute(RecordContext(frozen))
        return found

    def parts(self, assignment: Assignment | None = None) -> tuple[Part, ...]:
        """Those of an assignment, or else those of the last look."""
        return self._at((assignment or self._log.state.project).context_at).parts

    def versions(self, assignment: Assignment) -> list[FrozenVersion]:
        now = {(part.kind, part.name): part for part in self.parts()}
        found = []
        for part in self.parts(assignment):
            current = now.pop((part.kind, part.name), None)
            found.append(FrozenVersion(part.kind, part.name, part.version, ""))
            if current != part:
                found[-1].since = "changed" if current else "removed"
        return found + [FrozenVersion(*each, "", "added") for each in now if assignment.live]

    async def problems(self, assignment: Assignment) -> list[Problem]:
        """For pre-flight."""
        parts = self.parts(assignment)
        lost = await asyncio.to_thread(self._store.lost, parts) if parts else []
        if not lost:
            return []
        await self.look()  # The files may still hold what is lost.
        if not (lost := await asyncio.to_thread(self._store.lost, parts)):
            return []
        cause = f"The data folder has lost the frozen {listed(list(map(str, lost)))}."
        return [Problem("context_lost", cause, context.how_to_renew(self._log.state, assignment))]

    def _at(self, seq: int) -> ContextChanged:
        return self._log.event(seq, ContextChanged) if seq else ContextChanged(())

    def _freeze(self, sources: Sources) -> tuple[list[Source], ContextChanged]:
        found, faults = sources.find()
        files = [(s.name, s.file(name), status) for s in found for name, status in s.files.items()]
        seen = [(name, path, beneath.stamp(status)) for name, path, status in files], faults
        if self._last and self._last[0] == seen and not self._store.lost(self._last[1].parts):
            return found, self._last[1]
        settled = time.time() - SETTLED_AFTER
        parts, unread = self._store.freeze(found)
        frozen = ContextChanged(tuple(parts), (*faults, *unread))
        is_settled = all(status.st_ctime < settled for _, _, status in files)
        self._last = (seen, frozen) if is_settled else None
        return found, frozen
