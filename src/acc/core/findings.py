"""Something that an agent noticed beside its task. Unless it is a nit, it becomes an issue."""

from typing import TYPE_CHECKING

from acc.core import runs
from acc.core.base import Command, Context, Event, Events
from acc.core.submissions import Finding

if TYPE_CHECKING:
    pass


class FindingFiled(Event, frozen=True):
    run: str
    finding: Finding


class FileFinding(Command, frozen=True):
    finding: Finding

    def decide(self, ctx: Context) -> Events:
        run = runs.live(ctx.state, ctx.actor.run)
        yield runs.count_errand(run)
        yield FindingFiled(run.id, self.finding)
