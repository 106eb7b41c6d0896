"""From an issue to a run: assigning, editing the terms, and starting when a slot is free."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict, replace

from acc.core import (
    acceptance,
    alerts,
    assignments,
    context,
    decisions,
    issues,
    names,
    picking,
    proposals,
    reports,
    scope,
    submissions,
    team,
    waiting,
)
from acc.core.assignments import (
    STUDIES,
    Assigned,
    Assignment,
    AuthorKind,
    DelayEnded,
    HandedOver,
    Kind,
    Terms,
    TermsEdited,
)
from acc.core.base import Command, Context, Events
from acc.core.runs import RunLaunched, RunStarted, WorktreeReady
from acc.core.team import Problem
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

Globs = Annotated[tuple[Annotated[str, Meta(max_length=1000)], ...], Meta(max_length=1000)]
Prompt = Annotated[str, Meta(max_length=300_000)]

ASSIGNABLE = ("backlog", "selected", "blocked", "stalled", "failed", "canceled")


class Assign(Command, frozen=True):
    issue: str
    agent: str = ""
    """Empty to have one picked."""
    scope: Globs = ()
    extra_checks: dict[str, str] = {}
    prompt: Prompt | None = None
    held: bool = False
    kind: AuthorKind | None = None
    """None to go by the agent's role, and the issue's labels."""

    def decide(self, ctx: Context) -> Events:
        state, issue = ctx.state, ctx.state.issues[self.issue]
        kind = self.kind or team.kind_of_work(state, issue.id, self.agent)
        found = objections(state, issue.id, self.agent, kind, self.extra_checks)
        if problems := [*found, *context.problems(state)]:
            raise team.refusal(problems)
        name, why = (self.agent, "") if self.agent else picking.pick(state, issue.id, kind)
        terms = Terms(self.scope or scope.EVERYTHING, self.extra_checks, self.prompt, self.held)
        _validate(ctx, terms)
        earlier, is_study = assignments.last_author(state, issue.id), kind in STUDIES
        yield from withdraw(ctx, issue.id, f"{issue.id} was assigned anew")
        # The way back would record a review that never happened.
        if issue.state in ("in_review", "approved"):
            yield from issues.block_on_owner(issue.id, "Its report is set aside")
        worktree, branch = _place(ctx, name, issue.id, kind, earlier)
        assignment = Assignment(
            id=state.assignments.next_id(),
            kind=kind,
            issue=issue.id,
            agent=name,
            terms=terms,
            worktree=worktree,
            branch=branch,
            base=earlier.base if earlier and not is_study else None,
            previous=earlier.id if earlier and is_study else None,
            picked=not self.agent,
            why=why,
        )
        yield Assigned(assignment)
        yield from issues.move(ctx, issue.id, "next")
        yield from start_by_hand(ctx, assignment)


class EditTerms(Command, frozen=True):
    issue: str
    scope: Globs | UnsetType = UNSET
    extra_checks: dict[str, str] | UnsetType = UNSET
    prompt: Prompt | UnsetType | None = UNSET
    held: bool | UnsetType = UNSET

    def decide(self, ctx: Context) -> Events:
        assignment = assignments.current(ctx.state, self.issue)
        if assignment.runs:
            cause = f"{assignment.issue} has been dispatched, so its terms are fixed."
            raise Refusal("dispatched", cause, f"Use `acc say {assignment.runs[-1]} TEXT`.")
        edits = {k: v for k, v in asdict(self).items() if k != "issue" and v is not UNSET}
        terms = replace(assignment.terms, **edits)
        _validate(ctx, terms)
        yield TermsEdited(assignment.id, terms)


class Dispatch(Command, frozen=True):
    """Start all that is ready, in the order of the queues."""

    def decide(self, ctx: Context) -> Events:
        while found := waiting.next_start(ctx.state):
            assignment, name = found
            if name != assignment.agent:
                wait = waiting.waits_for(ctx.state, assignment)
                yield hand_over(ctx, assignment, name, f"{assignment.agent} waited for {wait}")
            yield from _start(ctx, ctx.state.assignments[assignment.id])


class EndDelay(Command, frozen=True):
    assignment: str

    def decide(self, ctx: Context) -> Events:
        moment = ctx.state.assignments[self.assignment].not_before
        if moment is not None and moment <= ctx.now:
            yield DelayEnded(self.assignment)


class RecordWorktree(Command, frozen=True):
    run: str
    branch: str | None
    head: str

    def decide(self, ctx: Context) -> Events:
        yield WorktreeReady(self.run, self.branch, self.head)


class RecordLaunch(Command, frozen=True):
    run: str
    pid: int

    def decide(self, ctx: Context) -> Events:
        run = ctx.state.runs[self.run]
        if run.status == "starting":
            yield RunLaunched(run.id, self.pid)
            assignment = ctx.state.assignments[run.assignment]
            if assignment.kind != "review" and ctx.state.issues[run.issue].state == "now":
                yield from issues.move(ctx, run.issue, "running")


def objections(
    state: State, key: str, agent: str, kind: Kind, extra_checks: dict[str, str]
) -> Iterator[Problem]:
    """Why the issue cannot be assigned, to that agent if one is named."""
    issue, earlier = state.issues[key], assignments.latest(state, key)
    if issue.landed:
        yield Problem("issue_done", f"{issue.id} is already {issue.state}.", "Add a new issue.")
    elif issue.closed_there:
        remedy = "Reopen it there, then run `acc tracker pull`."
        yield Problem("issue_closed", f"{issue.id} is closed in the tracker.", remedy)
    elif report := reports.open_for(state, key):
        if report.stage != "deciding" and not reports.given_up(state, report):
            remedy = f"Assign its issues, or `acc cancel {issue.id}` first."
            yield Problem("planned", f"The plan for {issue.id} is under way.", remedy)
    elif earlier and issue.state not in ASSIGNABLE:
        stuck = earlier.status == "queued" and any(waiting.dead_ends(state, earlier))
        if not stuck or earlier.agent == agent:
            cause = f"{issue.id} is already assigned to {earlier.agent} ({issue.state})."
            yield Problem("already_assigned", cause, f"`acc reassign {issue.id} AGENT` moves it.")
    if agent:
        team.find(state, agent)
        yield from team.objections(state, agent, key, kind)
    if kind == "implement":
        yield from acceptance.problems(state, issue.id, extra_checks)


def start_by_hand(ctx: Context, assignment: Assignment) -> Events:
    """What the refill rule would do, were it on."""
    state = ctx.state
    is_ready = assignment.status == "queued" and not any(waiting.waits(state, assignment))
    if is_ready and not waiting.is_automatic(state, assignment):
        yield from _start(ctx, assignment)


def hand_over(
    ctx: Context, assignment: Assignment, agent: str, why: str, *, picked: bool = False
) -> HandedOver:
    worktree, branch = _place(ctx, agent, assignment.issue, assignment.kind, assignment)
    return HandedOver(assignment.id, agent, worktree, branch, why, picked)


def _start(ctx: Context, assignment: Assignment) -> Events:
    config, agent = ctx.state.config, ctx.state.config.agents[assignment.agent]
    billing = config.providers[agent.provider] if config.bills(assignment.agent) else None
    yield RunStarted(ctx.state.runs.next_id(), assignment.id, agent.harness, billing)
    if assignment.kind != "review":
        yield from issues.move(ctx, assignment.issue, "now")


def _place(
    ctx: Context, agent: str, key: str, kind: Kind, earlier: Assignment | None
) -> tuple[str, str | None]:
    """The worktree and the branch. Once there may be work in them, they stay."""
    if kind != "implement":
        return names.detached_worktree(agent, key, kind), None
    if earlier and (earlier.runs or earlier.base):
        return earlier.worktree, earlier.branch
    branch = names.branch_name(agent, key, ctx.state.issues[key].title)
    plain = names.branch_name(agent, key, "")
    # After a revert it starts afresh, and the earlier worktree may still be there.
    again = len(ctx.state.issues[key].reversals)
    worktree = f"{agent}-{key}-{again + 1}" if again else f"{agent}-{key}"
    return worktree, plain if ctx.looks_secret(branch) else branch


def withdraw(ctx: Context, key: str, reason: str) -> Events:
    """End all work on an issue. Its branch and worktree stay."""
    yield from submissions.close_open(ctx, key, "void", reason)
    yield from decisions.void(ctx, key, reason)
    yield from alerts.clear_for_issue(ctx, key)
    yield from proposals.drop_for_issue(ctx, key, reason)
    if (assignment := assignments.latest(ctx.state, key)) and assignment.live:
        yield from submissions.close_assignment(ctx, assignment, reason)


def _validate(ctx: Context, terms: Terms) -> None:
    if ctx.looks_secret([terms.scope, terms.extra_checks]):
        cause = "The scope or a check holds what looks like a secret, and we store none."
        raise Refusal("secret", cause, "Leave it out.")
    scope.validate(terms.scope)
    if terms.prompt is not None and not terms.prompt.strip():
        raise Refusal("empty_prompt", "The prompt is empty.", "Write one, or keep the template's.")
    for name, command in terms.extra_checks.items():
        if name in ctx.state.config.checks.required:
            cause = f"{name} is a required check, which no assignment can replace."
            raise Refusal("bad_check", cause, "Give the extra check another name.")
        if not (re.fullmatch(r"[A-Za-z0-9][\w-]{0,39}", name) and command.strip()):
            cause = f"The extra check {name[:60]!r} needs a plain name and a command."
            raise Refusal("bad_check", cause, "Write it as NAME=COMMAND.")
