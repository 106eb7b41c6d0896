"""Nothing starts while the disk is nearly full."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import rework
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.base import Command, Context, Event, Events, Record, Stamp

if TYPE_CHECKING:
    from acc.core.state import State

TOPIC = "disk"
# Seconds. A failure on a full disk may be stored only once there is room again.
AFTERMATH = 60
_SYMPTOMS = ("launch_failed", "setup_failed", "git_failed", "crashed", "agent_error", "no_commits")


class DiskReported(Event, frozen=True):
    low: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.project, disk_low=self.low)


class ReportDisk(Command, frozen=True):
    low: str | None
    """The folder whose disk is short of room, if any."""
    last_low: float

    def decide(self, ctx: Context) -> Events:
        if ctx.state.project.disk_low != bool(self.low):
            yield DiskReported(bool(self.low))
            yield from (self._alert(ctx) if self.low else ClearAlert(TOPIC, "project")).decide(ctx)
        yield from _excuse_failures(ctx, self.last_low)

    def _alert(self, ctx: Context) -> Command:
        title = "The disk is nearly full, so no run, check or merge starts"
        remedy = "Free some space, or try `acc clean`. Work resumes by itself."
        least = ctx.state.config.cleanup.min_free_mb
        detail = f"It is the disk that holds {self.low}. `cleanup.min_free_mb` is {least}."
        return RaiseAlert(TOPIC, "project", None, title, remedy, detail, critical=True)


def _excuse_failures(ctx: Context, last_low: float) -> Events:
    state = ctx.state
    for alert in state.alerts.live():
        run = state.runs.get(alert.subject) if alert.topic == "run" else None
        if (
            run
            and run.failure in _SYMPTOMS
            and run.started <= last_low < (run.ended or 0) + AFTERMATH
        ):
            assignment = state.assignments[run.assignment]
            if assignment.status == "resting" and state.issues[run.issue].state == "failed":
                news = "The disk filled up during your last run. It has room again, so carry on."
                yield from rework.resume(ctx, assignment, news, rounds=assignment.rounds)
