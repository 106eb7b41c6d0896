"""Undoing a merged issue."""

from typing import TYPE_CHECKING

from acc.core import issues, updates
from acc.core.base import Command, Context, Events
from acc.core.changes import Change
from acc.core.decisions import Reason
from acc.core.quoting import listed
from acc.core.updates import Update
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class Revert(Command, frozen=True):
    issue: str
    reason: Reason
    confirmed: bool = False
    overlapping: tuple[str, ...] = ()
    """Issues that were merged later, and changed the same files."""

    def decide(self, ctx: Context) -> Events:
        state, change = ctx.state, to_undo(ctx.state, self.issue)
        key = change.issue
        if not self.reason.strip():
            raise Refusal(
                "no_reason", "The reason is empty.", "Say what is wrong, for the next try."
            )
        if any(update.source == change.id for update in state.updates.live()):
            raise Refusal("already_queued", f"{key} is being reverted.", "See `acc status`.")
        if (others := dependents(state, key, self.overlapping)) and not self.confirmed:
            cause = f"These depend on {key}, and are not reverted with it: {listed(others, 30)}."
            raise Refusal("confirmation_needed", cause, "Add --yes to go ahead.")
        id = state.updates.next_id()
        update = Update(id=id, kind="revert", issue=key, source=change.id, words=self.reason)
        yield from updates.queue(ctx, update)


def to_undo(state: State, key: str) -> Change:
    issue = state.issues[key]
    if not (issue.landed and issue.submission):
        cause = f"{issue.id} is {issue.state}, so there is no merge to revert."
        raise Refusal("not_merged", cause, f"`acc cancel {issue.id}` stops the work on it.")
    if issue.brings:
        cause = f"{issue.id} merged the upstream branch, and a revert would undo teammates' work."
        raise Refusal("is_sync", cause, "Add an issue that puts the resolution right.")
    return state.changes[issue.submission]


def dependents(state: State, key: str, overlapping: tuple[str, ...]) -> list[str]:
    blocked = [
        each for each in issues.dependents(state, key) if state.issues[each].state != "canceled"
    ]
    return list(dict.fromkeys([*blocked, *overlapping]))
