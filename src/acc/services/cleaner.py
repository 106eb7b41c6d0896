"""Decides when to remove what closed issues left."""

import asyncio
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from acc.clock import until
from acc.core.assignments import AssignmentClosed
from acc.core.base import ENGINE, OWNER
from acc.core.cleanup import Kind
from acc.core.project import Configured
from acc.core.runs import RunEnded
from acc.core.state import State
from acc.core.transaction import Transaction
from acc.git.worktrees import Worktrees
from acc.kernel import Clock, Job
from acc.layout import DataFolder
from acc.services import caches
from acc.services.closed_work import ClosedWork, DatedLog
from acc.services.run_folders import RunFolders
from acc.services.sweep import DAY, Report, Sweep

# Seconds from a change to the round that follows it. What the change set off goes first.
DELAY = 1


class Cleaner:
    def __init__(
        self, log: DatedLog, clock: Clock, data: DataFolder, worktrees: Worktrees, folder: Path
    ) -> None:
        self._log = log
        self._clock = clock
        self._data = data
        self._closed_work = ClosedWork(log, worktrees, folder)
        self._run_folders = RunFolders(data.runs)
        self._turn = asyncio.Lock()
        self._failed_at: dict[tuple[Kind, str], float] = {}
        self._changed = False
        self._due = clock.now() + DELAY

    def owed(self, state: State) -> Iterator[Job]:
        if not state.config.cleanup.automatic or state.project.kill_switch:
            return
        if self._due <= self._clock.now():
            yield Job("cleanup", "round", None, self._tidy)
        elif self._due < math.inf:
            yield Job("cleanup", f"at {self._due}", None, partial(until, self._clock, self._due))

    def notice(self, transaction: Transaction) -> None:
        for _, event, _, _ in transaction.applied:
            if isinstance(event, AssignmentClosed):
                self._closed_work.notice_closing(event.assignment)
            if isinstance(event, AssignmentClosed | RunEnded | Configured):
                self._look_again()

    def hurry(self) -> None:
        """The disk is low, so even what failed lately is worth another try."""
        self._failed_at.clear()
        self._look_again()

    async def clean(self, *, dry_run: bool) -> Report:
        async with self._turn:
            sweep = Sweep(self._log, self._data, OWNER, self._clock.now(), 0, dry_run)
            await self._run(sweep)
            return sweep.report

    async def _tidy(self) -> None:
        async with self._turn:
            state, now, self._changed = self._log.state, self._clock.now(), False
            keep = 0 if state.project.disk_low else state.config.cleanup.keep_days * DAY
            sweep = Sweep(self._log, self._data, ENGINE, now, keep, failed_at=self._failed_at)
            await self._run(sweep)
            self._due = sweep.next_due
            if self._changed:
                self._look_again()

    async def _run(self, sweep: Sweep) -> None:
        await sweep.empty_trash(self._data.path)
        await self._run_folders.prune_logs(sweep)
        await self._run_folders.remove_temp_files(sweep)
        await caches.remove_stale(sweep)
        await self._closed_work.remove(sweep)  # last, since saving work needs room

    def _look_again(self) -> None:
        self._changed = True
        self._due = min(self._due, self._clock.now() + DELAY)
