"""Submissions: one commit offered for merging. Evidence hangs on it, so a new commit voids all."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from acc.core import checks, decisions, reports
from acc.core.assignments import Assignment, AssignmentClosed
from acc.core.base import Context, Event, Events, Record, Stamp
from acc.core.changes import Change
from acc.core.handoff import Claim, Handoff
from acc.core.lifecycle import IssueState
from acc.core.runs import StopRequested
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

Stage = Literal[
    "unsigned",  # No handoff came, and the owner has not accepted our skeleton.
    "checking",
    "reviewing",
    "deciding",
    "merging",
    "landing",  # The merge commit is proved; only moving the branch is left.
    "stuck",  # It cannot be merged or judged, for a reason that is not the author's.
    "merged",
    "returned",
    "void",
]
HandoffSource = Literal["tool", "final_message", "commit", "skeleton", "owner"]
Text = Annotated[str, Meta(max_length=20_000)]


class Flag(Struct, frozen=True):
    """Something that the reviewer and the owner should know."""

    kind: str
    detail: str


TAMPERED = Flag("issue_edited", "It is an outsider's issue, and was edited after you assigned it")


class Criterion(Struct, frozen=True):
    index: Annotated[int, Meta(description="The criterion's number, from 1.")]
    met: bool
    note: Text = ""


class Finding(Struct, frozen=True):
    title: Annotated[str, Meta(min_length=1, max_length=1000)]
    severity: Literal["nit", "minor", "major", "blocker"] = "minor"
    detail: Text = ""
    path: Text = ""


class Review(Struct, frozen=True, kw_only=True):
    verdict: Literal["approve", "request_changes"]
    summary: Text
    criteria: Annotated[tuple[Criterion, ...], Meta(max_length=1000)] = ()
    findings: Annotated[tuple[Finding, ...], Meta(max_length=100)] = ()


class Submission(Record, frozen=True, kw_only=True):
    table = "submissions"
    issue: str
    assignment: str
    run: str
    sha: str
    base: str
    done: str
    stage: Stage
    flags: tuple[Flag, ...] = ()
    handoff_at: int = 0
    claims_at: int = 0
    review_at: int = 0
    tests_at: int = 0
    """These four name the events that hold the texts."""
    checks: tuple[str, ...] = ()
    prepare_allowed: bool = False
    verdict: str = ""
    reviewer: str = ""
    permission: str = ""
    """The standing permission that took the place of a merge Decision."""
    queued_at: int = 0
    merge: str = ""
    onto: str = ""
    criteria: str = ""
    """A digest of those that it is judged by."""
    returned_by: str = ""
    proved_by_test: bool = False
    examined_by: str = ""

    @property
    def live(self) -> bool:
        return self.stage not in ("merged", "returned", "void")

    @property
    def proves(self) -> set[IssueState]:
        if self.verdict != "approve" or self.stage in ("returned", "void"):
            return set()
        return {"approved", "merged"} if self.stage == "merged" else {"approved"}


class Submitted(Event, frozen=True):
    submission: Submission
    handoff: Handoff
    source: HandoffSource
    claims: tuple[Claim, ...]

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        issue = state.issues[self.submission.issue]
        criteria = checks.digest(issue.criteria)
        yield replace(self.submission, handoff_at=stamp.seq, claims_at=stamp.seq, criteria=criteria)
        yield replace(issue, submission=self.submission.id)


class Flagged(Event, frozen=True):
    submission: str
    flag: Flag

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        submission = state.submissions[self.submission]
        # A commit that is judged again is flagged again.
        yield replace(submission, flags=tuple(dict.fromkeys((*submission.flags, self.flag))))


class StageReached(Event, frozen=True):
    submission: str
    stage: Stage

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        submission = replace(state.submissions[self.submission], stage=self.stage)
        if self.stage == "returned":
            submission = replace(submission, returned_by=stamp.actor)
        joins_queue = self.stage == "merging" and not submission.queued_at
        yield replace(submission, queued_at=stamp.seq) if joins_queue else submission
        if self.stage == "merged":
            yield Change(
                id=submission.id,
                kind="resolution" if state.issues[submission.issue].brings else "merge",
                issue=submission.issue,
                onto=submission.onto,
                commit=submission.merge,
                head=submission.sha,
                landed_at=stamp.seq,
                upstream=next(
                    (
                        u.source
                        for u in state.updates
                        if u.issue == submission.issue and u.kind == "sync"
                    ),
                    "",
                ),
                brings=state.issues[submission.issue].brings,
            )


def open_for(state: State, key: str) -> Submission | None:
    issue = state.issues[key]
    submission = state.submissions[issue.submission] if issue.submission else None
    return submission if submission and submission.live else None


def close_open(ctx: Context, key: str, stage: Literal["returned", "void"], reason: str) -> Events:
    """Drop the issue's open submission or report, with all that waits on it."""
    yield from reports.close_open(ctx, key, stage, reason)
    submission = open_for(ctx.state, key)
    if submission is None:
        return
    if submission.stage == "landing":
        cause = f"{submission.issue} is proved, and is being merged at this moment."
        raise Refusal("landing", cause, "It is too late to stop it.")
    yield StageReached(submission.id, stage)
    yield from decisions.void(ctx, submission.id, reason)
    yield from checks.abandon(ctx, submission.id, reason)
    yield from close_reviews(ctx, submission, reason)


def close_reviews(ctx: Context, submission: Submission, reason: str) -> Events:
    for assignment in ctx.state.assignments.live():
        if assignment.submission == submission.id:
            yield from close_assignment(ctx, assignment, reason)


def close_assignment(ctx: Context, assignment: Assignment, reason: str) -> Events:
    yield AssignmentClosed(assignment.id)
    yield from decisions.void(ctx, assignment.id, reason)
    for run in map(ctx.state.runs.__getitem__, assignment.runs):
        # A reviewer whose own verdict ends its work is left to say goodbye.
        if run.live and not run.stopping and run.id != ctx.actor.run:
            yield StopRequested(run.id)
