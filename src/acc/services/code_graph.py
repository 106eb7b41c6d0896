"""Keeps the code graph at the proved tip.

Linking a whole repository can take minutes. So a second job reads only the files that changed,
and patches them into a copy of the last graph, which answers until the whole one is ready.
"""

import asyncio
import importlib
import os
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from msgspec.structs import replace

from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.quoting import one_line
from acc.core.state import State
from acc.errors import Refusal
from acc.git.files import on_disk, remove
from acc.git.reading_copies import ReadingCopies
from acc.git.repository import Repository
from acc.graph import extra, index
from acc.graph.index import Edition
from acc.graph.order import Order, place
from acc.kernel import Job, Log
from acc.signals import Signal

TOPIC = "graph"
OUT = "graphify-out"
RULE_FILES = [".gitignore", ".graphifyignore", ".graphifyrc"]
# Seconds. The dispatch that follows a start or a merge goes first.
PAUSE = 0.5
# A patch is no quicker than a whole build that takes fewer CPU seconds, or if it has more files.
PATCH_FROM, MOST_PATCHED = 3, 300


class CodeGraph:
    def __init__(self, log: Log, repository: Repository, worktree: Path, kill_switch: Path) -> None:
        self._log = log
        self._copies = ReadingCopies(repository)
        self._worktree = worktree
        self._kill_switch = kill_switch
        self._out = worktree / OUT
        self._whole, self._patched = self._out / "graph.sqlite", self._out / "patched.sqlite"
        self._given_up: dict[Path, str] = {}
        """The commit at which each was last tried in vain."""
        self.obstacle: Refusal | None = None
        self.failure: Refusal | None = None
        self.changed = Signal()

    def start_over(self) -> None:
        """At start-up and at each reload, by when Graphify may have been installed."""
        importlib.invalidate_caches()
        self.obstacle = extra.obstacle(self._log.state.config)
        self._given_up.clear()
        if self.obstacle:
            self._log.execute(ClearAlert(TOPIC, "project"))

    def owed(self, state: State) -> Iterator[Job]:
        if state.project.disk_low:
            self._given_up.clear()  # that may be why it failed
        if self.obstacle or state.project.kill_switch or state.project.disk_low:
            return
        tip, whole = state.project.tip, _edition(self._whole)
        # No subject names the commit, so that a further merge cancels nothing.
        if self._is_due(self._whole, tip):
            yield Job(TOPIC, "whole", None, partial(self._try, self._whole, self._build))
        is_slow_to_come = whole and whole.commit != tip and whole.cpu_seconds >= PATCH_FROM
        if is_slow_to_come and self._is_due(self._patched, tip):
            yield Job(TOPIC, "patch", None, partial(self._try, self._patched, self._patch))

    def best(self) -> tuple[Path, Edition] | None:
        whole, patched = _edition(self._whole), _edition(self._patched)
        if whole and patched and patched.commit != whole.commit and patched.began > whole.began:
            return self._patched, patched
        return (self._whole, whole) if whole else None

    def _is_due(self, file: Path, tip: str) -> bool:
        edition = _edition(file)
        return tip not in (edition and edition.commit, self._given_up.get(file))

    async def _try(self, file: Path, make: Callable[[str, Path], Awaitable[bool]]) -> None:
        await asyncio.sleep(PAUSE)
        tip, draft = self._log.state.project.tip, file.with_suffix(".draft")
        try:
            if await make(tip, draft):
                draft.replace(file)
                self._report(file, None)
        except (Refusal, OSError) as error:
            self._given_up[file] = tip
            self._report(
                file, error if isinstance(error, Refusal) else Refusal("graph_failed", f"{error}.")
            )
        finally:
            self.changed.ring()

    async def _build(self, tip: str, draft: Path) -> bool:
        edition = Edition(tip, tip, time.time())
        await self._copies.follow(self._worktree, tip, ours=OUT)
        is_intact = (self._worktree / ".git").exists  # or it was deleted under the builder
        try:
            return (
                await place(self._order(self._worktree, self._out, draft, edition)) and is_intact()
            )
        except Refusal:
            if is_intact():
                raise
            return False

    async def _patch(self, tip: str, draft: Path) -> bool:
        if not (whole := _edition(self._whole)):
            return False
        edition, excerpt = Edition(tip, whole.commit, time.time()), self._out / "excerpt"
        changed = [f for f in await self._copies.changed(whole.commit, tip) if f.isprintable()]
        if len(changed) > MOST_PATCHED:
            raise Refusal("graph_failed", "Too much has changed for a patch.")
        try:
            await self._copies.excerpt(excerpt, tip, changed, names=RULE_FILES)
            order = self._order(excerpt, excerpt / ".git", draft, edition)
            order = replace(order, base=str(self._whole), changed=tuple(changed))
            return await place(order) and _edition(self._whole) == whole
        finally:
            await on_disk(remove, excerpt)

    def _order(self, source: Path, out: Path, draft: Path, edition: Edition) -> Order:
        return Order(
            source=str(source),
            out=str(out),
            draft=str(draft),
            edition=edition,
            timeout=self._log.state.config.graph.timeout,
            kill_switch=str(self._kill_switch),
        )

    def _report(self, file: Path, failure: Refusal | None) -> None:
        if file != self._whole:
            return  # A patch only shortens the wait.
        self.failure = failure
        if not failure:
            self._log.execute(ClearAlert(TOPIC, "project"))
            return
        title = "The code graph could not be refreshed"
        remedy = (
            f"{failure.remedy} It is tried again after the next merge, or `acc reload`.".strip()
        )
        detail = one_line(self._log.redactor.text(failure.cause), 500)
        self._log.execute(RaiseAlert(TOPIC, "project", None, title, remedy, detail, once=True))


def _edition(file: Path) -> Edition | None:
    """Asked after every commit, so it costs one `stat`."""
    with suppress(OSError, sqlite3.DatabaseError):
        found = os.stat(file)
        return _read_edition(file, found.st_ino, found.st_mtime_ns)
    return None


@lru_cache(maxsize=4)
def _read_edition(file: Path, *version: int) -> Edition:
    with index.reader(file) as db:
        return index.edition_of(db)
