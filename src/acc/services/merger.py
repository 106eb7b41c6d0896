"""Builds a merge commit, has it checked, and only then moves the integration branch."""

import asyncio
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from acc.core import checks, merges, proof, strays
from acc.core.project import Stray
from acc.core.quoting import one_line
from acc.core.state import State
from acc.core.submissions import Submission
from acc.core.updates import RecordUpdateLanding, ReportSetback, Update
from acc.errors import Refusal, Unavailable
from acc.git import merge
from acc.git.worktrees import Worktrees
from acc.kernel import Job, Log
from acc.runtimes.workshop import PrepareFailed
from acc.services.blamer import Blamer
from acc.services.checker import Checker
from acc.services.collector import Collector
from acc.services.updater import Updater


class Merger:
    def __init__(
        self,
        log: Log,
        worktrees: Worktrees,
        scratch: Path,
        checker: Checker,
        collector: Collector,
        updater: Updater,
    ) -> None:
        self._log = log
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self._scratch = scratch
        self._checker = checker
        self._blamer = Blamer(log, self._repository, checker)
        self._collector = collector
        self._updater = updater
        # A cancelled job may still be leaving the scratch worktree when the next one starts.
        self._turn = asyncio.Lock()

    def owed(self, state: State) -> Iterator[Job]:
        stray = state.project.stray
        if stray and stray.plan != "ask" and not state.project.kill_switch:
            yield Job(stray.plan, stray.sha, None, partial(self._settle, stray))
        elif entry := merges.next_in_queue(state):
            yield Job("merge", entry.id, entry.issue, partial(self._merge, entry.id))

    async def look_at_branch(self) -> bool:
        """Whether the branch is where we left it. If not, the owner is asked what to do."""
        state = self._log.state
        tip = state.project.tip
        sha = await self._repository.branch_tip(self._branch)
        if sha is None:
            sha = tip
            await self._repository.move_branch(self._branch, sha, None)
        # We may have moved it and died before we could say so.
        for entry in merges.in_queue(state):
            if entry.stage == "landing" and entry.merge == sha:
                landed = RecordUpdateLanding if isinstance(entry, Update) else merges.RecordLanding
                self._log.execute(landed(entry.id))
        self._log.execute(strays.ReportBranch(sha, tip))
        return state.project.stray is None

    @property
    def _branch(self) -> str:
        return self._log.state.config.project.integration_branch

    async def _merge(self, id: str) -> None:
        """One step; the scheduler comes back for the next."""
        async with self._turn:
            if not await self.look_at_branch():
                return
            update = self._log.state.updates.get(id)
            try:
                await (self._updater.step(update) if update else self._step(id))
            except Unavailable, PrepareFailed:
                raise
            except Refusal as refusal:
                # A branch that somebody moved is a Decision, not a failure.
                if await self.look_at_branch():
                    failure = ReportSetback if update else merges.ReportMergeFailure
                    self._log.execute(failure(id, refusal.cause))

    async def _step(self, id: str) -> None:
        submission = self._log.state.submissions[id]
        if submission.stage == "landing":
            await self._land(submission)
        elif submission.stage == "merging" and submission.onto == self._log.state.project.tip:
            await self._prove(submission)
        elif submission.stage == "merging":
            await self._build(submission)

    async def _build(self, submission: Submission) -> None:
        state = self._log.state
        onto, issue = state.project.tip, state.issues[submission.issue]
        message = f"Merge {issue.id}: {one_line(issue.title)}\n\n{submission.done}"
        await self._collector.notice_new_commits(submission)
        if await self._repository.merge_base(onto, submission.sha) != submission.base:
            self._log.execute(merges.ReportOverlap(submission.id))
            return
        try:
            sha = await merge.build(
                self._worktrees,
                self._scratch,
                onto=onto,
                head=submission.sha,
                message=message,
                brings=issue.brings,
            )
        except merge.Conflict as conflict:
            self._log.execute(merges.ReportConflict(submission.id, conflict.paths))
        else:
            # It keeps `onto` from `git gc` too, should somebody move the branch.
            await self._repository.keep("last-merge", sha)
            self._log.execute(merges.RecordMerge(submission.id, sha, onto))

    async def _prove(self, submission: Submission) -> None:
        changed = await self._repository.changed_paths(submission.onto, submission.merge)
        specs = proof.required(self._log.state, submission, changed)
        new_inputs = bool(proof.changed_inputs(specs, changed))
        log_ends = await self._checker.run(
            submission.id, submission.merge, specs, new_inputs=new_inputs
        )
        await self._blamer.blame(submission, submission.merge, submission.onto, specs)
        await self._repository.require_unused(self._branch)
        await self._collector.notice_new_commits(submission)
        self._log.execute(merges.ConcludeMerge(submission.id, changed, log_ends))

    async def _land(self, submission: Submission) -> None:
        await self._repository.move_branch(self._branch, submission.merge, submission.onto)
        self._log.execute(merges.RecordLanding(submission.id))

    async def _settle(self, stray: Stray) -> None:
        async with self._turn:
            await self.look_at_branch()
            state = self._log.state
            if state.project.stray != stray:
                return
            tip = state.project.tip
            if stray.plan == "restore":
                await self._repository.keep(f"displaced/{stray.sha}", stray.sha)
                await self._repository.move_branch(self._branch, tip, stray.sha)
                self._log.execute(strays.ReportBranch(tip, tip))
            else:
                changed = await self._repository.changed_paths(tip, stray.sha)
                specs = checks.required(state, changed, {})
                await self._checker.run(strays.SUBJECT, stray.sha, specs, new_inputs=True)
                self._log.execute(strays.Adopt(stray.sha, changed))
