"""The owner's own edits: taking an issue from its agent, and handing it in again."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import alerts, assignments, decisions, issues, outcomes, scope, submissions
from acc.core.assignments import Assignment, Rested, TermsEdited
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.config import CONFIG_FILE
from acc.core.outcomes import Work
from acc.core.runs import StopRequested
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class Taken(Event, frozen=True):
    assignment: str
    taken: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.assignments[self.assignment], taken=self.taken, hand_edited=True)


class Take(Command, frozen=True):
    issue: str

    def decide(self, ctx: Context) -> Events:
        assignment = with_worktree(ctx.state, self.issue)
        key, why = assignment.issue, "the owner took it over"
        if assignment.taken:
            return
        yield from submissions.close_open(ctx, key, "void", why)
        yield from decisions.void(ctx, assignment.id, why)
        yield from alerts.clear_for_issue(ctx, key)
        yield Taken(assignment.id, True)
        if assignment.status == "running":
            yield StopRequested(assignment.runs[-1])
        else:
            yield Rested(assignment.id)
        next_step = f"`acc submit {key}` hands in your edits; `acc retry {key}` gives it back"
        yield from issues.block_on_owner(key, f"You have taken it. {next_step}")


class Submit(Command, frozen=True):
    issue: str
    work: Work
    own_paths: list[str]
    """What the owner's commits touch. No scope binds them."""

    def decide(self, ctx: Context) -> Events:
        state, assignment = ctx.state, at_rest(ctx.state, self.issue)
        key, terms = assignment.issue, assignment.terms
        if not (self.work.changed or state.issues[key].brings):
            cause = f"The branch of {key} changes nothing."
            raise Refusal("no_commits", cause, f"Edit its worktree, or `acc retry {key}`.")
        if (offered := submissions.open_for(state, key)) and offered.sha == self.work.head:
            cause = f"{key} has no new edits, and is {state.issues[key].state}."
            raise Refusal("no_edits", cause, f"`acc take {key}` shows where to make them.")
        yield from Take(key).decide(ctx)
        yield Taken(assignment.id, False)
        if wider := scope.outside(terms.scope, self.own_paths):
            globs = (path if path == CONFIG_FILE else scope.literal(path) for path in wider)
            yield TermsEdited(assignment.id, replace(terms, scope=(*terms.scope, *globs)))
        yield from outcomes.submit(ctx, state.assignments[assignment.id], self.work)


def with_worktree(state: State, key: str) -> Assignment:
    assignment = assignments.current(state, key)
    if assignment.is_study:
        cause = f"{assignment.issue} is assigned for {assignment.kind}, so it has no branch."
        raise Refusal("no_worktree", cause, "Assign it to an engineer first.")
    if not (assignment.base and assignment.runs):
        cause = f"No run has started on {assignment.issue}, so it has no worktree yet."
        raise Refusal("no_worktree", cause, "Wait for one, or cancel it and use your own branch.")
    return assignment


def at_rest(state: State, key: str) -> Assignment:
    assignment = with_worktree(state, key)
    if assignment.status == "running":
        cause = f"{assignment.agent} is still at work on {assignment.issue}."
        raise Refusal("running", cause, f"Run `acc take {assignment.issue}` first.")
    return assignment
