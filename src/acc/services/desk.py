"""The owner's commands, each after a look at whatever outside the log could make it wrong."""

import asyncio

from acc.core import dispatch, submissions
from acc.core.base import OWNER, Command
from acc.core.context import RenewContext
from acc.core.decisions import Decide
from acc.core.outcomes import AnswerAlert
from acc.core.queues import Reassign, Resume
from acc.core.releases import Release
from acc.core.reviews import OwnerReview
from acc.core.state import State
from acc.core.steering import Retry
from acc.core.transaction import Transaction
from acc.git.trees import Trees
from acc.kernel import Log
from acc.services import releasing
from acc.services.collector import Collector
from acc.services.context.freezer import Freezer
from acc.services.planning import Planning
from acc.services.readiness import Readiness


class Desk:
    def __init__(
        self,
        log: Log,
        collector: Collector,
        readiness: Readiness,
        trees: Trees,
        freezer: Freezer,
        planning: Planning,
    ) -> None:
        self._planning = planning
        self._freezer = freezer
        self._trees = trees
        self._readiness = readiness
        self._log = log
        self._collector = collector

    async def perform(self, command: Command) -> Transaction:
        state = self._log.state
        submission = None
        if isinstance(command, Retry | Decide | RenewContext):  # Pre-flight looks for `Assign`.
            await self._freezer.look()
        match command:
            case dispatch.Assign():
                await self._readiness.require(command)
            case Reassign() | Resume():
                await self._readiness.recheck(command.agent)
            case Retry():
                for name in _on_it(state, command.issue):
                    await self._readiness.recheck(name)
            case Decide() if state.alerts.get(command.id):
                command = AnswerAlert(command.id, command.approve, command.reason)
            case Decide():
                subject = state.decisions[command.id].subject
                submission = state.submissions.get(subject)
                if command.approve and (plan := state.reports.get(subject)) and plan.items:
                    # The settings may have changed since it was proposed.
                    await asyncio.to_thread(self._planning.examine, plan.issue, plan.items)
            case Release():
                command = await releasing.with_commit_checked(state, self._trees, command)
            case OwnerReview():
                submission = submissions.open_for(state, command.issue)
        if submission and submission.live:
            await self._collector.notice_new_commits(submission)
        return self._log.execute(command, OWNER)


def _on_it(state: State, key: str) -> list[str]:
    """Its author, and whoever ran last, who may be a reviewer."""
    issue = state.issues[key]
    last = [run.agent for run in state.runs if run.issue == issue.id][-1:]
    return [*last, *([state.assignments[issue.assignment].agent] if issue.assignment else [])]
