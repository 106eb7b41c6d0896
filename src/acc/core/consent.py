"""The owner's word for a merge: a Decision, or standing permission for work with no flaw."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta
from msgspec.structs import replace

from acc.core import checks, decisions, labels, quality, reports, scrutiny
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.issues import Issue
from acc.core.quoting import one_line
from acc.core.submissions import StageReached, Submission

if TYPE_CHECKING:
    from acc.core.state import State


class AutoMergeSet(Event, frozen=True):
    issue: str
    allowed: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.issues[self.issue], auto_merge=self.allowed)


class PermissionUsed(Event, frozen=True):
    submission: str
    permission: str
    """Empty when it is given back."""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.submissions[self.submission], permission=self.permission)


class SetAutoMerge(Command, frozen=True):
    """For these issues, whatever their labels, and for those of their plans."""

    issues: Annotated[tuple[str, ...], Meta(max_length=10_000)]
    allowed: bool = True
    in_bulk: bool = False
    """Pass over those that the owner has excepted."""

    def decide(self, ctx: Context) -> Events:
        plans = filter(None, (reports.open_for(ctx.state, key) for key in self.issues))
        planned = [key for plan in plans for key in plan.keys.values()]
        for issue in map(ctx.state.issues.__getitem__, (*self.issues, *planned)):
            is_spared = issue.landed or (self.in_bulk and _is_excepted(ctx.state, issue))
            if issue.auto_merge != self.allowed and not is_spared:
                yield AutoMergeSet(issue.id, self.allowed)
        yield from ReviewPermissions().decide(ctx)


class ReviewPermissions(Command, frozen=True):
    """Permission may be given, or lost, while work waits."""

    def decide(self, ctx: Context) -> Events:
        for submission in out_of_step(ctx.state):
            yield from decisions.void(ctx, submission.id, "standing permission covers it")
            yield from seek(ctx, submission)


def out_of_step(state: State) -> list[Submission]:
    return [
        each
        for each in state.submissions.live()
        if (each.stage == "deciding" or (each.stage == "merging" and each.permission))
        and bool(each.permission) != bool(_usable(state, each))
    ]


def seek(ctx: Context, submission: Submission) -> Events:
    state, issue = ctx.state, ctx.state.issues[submission.issue]
    permission = _usable(state, submission)
    if permission != submission.permission:
        yield PermissionUsed(submission.id, permission)
    yield StageReached(submission.id, "merging" if permission else "deciding")
    if permission:
        return
    kinds = sorted({flag.kind for flag in submission.flags})
    flags = f" [{', '.join(kinds)}]" if kinds else ""
    branch, flaw = state.config.project.integration_branch, flaw_of(state, submission)
    yield from decisions.ask(
        ctx,
        "merge",
        issue=issue.id,
        subject=submission.id,
        bound_to=submission.sha,
        title=f"Merge {submission.sha[:8]} into {branch}{flags}: {one_line(issue.title)}",
        detail=f"It does not merge by itself, since {flaw}." if granted(state, issue) else "",
    )


def granted(state: State, issue: Issue) -> str:
    """The standing permission that covers the issue, in words."""
    if issue.auto_merge:
        return f"your permission for {issue.id}"
    if issue.outsider:  # An issue form lets anyone choose their labels.
        return ""
    entry = labels.covering(state.config.policies.auto_merge, issue.labels)
    return f"policies.auto_merge ({entry})" if entry and issue.auto_merge is None else ""


def _is_excepted(state: State, issue: Issue) -> bool:
    policy = state.config.policies.auto_merge
    return issue.auto_merge is False or bool(issue.outsider) or labels.excepts(policy, issue.labels)


def gates(state: State, key: str) -> list[str]:
    """The issues before this one whose merges will wait for the owner."""
    found: dict[str, None] = {}
    frontier = list(state.issues[key].blocked_by)
    for blocker in map(state.issues.__getitem__, frontier):
        if blocker.id not in found and blocker.blocks:
            found[blocker.id] = None
            frontier += blocker.blocked_by
    return [each for each in found if not granted(state, state.issues[each])]


def _usable(state: State, submission: Submission) -> str:
    permission = granted(state, state.issues[submission.issue])
    return "" if not permission or flaw_of(state, submission) else permission


def flaw_of(state: State, submission: Submission) -> str | None:
    if submission.flags:
        return "it is flagged"
    terms, issue = state.assignments[submission.assignment].terms, state.issues[submission.issue]
    if doubt := scrutiny.doubt(state, submission):
        return doubt
    if terms.held:
        return "you have paused it"
    if blocker := next((key for key in issue.blocked_by if state.issues[key].blocks), None):
        return f"{blocker}, which blocks it, is not merged"
    if issue.link and issue.link.waits_on:
        return f"{next(iter(issue.link.waits_on.values()))}, which blocks it, is open"
    if issue.closed_there:
        return "it is closed in the tracker"
    category, floor = quality.floor(state.config, issue.labels)
    for name in (*issue.authors, submission.reviewer.removeprefix("agent:")):
        if (agent := state.config.agents.get(name)) and quality.is_below(
            quality.of_agent(agent), floor
        ):
            return f"{name} is below the floor for {category} issues"
    if not checks.defined(state, terms.extra_checks):
        return "no check is configured"
    # A tracker that is down says nothing against the work, and must not cost the night.
    critical = (a for a in state.alerts.live() if a.critical and a.topic != "sync")
    if any(alert.issue == submission.issue for alert in critical):
        return "a critical alert is open"
    return None
