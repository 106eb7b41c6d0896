"""The owner's commands, each after a look at whatever outside the log could make it wrong."""

import os

from acc import preflight
from acc.core import dispatch, submissions
from acc.core.base import OWNER, Command
from acc.core.decisions import Decide
from acc.core.outcomes import AnswerAlert
from acc.core.reviews import OwnerReview
from acc.core.transaction import Transaction
from acc.kernel import Log
from acc.services.collector import Collector


class Desk:
    def __init__(self, log: Log, collector: Collector) -> None:
        self._log = log
        self._collector = collector

    async def perform(self, command: Command) -> Transaction:
        state = self._log.state
        submission = None
        match command:
            case dispatch.Assign():
                state.issues[command.issue]  # An unknown key is the first thing to say.
                agent = dispatch.find_agent(state, command.agent)
                preflight.require_ready(state.config, agent, os.environ)
            case Decide() if state.alerts.get(command.id):
                command = AnswerAlert(command.id, command.approve, command.reason)
            case Decide():
                submission = state.submissions.get(state.decisions[command.id].subject)
            case OwnerReview():
                submission = submissions.open_for(state, command.issue)
        if submission and submission.live:
            await self._collector.notice_new_commits(submission)
        return self._log.execute(command, OWNER)
