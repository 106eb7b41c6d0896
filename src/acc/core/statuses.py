"""The status that an issue should have in its tracker."""

from typing import TYPE_CHECKING

from acc.core import acceptance
from acc.core.base import Command, Context, Event, Events
from acc.core.changes import Change
from acc.core.issues import Issue
from acc.core.lifecycle import CATEGORIES, Category
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class StatusPushed(Event, frozen=True):
    issue: str


class PushStatus(Command, frozen=True):
    """Write our status, whatever a person has set there."""

    issue: str

    def decide(self, ctx: Context) -> Events:
        issue = ctx.state.issues[self.issue]
        if not issue.link or issue.link.gone:
            cause = f"{issue.id} is in no outside tracker."
            raise Refusal("not_linked", cause, f"See `acc issue show {issue.id}`.")
        if (issue.state, issue.link.status) == ("canceled", "done"):
            cause = f"A teammate has finished {issue.id}, and that would mark it as canceled."
            raise Refusal("done_there", cause, "Change it in the tracker, if that is wrong.")
        yield StatusPushed(issue.id)


def due(state: State, issue: Issue) -> Category:
    """Teammates see Done only for what was asked, once they can have the code."""
    if issue.link and issue.state == "verified" and issue.submission:
        is_there = state.config.tracker.done_when == "verified" or (
            state.changes[issue.submission].arrived
        )
        if not is_there or acceptance.is_outdated(issue, state.submissions[issue.submission]):
            return "in_review"
    return CATEGORIES[issue.state]


def awaiting_upstream(state: State) -> list[Change]:
    """The merges whose arrival will make an issue Done."""
    if state.config.tracker.done_when != "upstream":
        return []
    return [
        change
        for change in state.changes.live()
        if not change.arrived
        and (issue := state.issues[change.issue]).link
        and (issue.state, issue.submission) == ("verified", change.id)
    ]
