"""The kill switch: stop every run and check, and start nothing until it is released."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.checks import CheckEnded
from acc.core.runs import StopRequested

if TYPE_CHECKING:
    from acc.core.state import State


class KillSwitchSet(Event, frozen=True):
    engaged: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.project, kill_switch=self.engaged)


class SetKillSwitch(Command, frozen=True):
    engaged: bool

    def decide(self, ctx: Context) -> Events:
        if self.engaged == ctx.state.project.kill_switch:
            return
        yield KillSwitchSet(self.engaged)
        if self.engaged:
            yield from (StopRequested(run.id) for run in ctx.state.runs.live() if not run.stopping)
            for check in ctx.state.checks.live():
                yield CheckEnded(check.id, "error", "not finished: the kill switch was engaged")
