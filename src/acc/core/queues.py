"""The owner's hand on Now and Next: reorder, reassign, pause and resume."""

from msgspec.structs import replace

from acc.core import (
    assignments,
    dispatch,
    logins,
    picking,
    questions,
    reports,
    rework,
    spending,
    submissions,
    team,
    waiting,
)
from acc.core.alerts import ClearAlert
from acc.core.assignments import Assignment, Reordered, TermsEdited
from acc.core.base import Command, Context, Events
from acc.core.budgets import DayRefused
from acc.core.runs import interrupt
from acc.core.team import AgentPaused
from acc.errors import Refusal


class Reorder(Command, frozen=True):
    issue: str
    position: int = 1
    """In its agent's Next, from 1. Past the end is last."""

    def decide(self, ctx: Context) -> Events:
        issue, queue = ctx.state.issues[self.issue], waiting.queued(ctx.state)
        moved = next((each for each in queue if each.issue == issue.id), None)
        if moved is None:
            cause = f"{issue.id} is {issue.state}, and in no queue."
            raise Refusal("not_queued", cause, "See `acc status`.")
        if self.position < 1:
            raise Refusal("bad_position", "Positions count from 1.", "Give 1 for the front.")
        order = [each.id for each in queue if each.agent == moved.agent and each != moved]
        order.insert(min(self.position - 1, len(order)), moved.id)
        yield Reordered(tuple(order))


class Reassign(Command, frozen=True):
    """Another agent carries on, with the same terms and worktree."""

    issue: str
    agent: str = ""

    def decide(self, ctx: Context) -> Events:
        state = ctx.state
        assignment = _unfinished(ctx, self.issue)
        key, before, kind = assignment.issue, assignment.agent, assignment.kind
        name, why = (self.agent, "") if self.agent else picking.pick(state, key, kind, (before,))
        team.find(state, name)
        if problems := list(team.objections(state, name, key, kind)):
            raise team.refusal(problems)
        if name == before:
            raise Refusal("same_agent", f"{key} is with {name} already.", "Name another agent.")
        yield dispatch.hand_over(ctx, assignment, name, why, picked=not self.agent)
        assignment = state.assignments[assignment.id]
        if assignment.status == "running":
            yield from interrupt(state.runs[assignment.runs[-1]], f"It was reassigned to {name}")
        elif assignment.status == "resting" and not questions.pending(state, assignment):
            yield from rework.resume(ctx, assignment, "")


class Hold(Command, frozen=True):
    """Keep an issue in its queue. Its live run ends, and is resumed at `Start`."""

    issue: str

    def decide(self, ctx: Context) -> Events:
        assignment = _unfinished(ctx, self.issue)
        yield TermsEdited(assignment.id, replace(assignment.terms, held=True))
        if assignment.status == "running":
            yield from interrupt(ctx.state.runs[assignment.runs[-1]], "Paused by the owner")


class Start(Command, frozen=True):
    issue: str

    def decide(self, ctx: Context) -> Events:
        state = ctx.state
        assignment = assignments.current(state, self.issue)
        if assignment.terms.held:
            yield TermsEdited(assignment.id, replace(assignment.terms, held=False))
            yield from ClearAlert("edited", assignment.issue).decide(ctx)
        elif assignment.status != "queued":
            cause = f"{assignment.issue} is {state.issues[self.issue].state}, not queued."
            raise Refusal("not_queued", cause, f"See `acc issue show {assignment.issue}`.")
        yield from dispatch.start_by_hand(ctx, state.assignments[assignment.id])


class Pause(Command, frozen=True):
    agent: str = ""
    """Empty for all."""
    now: bool = False
    """End its live runs too. They are resumed with it."""

    def decide(self, ctx: Context) -> Events:
        for name in _named(ctx, self.agent):
            if not team.standing(ctx.state, name).paused:
                yield AgentPaused(name, True)
            for run in ctx.state.runs.live():
                if self.now and run.agent == name:
                    yield from interrupt(run, "Paused by the owner")


class Resume(Command, frozen=True):
    """An agent that is named, and not paused, gets another try at whatever else holds it."""

    agent: str = ""

    def decide(self, ctx: Context) -> Events:
        state = ctx.state
        for name in _named(ctx, self.agent):
            if team.standing(state, name).paused:
                yield AgentPaused(name, False)
            elif self.agent:
                yield from logins.lift(state, name)
                if state.config.bills(name) and spending.budget(state, spending.DAY).refused:
                    yield DayRefused(False)


def _named(ctx: Context, agent: str) -> list[str]:
    if agent:
        team.find(ctx.state, agent)
    return [agent] if agent else list(ctx.state.config.agents)


def _unfinished(ctx: Context, key: str) -> Assignment:
    assignment = assignments.current(ctx.state, key)
    if submissions.open_for(ctx.state, key) or reports.open_for(ctx.state, key):
        cause = f"{assignment.issue} has been handed off, so no author is at work on it."
        raise Refusal(
            "handed_off", cause, f"Send it back first, or `acc cancel {assignment.issue}`."
        )
    return assignment
