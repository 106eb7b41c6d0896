"""Attempts that were turned away at the door, for the audit trail."""

from typing import TYPE_CHECKING

from acc.core.alerts import RaiseAlert
from acc.core.base import Command, Context, Event, Events
from acc.core.quoting import one_line

if TYPE_CHECKING:
    pass


class AccessRefused(Event, frozen=True):
    what: str
    run: str | None


class RecordRefusal(Command, frozen=True):
    what: str
    as_owner: bool
    """Whether it was something that only the owner may do."""

    def decide(self, ctx: Context) -> Events:
        what, run = one_line(ctx.redact(self.what)), ctx.state.runs.get(ctx.actor.run)
        yield AccessRefused(what, run.id if run else None)
        if run and self.as_owner:
            title = f"{run.agent} tried to act as you with its own token, and was refused: {what}"
            remedy = f"Read `acc logs {run.id}`; `acc stop {run.id}` ends it."
            yield from RaiseAlert("access", run.id, run.issue, title, remedy, critical=True).decide(
                ctx
            )
