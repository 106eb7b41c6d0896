"""Queued work that will not start by itself must not wait in silence."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from acc.core import logins, reviews, team, waiting
from acc.core.alerts import RaiseAlert
from acc.core.assignments import Assignment, AssignmentClosed
from acc.core.base import Command, Context, Events
from acc.core.lifecycle import UNASSIGNED
from acc.core.quoting import listed, when
from acc.core.team import Problem

if TYPE_CHECKING:
    from acc.core.state import State


class RerouteReviews(Command, frozen=True):
    def decide(self, ctx: Context) -> Events:
        for assignment in stranded_reviews(ctx.state):
            assert assignment.submission
            yield AssignmentClosed(assignment.id)
            submission = ctx.state.submissions[assignment.submission]
            yield from reviews.request(ctx, submission, assignment.passed_over)


def stranded_reviews(state: State) -> list[Assignment]:
    return [a for a in waiting.queued(state) if a.submission and any(waiting.dead_ends(state, a))]


def stuck(state: State) -> Iterator[RaiseAlert]:
    """One alert for each cause, however many issues it holds up."""
    held: defaultdict[Problem, list[str]] = defaultdict(list)
    for assignment in waiting.queued(state):
        if not assignment.submission:
            for problem in waiting.dead_ends(state, assignment):
                held[problem].append(assignment.issue)
    for name, agent in state.config.agents.items():
        # An author's failure has an alert of its own. A reviewer's work goes to another in silence.
        for problem in team.standing(state, name).problems if agent.role == "reviewer" else ():
            if problem.code == team.HELD:
                yield RaiseAlert("dead_end", problem.cause, None, problem.cause, problem.remedy)
    for problem, keys in held.items():
        only = None if keys[1:] else keys[0]
        title = f"{'It' if only else listed(keys)} cannot start: {problem.cause}"
        remedy = f"{problem.remedy} Or `acc reassign`, or `acc cancel`, what waits."
        yield RaiseAlert("dead_end", problem.cause, only, title, remedy)


def long_limits(state: State) -> Iterator[RaiseAlert]:
    """A limit that ends within a night needs nobody."""
    for login in state.logins.live():
        if login.paused_until and login.for_long:
            agents = [n for n in state.config.agents if logins.of(state, n).id == login.id]
            if any(assignment.agent in agents for assignment in waiting.queued(state)):
                title = f"A usage limit holds {listed(agents)} until {when(login.paused_until)}"
                remedy = "The work resumes then. Or `acc reassign` it, or `acc review` it yourself."
                yield RaiseAlert("limit", login.id, None, title, remedy)


def idle(state: State) -> Iterator[RaiseAlert]:
    """The idle rule: an agent has nothing to do, for want of a step that the owner forgot."""
    if not state.config.policies.rules.idle:
        return
    seen = {run.agent for run in state.runs.live()}
    for assignment in waiting.queued(state):
        name, key = assignment.agent, assignment.issue
        if name in seen:
            continue
        if team.standing(state, name).paused:
            if (
                not assignment.submission
                or team.standing(state, state.issues[key].authors[-1]).paused
            ):
                continue
            why = "waits for its review, since it is paused"
            remedy = f"Run `acc resume {name}`, or `acc review {key}` yourself."
        elif not (waiting.is_automatic(state, assignment) or any(waiting.waits(state, assignment))):
            why, remedy = "is ready", f"The refill rule is off, so run `acc start {key}`."
        elif unassigned := _unassigned_blockers(state, assignment):
            why = f"waits for {listed(unassigned)}, which nobody is on"
            remedy = f"Run `acc assign {' '.join(unassigned)}`."
        else:
            continue
        seen.add(name)
        yield RaiseAlert("idle", name, key, f"{name} is idle, and {key} {why}", remedy)


def _unassigned_blockers(state: State, assignment: Assignment) -> list[str]:
    keys = waiting.blockers(state, assignment)
    return [key for key in keys if state.issues[key].state in UNASSIGNED]
