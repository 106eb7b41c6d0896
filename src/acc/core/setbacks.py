"""The retry and limits rules: failures that pass, so that the work goes on by itself."""

from itertools import islice, takewhile
from typing import TYPE_CHECKING

from acc.core import alerts, dispatch, failures, issues, logins, picking, questions
from acc.core.assignments import Assignment, Requeued
from acc.core.base import Context, Events
from acc.core.runs import Run
from acc.core.team import HELD, Problem, ReportAgent

if TYPE_CHECKING:
    from acc.core.state import State

LIMIT = "usage_limit"
# Seconds of work after which a failure is a new one.
HEADWAY = 600
LONGEST_DELAY = 1800
LONGEST_LIMIT = 35 * 86400


def hold_the_others(ctx: Context, run: Run, resets_at: float | None) -> Events:
    """Or the rest of the queue would run into the same wall, one issue after another."""
    state, failure = ctx.state, failures.describe(run.failure or "")
    if run.agent not in state.config.agents:
        return
    rules, tries = state.config.policies.rules, _tries(state, run)
    if run.failure == LIMIT and rules.limits:
        reported = (
            resets_at if resets_at and ctx.now < resets_at < ctx.now + LONGEST_LIMIT else None
        )
        until = reported or ctx.now + _delay(state, tries)
        yield from logins.pause(
            state, run.agent, until, logins.LIMIT if reported else logins.OUTAGE
        )
    elif failure.fault == "provider" and rules.retry and (before := _outage(state, run) - 1) > 0:
        yield from logins.pause(state, run.agent, ctx.now + _delay(state, before), logins.OUTAGE)
    elif failure.fault == "agent":
        cause = f"{run.agent} failed in {run.id}: {failure.meaning.lower()}."
        problem = Problem(HELD, cause, f"Mend that, then `acc resume {run.agent}`.")
        yield from ReportAgent(run.agent, (problem,)).decide(ctx)


def will_pass(state: State, run: Run) -> bool:
    rules = state.config.policies.rules
    ruled = rules.limits if run.failure == LIMIT else rules.retry
    return ruled and _tries(state, run) < failures.describe(run.failure or "").retries


def try_again(ctx: Context, run: Run) -> Events:
    state, tries = ctx.state, _tries(ctx.state, run)
    assignment = state.assignments[run.assignment]
    retries = len(_streak(state, run)) + 1
    reason = f"{failures.describe(run.failure or '').meaning} ({run.failure})"
    if run.failure != LIMIT:
        yield from carry_on(ctx, assignment, reason, retries, ctx.now + _delay(state, tries))
        return
    yield from carry_on(ctx, assignment, reason, retries)
    if stand_in := picking.fallback(state, assignment):
        why = f"{run.agent} is at its usage limit"
        yield dispatch.hand_over(ctx, assignment, stand_in, why)


def carry_on(
    ctx: Context, assignment: Assignment, reason: str, tries: int = 0, at: float | None = None
) -> Events:
    """Back to the front of its queue, in the same conversation."""
    if questions.pending(ctx.state, assignment):
        return  # The answer resumes it.
    yield Requeued(assignment.id, retries=tries, not_before=at)
    if assignment.kind != "review":
        yield from alerts.clear_for_issue(ctx, assignment.issue)
        yield from issues.move(ctx, assignment.issue, "next", reason)


def _tries(state: State, run: Run) -> int:
    """How often it has been tried again already. Limits and faults are counted apart."""
    return sum((each.failure == LIMIT) == (run.failure == LIMIT) for each in _streak(state, run))


def _streak(state: State, run: Run) -> list[Run]:
    """The failures before this one, since the work last got anywhere."""
    assignment = state.assignments[run.assignment]
    lasted = run.failure == LIMIT or (run.ended or 0) - run.started > HEADWAY
    if lasted and (run.commands or run.edits):
        return []
    return [state.runs[id] for id in assignment.runs[-1 - assignment.retries : -1]]


def _outage(state: State, run: Run) -> int:
    """How many of the latest runs on its login the provider has failed."""
    login, agents = logins.name_of(state.config, run.agent), state.config.agents
    sharing = {name for name in agents if logins.name_of(state.config, name) == login}
    ended = (each for each in state.runs.newest_first() if each.agent in sharing and not each.live)
    failed = takewhile(
        lambda each: failures.describe(each.failure or "").fault == "provider", ended
    )
    return len(list(islice(failed, 10)))


def _delay(state: State, tries: int) -> float:
    first = state.config.policies.retry_delay
    return min(first * 4.0**tries, max(first, LONGEST_DELAY))
