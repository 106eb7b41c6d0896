"""Reading an issue's work as a diff, and committing the owner's own edits to it."""

import asyncio
from pathlib import Path

from msgspec import Struct

from acc.core import assignments, handwork, names
from acc.core.assignments import Assignment
from acc.core.base import OWNER
from acc.core.handoff import Handoff
from acc.core.outcomes import Work
from acc.core.quoting import one_line
from acc.errors import Refusal
from acc.git import edits, patches
from acc.git.worktrees import Worktrees
from acc.kernel import Log
from acc.redaction.patches import redact
from acc.services.collector import Collector


class Diff(Struct):
    base: str
    head: str
    """A tree, if the worktree has uncommitted edits."""
    text: str
    redacted: bool


class Handwork:
    def __init__(self, log: Log, worktrees: Worktrees, folder: Path, collector: Collector) -> None:
        self._log = log
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self._folder = folder
        self._collector = collector

    async def diff(self, key: str, *, stat: bool) -> Diff:
        base, head = await self._ends(key)
        text = await (patches.stat if stat else patches.patch)(self._repository.git, base, head)
        shown = await asyncio.to_thread(redact, self._log.redactor, text)
        return Diff(base, head, shown, redacted=shown != text)

    async def _ends(self, key: str) -> tuple[str, str]:
        """What to compare, to see an issue's work: what was offered, or else all that is there."""
        state, issue = self._log.state, self._log.state.issues[key]
        submission = state.submissions.get(issue.submission or "")
        if submission and issue.landed:
            return submission.onto, submission.merge
        if submission and submission.live:
            return submission.base, submission.sha
        assignment = assignments.last_author(state, key)
        head = (
            assignment
            and assignment.base
            and await self._repository.branch_tip(assignment.branch or "")
        )
        if not (assignment and head):
            raise Refusal(
                "no_work", f"No work on {issue.id} has begun.", f"See `acc issue show {issue.id}`."
            )
        base = await self._repository.merge_base(state.project.tip, head)
        return base, await edits.tree(self._worktrees, self._path(assignment), head)

    async def open(self, key: str) -> Path:
        """Its worktree, made again if it has been removed."""
        assignment = handwork.at_rest(self._log.state, key)
        await self._worktrees.reopen(self._path(assignment), assignment.branch or "")
        return self._path(assignment)

    async def submit(self, key: str, message: str) -> tuple[str, list[str]]:
        """The commit, and the files that the owner's commits touch."""
        state = self._log.state
        assignment = handwork.at_rest(state, key)
        assert assignment.branch
        message = self._log.redactor.text(message.strip()) or f"Edit {assignment.issue} by hand"
        head = await edits.commit(
            self._worktrees, self._path(assignment), assignment.branch, message
        )
        change = await self._collector.change(assignment, head)
        commits = await self._repository.committers(head, excluding=change["base"])
        agents = [sha for sha, name in commits if names.agent_and_issue(name)]
        own = await self._repository.touched_paths(head, excluding=[change["base"], *agents])
        left = await self._worktrees.uncommitted(self._path(assignment))
        before = state.submissions.get(state.issues[key].submission or "")
        done = one_line(f"{before.done.removesuffix('.')}. {message}" if before else message)
        work = Work(**change, uncommitted=left, handoff=Handoff(done), source="owner")
        self._log.execute(handwork.Submit(key, work, own), OWNER)
        return head, list(map(names.printable, own))

    def _path(self, assignment: Assignment) -> Path:
        return self._folder / assignment.worktree
