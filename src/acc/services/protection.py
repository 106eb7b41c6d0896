"""An agent may find a way to move a ref, so we watch the protected branches for its commits."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from acc.core import names
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.runs import RunEnded, RunObserved
from acc.core.state import State
from acc.core.transaction import Transaction
from acc.core.transcript import CommandRan
from acc.git.repository import Repository
from acc.kernel import Job, Log

TOPIC = "protected_branch"


class Protection:
    def __init__(self, log: Log, repository: Repository) -> None:
        self._log = log
        self._repository = repository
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
        if tips != self._seen:
            await self._clear(tips)
            for branch, sha in tips.items():
                await self._examine(branch, sha)
            self._seen = tips
        self._looking = False

    async def _examine(self, branch: str, tip: str) -> None:
        state = self._log.state
        oldest: dict[tuple[str, str], str] = {}
        for sha, name in await self._repository.committers(tip, excluding=state.project.tip):
            if who := names.agent_and_issue(name):
                oldest.setdefault(who, sha)
        # One that the owner has dismissed does not come back.
        dismissed = {a.subject for a in state.alerts if a.topic == TOPIC and a.dismissed}
        for (agent, key), sha in oldest.items():
            # Teammates' agents have the same mark, but no run here.
            ours = any((run.agent, run.issue) == (agent, key) for run in state.runs)
            if ours and (subject := f"{branch} {sha}") not in dismissed:
                title = f"{branch} holds unmerged work by {agent}, from {sha[:12]} on"
                remedy = f"Unless you put it there, `git reflog {branch}` shows where it was."
                self._log.execute(RaiseAlert(TOPIC, subject, key, title, remedy, critical=True))

    async def _clear(self, tips: dict[str, str]) -> None:
        """Only when the commit has left the branch: merging it later does not undo the deed."""
        for alert in self._log.state.alerts.live():
            if alert.topic == TOPIC:
                branch, sha = alert.subject.split()
                if branch not in tips or not await self._repository.reaches(tips[branch], sha):
                    self._log.execute(ClearAlert(TOPIC, alert.subject))
