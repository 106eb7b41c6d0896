"""Ends the wait of work that a red base holds: lists known failures, and notices a fix."""

from collections.abc import Iterator
from functools import partial

from acc.core import red_base
from acc.core.state import State
from acc.kernel import Job, Log
from acc.services.settings_editor import KnownFailuresEdit, SettingsEditor


class Holds:
    def __init__(self, log: Log, editor: SettingsEditor) -> None:
        self._log = log
        self._editor = editor

    def owed(self, state: State) -> Iterator[Job]:
        for submission in state.submissions.live():
            hold = red_base.held(state, submission)
            if hold is None or state.project.kill_switch:
                continue
            # One job for both, since the edit ends the hold before it is through itself.
            if hold.decision.status == "approved" or red_base.is_over(state, hold):
                yield Job(
                    "hold", submission.id, submission.issue, partial(self._end, submission.id)
                )

    async def _end(self, id: str) -> None:
        state = self._log.state
        hold = red_base.held(state, state.submissions[id])
        if hold and hold.decision.status == "approved" and not red_base.is_over(state, hold):
            edits = [KnownFailuresEdit(c.name, list(red_base.to_record(c))) for c in hold.checks]
            await self._editor.record(None, edits)
        self._log.execute(red_base.ReviewHold(id))
