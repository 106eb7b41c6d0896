"""The stall rule: a silent run is nudged, then marked, and ended when its slot is needed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import decisions, issues, questions, runs, waiting
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.runs import Run, Silence, StopRequested

if TYPE_CHECKING:
    from acc.core.state import State

NUDGE = (
    "One Connect has seen nothing from you for a while. If a command hangs, end it and go another "
    "way. If you are stuck, say what stops you; if you are done, finish as your instructions say."
)


class SilenceChanged(Event, frozen=True):
    run: str
    silence: Silence

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.runs[self.run], silence=self.silence)


class ReportSilence(Command, frozen=True):
    run: str

    def decide(self, ctx: Context) -> Events:
        state, run = ctx.state, ctx.state.runs[self.run]
        if not is_watched(state, run):
            return
        if _waits_for_owner(state, run):
            yield SilenceChanged(run.id, "waiting")
            return
        if run.silence != "nudged":
            yield SilenceChanged(run.id, "nudged")
            yield runs.say(ctx, run, NUDGE)
            return
        yield SilenceChanged(run.id, "stalled")
        if state.assignments[run.assignment].kind == "review":
            yield StopRequested(run.id)  # Another reviewer, or the owner, takes over.
            return
        title = f"{run.agent} has gone silent in {run.id}, and a nudge did not help"
        remedy = f"`acc retry {run.issue}` restarts it, with its work and its conversation."
        yield from issues.move(ctx, run.issue, "stalled", title)
        yield from RaiseAlert("stall", run.id, run.issue, title, remedy).decide(ctx)


class MakeWay(Command, frozen=True):
    run: str

    def decide(self, ctx: Context) -> Events:
        state, run = ctx.state, ctx.state.runs[self.run]
        if in_the_way(state) != run:
            return
        assignment = state.assignments[run.assignment]
        if assignment.kind == "review":
            yield SilenceChanged(run.id, "stalled")
        elif requests := decisions.pending(state, run.id):
            # The request ends with the run, so a question takes its place.
            request = f"{requests[0].title}:\n{requests[0].detail}"
            lead = (
                "Shall I go on? I gave my slot to other work while this waited, and will ask again"
            )
            yield from questions.ask(ctx, assignment, f"{lead}. {request}")
        yield StopRequested(run.id)


def is_watched(state: State, run: Run) -> bool:
    known = run.silence == "stalled" or (run.silence == "waiting" and _waits_for_owner(state, run))
    tries = any((t.run, t.status) == (run.id, "running") for t in state.trials.live())
    active = run.status == "running" and run.listening and not tries
    return state.config.policies.rules.stall and active and not known


def _waits_for_owner(state: State, run: Run) -> bool:
    return bool(decisions.pending(state, run.id) or decisions.pending(state, run.assignment))


def revive(ctx: Context, run: Run) -> Events:
    if run.silence and not run.stopping:
        yield SilenceChanged(run.id, "")
        yield from ClearAlert("stall", run.id).decide(ctx)
        if ctx.state.issues[run.issue].state == "stalled":
            yield from issues.move(ctx, run.issue, "running")


def in_the_way(state: State) -> Run | None:
    """A silent run whose slot is all that some work is waiting for."""
    live = state.runs.live()
    for run in live:
        ending = any(other.stopping for other in live if other.agent == run.agent)
        parked = run.silence == "waiting" and _waits_for_owner(state, run)
        if (run.silence == "stalled" or parked) and not ending:
            for assignment in waiting.queued(state):
                kinds = {wait.kind for wait in waiting.waits(state, assignment)}
                if (
                    assignment.agent == run.agent
                    and kinds == {"slot"}
                    and waiting.is_automatic(state, assignment)
                ):
                    return run
    return None
