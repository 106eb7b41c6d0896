"""From an issue to a run: assigning, editing the terms, and starting when a slot is free."""

from __future__ import annotations

import difflib
import re
from typing import TYPE_CHECKING, Annotated

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import asdict, replace

from acc.core import alerts, assignments, issues, names, proposals, scope, submissions
from acc.core.assignments import Assigned, Assignment, Terms, TermsEdited
from acc.core.base import Command, Context, Events
from acc.core.config import AgentConfig
from acc.core.runs import RunLaunched, RunStarted, WorktreeReady
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

Globs = Annotated[tuple[Annotated[str, Meta(max_length=1000)], ...], Meta(max_length=1000)]
Prompt = Annotated[str, Meta(max_length=300_000)]

IMPLEMENTERS = ("engineer", "lead")
ASSIGNABLE = ("backlog", "selected", "blocked", "stalled", "failed", "canceled")


class Assign(Command, frozen=True):
    issue: str
    agent: str
    scope: Globs = ()
    extra_checks: dict[str, str] = {}
    prompt: Prompt | None = None
    held: bool = False

    def decide(self, ctx: Context) -> Events:
        state = ctx.state
        issue, agent = state.issues[self.issue], find_agent(state, self.agent)
        if why := unfit(self.agent, agent, "implement"):
            raise Refusal("wrong_role", f"{why}.", "Assign an engineer.")
        earlier = assignments.latest(state, issue.id)
        if issue.landed:
            raise Refusal("issue_done", f"{issue.id} is already {issue.state}.", "Add a new issue.")
        stuck = (
            earlier
            and earlier.status == "queued"
            and earlier.agent != self.agent
            and dead_end(state, earlier)
        )
        if earlier and issue.state not in ASSIGNABLE and not stuck:
            cause = f"{issue.id} is already assigned to {earlier.agent} ({issue.state})."
            raise Refusal(
                "already_assigned", cause, f"`acc issue move {issue.id} backlog` frees it."
            )
        terms = Terms(self.scope or scope.EVERYTHING, self.extra_checks, self.prompt, self.held)
        _validate(ctx, terms)
        yield from withdraw(ctx, issue.id, f"{issue.id} was assigned anew")
        branch = names.branch_name(self.agent, issue.id, issue.title)
        assignment = Assignment(
            id=state.assignments.next_id(),
            kind="implement",
            issue=issue.id,
            agent=self.agent,
            terms=terms,
            worktree=f"{self.agent}-{issue.id}",
            branch=names.branch_name(self.agent, issue.id, "")
            if ctx.looks_secret(branch)
            else branch,
        )
        if earlier and (earlier.runs or earlier.base):
            inherited = {name: getattr(earlier, name) for name in ("worktree", "branch", "base")}
            assignment = replace(assignment, **inherited)
        yield Assigned(assignment)
        yield from issues.move(ctx, issue.id, "next")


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
        for assignment in queued(ctx.state):
            if waits_for(ctx.state, assignment) is None:
                harness = ctx.state.config.agents[assignment.agent].harness
                yield RunStarted(ctx.state.runs.next_id(), assignment.id, harness)
                if assignment.kind == "implement":
                    yield from issues.move(ctx, assignment.issue, "now")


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
            if assignment.kind == "implement" and ctx.state.issues[run.issue].state == "now":
                yield from issues.move(ctx, run.issue, "running")


def queued(state: State) -> list[Assignment]:
    waiting = (a for a in state.assignments.live() if a.status == "queued")
    return sorted(waiting, key=lambda assignment: assignment.position)


def waits_for(state: State, assignment: Assignment) -> str | None:
    """Why a queued assignment does not start, or None if it can."""
    runs = state.runs.live()
    if state.project.kill_switch:
        return "the kill switch to be released"
    if state.project.disk_low:
        return "room on the disk"
    if why := dead_end(state, assignment):
        return f"you, since {why}"
    if assignment.terms.held:
        return f"`acc start {assignment.issue}`"
    for key in _blockers(state, assignment):
        if not state.issues[key].landed:
            return f"{key} to be merged"
    for run in runs:
        if run.worktree == assignment.worktree:
            return f"{run.id} to end"
    if (
        sum(run.agent == assignment.agent for run in runs)
        >= state.config.agents[assignment.agent].concurrency
    ):
        return "a free slot"
    return None


def dead_end(state: State, assignment: Assignment) -> str | None:
    """Why a queued assignment will never start by itself."""
    agent = state.config.agents.get(assignment.agent)
    if agent is None:
        return f"{assignment.agent} is no longer in acc.toml"
    for key in _blockers(state, assignment):
        if state.issues[key].state == "canceled":
            return f"{key}, which blocks it, is canceled"
    return unfit(assignment.agent, agent, assignment.kind)


def _blockers(state: State, assignment: Assignment) -> tuple[str, ...]:
    return state.issues[assignment.issue].blocked_by if assignment.kind == "implement" else ()


def unfit(name: str, agent: AgentConfig, kind: assignments.Kind) -> str | None:
    if kind == "review":
        return None if agent.role == "reviewer" else f"{name} is not a reviewer"
    if agent.mode == "coordinator-only":
        return f"{name} is coordinator-only, and writes no code"
    if agent.role not in IMPLEMENTERS:
        return f"{name} has the role {agent.role}, which writes no code"
    return None


def withdraw(ctx: Context, key: str, reason: str) -> Events:
    """End all work on an issue. Its branch and worktree stay."""
    yield from submissions.close_open(ctx, key, "void", reason)
    yield from alerts.clear_for_issue(ctx, key)
    yield from proposals.drop_for_issue(ctx, key, reason)
    if (assignment := assignments.latest(ctx.state, key)) and assignment.live:
        yield from submissions.close_assignment(ctx, assignment, reason)


def find_agent(state: State, name: str) -> AgentConfig:
    agents = state.config.agents
    if name in agents:
        return agents[name]
    near = difflib.get_close_matches(name.lower(), agents, n=1)
    known = f"Did you mean {near[0]}?" if near else f"acc.toml has: {', '.join(agents)}."
    remedy = known if agents else "Run `acc init`, then `acc reload`."
    raise Refusal("not_found", f"There is no agent {name[:60]!r}.", remedy)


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
