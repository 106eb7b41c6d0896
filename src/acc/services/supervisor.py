"""Sees each live run to its end. After a restart the same steps reattach, collect or orphan it."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path

from acc.core.dispatch import RecordLaunch
from acc.core.failures import FAILURES
from acc.core.outcomes import FinishRun
from acc.core.runs import Run
from acc.core.state import State
from acc.core.transaction import Transaction
from acc.errors import Refusal
from acc.harnesses.protocol import Reattached
from acc.kernel import Job, Log
from acc.layout import DataFolder
from acc.runner.handle import Runner
from acc.services.activity import Activities
from acc.services.collector import Collector
from acc.services.launcher import Launcher
from acc.services.tail import Tail
from acc.services.transcripts import Transcripts
from acc.services.watchdog import Watchdog


class Supervisor:
    def __init__(
        self,
        log: Log,
        data: DataFolder,
        worktrees_folder: Path,
        launcher: Launcher,
        collector: Collector,
        transcripts: Transcripts,
        activities: Activities,
        watchdog: Watchdog,
        tools_ready: Callable[[], Awaitable[object]],
    ) -> None:
        self._log = log
        self._data = data
        self._worktrees_folder = worktrees_folder
        self._launcher = launcher
        self._collector = collector
        self._transcripts = transcripts
        self._activities = activities
        self._watchdog = watchdog
        self._tools_ready = tools_ready
        self._runners: dict[str, Runner] = {}

    def owed(self, state: State) -> Iterator[Job]:
        for run in state.runs.live():
            yield Job("run", run.id, run.issue, partial(self._supervise, run.id))

    def notice(self, transaction: Transaction) -> None:
        for run in transaction.records.values():
            if isinstance(run, Run) and (run.mail or run.stopping) and run.id in self._runners:
                self._runners[run.id].wake()

    async def _supervise(self, id: str) -> None:
        run, folder = self._log.state.runs[id], self._data.runs / id
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        runner = Runner(folder)
        reattaching = runner.launched
        if not reattaching and run.status == "starting" and not run.stopping:
            try:
                await self._launcher.launch(run, runner)
            except Refusal as refusal:
                failure = refusal.code if refusal.code in FAILURES else "launch_failed"
                self._log.execute(FinishRun(id, "failed", failure, str(refusal)))
                return
        if not runner.launched and run.status == "starting":
            self._log.execute(FinishRun(id, "stopped"))
            return
        self._runners[id] = runner
        try:
            if runner.launched:
                await self._follow(run, runner, reattaching)
        finally:
            del self._runners[id]
            runner.detach()
            self._activities.forget(id)
        if runner.exit() is None:
            await runner.sweep()
        self._log.execute(await self._collector.outcome(id, runner))

    async def _follow(self, run: Run, runner: Runner, reattaching: bool) -> None:
        state = self._log.state
        if pid := runner.attach():
            self._log.execute(RecordLaunch(run.id, pid))
        worktree = self._worktrees_folder / run.worktree
        hear = partial(self._activities.hear, run.id, worktree=worktree)
        tail = Tail(self._log, run, runner, worktree, self._data.caches, hear)
        if pid and reattaching and not run.stopping:
            await self._tools_ready()
            tail.tell(Reattached(f"reattach-{uuid.uuid4()}"))
        told_to_stop = False
        while True:
            await runner.changed()
            alive = runner.alive
            while True:
                if alive and state.runs[run.id].stopping and not told_to_stop:
                    runner.stop()
                    told_to_stop = True
                if not tail.advance():
                    break
                self._transcripts.grew(run.id)
                self._watchdog.hear(run.id)
                await asyncio.sleep(0)
            if not alive:
                return
