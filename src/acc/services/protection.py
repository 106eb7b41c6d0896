"""A sandboxed agent can still move a ref, so we watch the protected branches for its commits."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.runs import RunEnded, RunObserved
from acc.core.state import State
from acc.core.transaction import Transaction
from acc.core.transcript import CommandRan
from acc.git.worktrees import Worktrees
from acc.kernel import Job, Log

TOPIC = "protected_branch"


class Protection:
    def __init__(self, log: Log, worktrees: Worktrees, worktrees_folder: Path) -> None:
        self._log = log
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self._worktrees_folder = worktrees_folder
        self._due = False
        self._looking = False
        self._seen: object = None

    def notice(self, transaction: Transaction) -> None:
        for _, event, _, _ in transaction.applied:
            ran = isinstance(event, RunObserved) and isinstance(event.fact, CommandRan)
            self._due = self._due or ran or isinstance(event, RunEnded)

    def owed(self, state: State) -> Iterator[Job]:
        if self._due or self._looking:
            yield Job("watch", "branches", None, self.look)

    async def look(self) -> None:
        self._due, self._looking = False, True
        state = self._log.state
        globs = state.config.project.protected_branches
        branches = await self._repository.branches()
        tips = {n: sha for n, sha in branches.items() if any(fnmatchcase(n, g) for g in globs)}
        if (sight := (tips, state.project.tip)) != self._seen:
            self._report([alert for item in tips.items() for alert in await self._examine(*item)])
            self._seen = sight
        self._looking = False

    async def _examine(self, branch: str, sha: str) -> list[RaiseAlert]:
        state = self._log.state
        commits = await self._repository.commits(sha, excluding=[state.project.tip])
        unmerged = [commit.sha for commit in commits]
        found = []
        places = {a.worktree: a for a in state.assignments if not state.issues[a.issue].landed}
        for place, assignment in places.items() if unmerged else ():
            made = await self._worktrees.commits_made(self._worktrees_folder / place)
            if theirs := [each for each in unmerged if each in made]:
                oldest = theirs[-1][:12]
                title = f"{branch} holds unmerged work by {assignment.agent}, from {oldest} on"
                remedy = (
                    f"Unless you put it there, `git reflog {branch}` shows where the branch was."
                )
                subject = f"{branch} {oldest}"
                found.append(
                    RaiseAlert(TOPIC, subject, assignment.issue, title, remedy, critical=True)
                )
        return found

    def _report(self, found: list[RaiseAlert]) -> None:
        known = [alert for alert in self._log.state.alerts if alert.topic == TOPIC]
        for alert in known:
            if alert.live and alert.subject not in {each.subject for each in found}:
                self._log.execute(ClearAlert(TOPIC, alert.subject))
        # One that the owner has dismissed does not come back.
        for command in found:
            if command.subject not in {alert.subject for alert in known if alert.dismissed}:
                self._log.execute(command)
