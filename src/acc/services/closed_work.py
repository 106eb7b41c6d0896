"""Removes the worktrees, hooks and merged branches of work that is closed."""

import asyncio
from pathlib import Path
from typing import Protocol

from acc import trash
from acc.core.assignments import AssignmentClosed
from acc.core.cleanup import Removed
from acc.core.runs import Run
from acc.core.transaction import decode_event
from acc.git import removal
from acc.git.removal import Removal
from acc.git.threads import in_thread
from acc.git.worktrees import Worktrees
from acc.kernel import Log
from acc.services.sweep import Sweep
from acc.store.events import EventLog


class DatedLog(Log, Protocol):
    @property
    def events(self) -> EventLog: ...


class ClosedWork:
    def __init__(self, log: DatedLog, worktrees: Worktrees, folder: Path) -> None:
        self._log = log
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self._folder = folder
        self._closings: dict[str, float] = {}

    def notice_closing(self, assignment: str) -> None:
        self._closings.pop(self._log.state.assignments[assignment].worktree, None)

    async def remove(self, sweep: Sweep) -> None:
        await sweep.empty_trash(self._folder, self._repository.common_dir)
        names = await in_thread(removal.names_on_disk, self._folder)
        last_runs = {run.worktree: run for run in sweep.state.runs if run.worktree in names}
        for name, run in last_runs.items():
            await asyncio.sleep(0)
            if _is_free(sweep, name) and sweep.is_due(
                "worktree", name, self._end(run) + sweep.keep
            ):
                with sweep.trying("worktree", name, run.id):
                    async with self._worktrees.lock(self._folder / name):
                        await self._remove_worktree(sweep, run)
                await sweep.empty_trash(self._folder, self._repository.common_dir)
        names = await in_thread(removal.names_on_disk, self._folder)
        names -= {each.name for each in sweep.report.removed if each.kind == "worktree"}
        await _remove_hooks(sweep, names)
        await self._delete_branches(sweep, names)

    async def _remove_worktree(self, sweep: Sweep, run: Run) -> None:
        name, state = run.worktree, sweep.state
        # A run may have begun while we waited for the lock. From here on, none can.
        if not _is_free(sweep, name):
            return
        going = Removal(self._worktrees, self._folder / name)
        going.require_unlocked()
        size = await in_thread(trash.size, going.path, going.git_dir)
        if sweep.dry_run:
            sweep.note(run.id, Removed("worktree", name, size))
            return
        branch = state.assignments[run.assignment].branch
        saved = await going.save(branch)
        if _is_free(sweep, name):  # whoever was assigned meanwhile gets the files as they are
            going.drop_files()
            sweep.note(run.id, Removed("worktree", name, size, tuple(saved)))
            going.drop_git_dir()

    async def _delete_branches(self, sweep: Sweep, worktrees: set[str]) -> None:
        """Of landed issues only. Any other may be assigned again, and carries on from its own."""
        state = sweep.state
        branches = await self._repository.branches()
        for each in [a for a in state.assignments if a.branch in branches and a.base]:
            issue, branch = state.issues[each.issue], each.branch or ""
            is_final = issue.landed and issue.assignment == each.id
            if is_final and each.worktree not in worktrees and sweep.is_due("branch", branch):
                run = each.runs[-1] if each.runs else None
                with sweep.trying("branch", branch, run):
                    await removal.require_merged(
                        self._repository, branches[branch], state.project.tip
                    )
                    if not sweep.dry_run:
                        await removal.delete_branch(self._repository, branch, branches[branch])
                    sweep.note(run, Removed("branch", branch, sha=branches[branch]))

    def _end(self, run: Run) -> float:
        """When the work in the run's worktree was closed. Only the log has that time."""
        state = self._log.state
        if run.worktree not in self._closings:
            rows = self._log.events.page(0, state.seq, run.issue)
            times = [
                row.time
                for row in rows
                if isinstance(event := decode_event(row.data), AssignmentClosed)
                and state.assignments[event.assignment].worktree == run.worktree
            ]
            self._closings[run.worktree] = max(times, default=0)
        return max(self._closings[run.worktree], run.ended or 0)


def _is_free(sweep: Sweep, worktree: str) -> bool:
    state = sweep.state
    reasons = [
        f"{run.id} is running in it" for run in state.runs.live() if run.worktree == worktree
    ]
    reasons += [
        f"{each.agent} is still on {each.issue} ({state.issues[each.issue].state})"
        for each in state.assignments.live()
        if each.worktree == worktree
    ]
    if reasons:
        sweep.skip("worktree", worktree, reasons[0])
    return not reasons


async def _remove_hooks(sweep: Sweep, worktrees: set[str]) -> None:
    for path in sorted(sweep.data.hooks.glob("A*")):
        assignment = sweep.state.assignments.get(path.name)
        if assignment and assignment.runs and assignment.worktree not in worktrees:
            run = sweep.state.runs[assignment.runs[-1]]
            if not (assignment.live or run.live):
                await sweep.discard("scratch", path, run.id)
