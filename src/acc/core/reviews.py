"""Reviews: another agent's or the owner's verdict on one exact commit."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import (
    acceptance,
    consent,
    decisions,
    failures,
    issues,
    names,
    picking,
    rework,
    runs,
    submissions,
    team,
)
from acc.core.alerts import RaiseAlert
from acc.core.assignments import Assigned, Assignment, AssignmentClosed
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.decisions import Decision, Reason
from acc.core.issues import Issue
from acc.core.quoting import fenced, listed, one_line
from acc.core.runs import Run
from acc.core.submissions import Criterion, Review, StageReached, Submission
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class Reviewed(Event, frozen=True):
    submission: str
    review: Review

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(
            state.submissions[self.submission],
            verdict=self.review.verdict,
            reviewer=stamp.actor,
            review_at=stamp.seq,
        )


class SubmitReview(Command, frozen=True):
    review: Review

    def decide(self, ctx: Context) -> Events:
        assignment = ctx.state.assignments[runs.live(ctx.state, ctx.actor.run).assignment]
        if assignment.submission is None:
            raise Refusal("not_a_reviewer", "Only the assigned reviewer can submit a review.")
        submission = ctx.state.submissions[assignment.submission]
        if (submission.reviewer, submission.verdict) == (str(ctx.actor), self.review.verdict):
            return  # A repeat of a call whose reply was lost.
        if not assignment.live:
            raise Refusal("review_closed", "This review is no longer open.", "End your turn.")
        _validate(self.review, ctx.state.issues[submission.issue])
        yield from _record(ctx, submission, self.review)


class OwnerReview(Command, frozen=True):
    issue: str
    approve: bool
    reason: Reason = ""
    sha: str = ""
    """The commit that the owner has read, so that a later one is never approved unseen."""

    def decide(self, ctx: Context) -> Events:
        issue = ctx.state.issues[self.issue]
        submission = submissions.open_for(ctx.state, issue.id)
        if submission is None or submission.stage != "reviewing":
            cause = f"{issue.id} is {issue.state}, not in review."
            raise Refusal("not_in_review", cause, "Review starts when its checks have passed.")
        if self.sha not in ("", submission.sha):
            cause = f"{issue.id} has been handed off again, at {submission.sha[:8]}."
            raise Refusal("stale", cause, "Read that commit first.")
        if not (self.approve or self.reason.strip()):
            yield from rework.shelve(ctx, issue.id)
            return
        met = tuple(Criterion(index, True) for index in _to_judge(issue))
        review = Review(
            verdict="approve" if self.approve else "request_changes",
            summary=self.reason,
            criteria=met if self.approve else (),
        )
        yield from _record(ctx, submission, review)


def request(
    ctx: Context, submission: Submission, passed_over: tuple[str, ...] = (), why: str = ""
) -> Events:
    """Each review is an assignment of its own, and so a fresh conversation."""
    state, key = ctx.state, submission.issue
    if unproved := acceptance.unproved(state, state.submissions[submission.id]):
        yield from _hold_back(ctx, submission, unproved)
        return
    yield StageReached(submission.id, "reviewing")
    yield from issues.move(ctx, key, "in_review")
    reviewers = picking.shortlist(state, key, "review", without=passed_over)
    if not reviewers:
        yield from ask_owner(ctx, submission, why or _why_nobody(state, key))
        return
    yield Assigned(
        Assignment(
            id=state.assignments.next_id(),
            kind="review",
            issue=key,
            agent=reviewers[0],
            worktree=names.detached_worktree(reviewers[0], key, "review"),
            submission=submission.id,
            passed_over=passed_over,
        )
    )


def _hold_back(ctx: Context, submission: Submission, unproved: list[str]) -> Events:
    """No review can stand in for a check that a criterion names."""
    key, terms = submission.issue, ctx.state.assignments[submission.assignment].terms
    if problem := next(acceptance.problems(ctx.state, key, terms.extra_checks), None):
        yield StageReached(submission.id, "stuck")
        yield from issues.block_on_owner(key, problem.cause)
        remedy = f"{problem.remedy} After adding it, run `acc reload` and `acc retry {key}`."
        yield from RaiseAlert("merge", submission.id, key, problem.cause, remedy).decide(ctx)
    else:
        reason = f"its criteria need check {listed(unproved)} to pass"
        feedback = f"The criteria need these checks to pass: {listed(unproved)}. Make them pass."
        yield from rework.send_back(ctx, key, reason, f"{feedback} Commit, and hand off again.")


def pass_on(ctx: Context, run: Run) -> Events:
    """A reviewer's run ended with no verdict, so another is asked, or else the owner."""
    assignment = ctx.state.assignments[run.assignment]
    submission = submissions.open_for(ctx.state, run.issue)
    assert submission
    why = f"{run.agent} gave no verdict in {run.id}"
    if run.silence == "stalled":
        why += " (it stalled)"
    elif run.failure:
        why += f" ({failures.describe(run.failure).meaning.lower()})"
    why += f"; `acc retry {run.issue}` asks it again"
    yield AssignmentClosed(assignment.id)
    if run.status == "stopped" and run.silence != "stalled":
        yield from ask_owner(ctx, submission, why)
    else:
        yield from request(ctx, submission, (*assignment.passed_over, run.agent), why)


def _why_nobody(state: State, key: str) -> str:
    reviewers = [name for name, agent in state.config.agents.items() if agent.role == "reviewer"]
    causes = [p.cause for name in reviewers for p in team.objections(state, name, key, "review")]
    return " ".join(causes).removesuffix(".") or "No other agent is a reviewer"


def ask_owner(ctx: Context, submission: Submission, why: str) -> Events:
    issue = ctx.state.issues[submission.issue]
    criteria = "".join(f"\n- {issue.criteria[index - 1]}" for index in _to_judge(issue))
    asked = f"By approving, you say that it meets these criteria:{criteria}"
    yield from decisions.ask(
        ctx,
        "review",
        issue=issue.id,
        subject=submission.id,
        bound_to=submission.sha,
        title=f"Review {submission.sha[:8]}: {one_line(issue.title)}",
        detail=f"{why}.\n{asked if criteria else 'Checks have met all its criteria.'}",
    )


@decisions.executor("review", on_expiry="reissue")
def _answer(ctx: Context, decision: Decision) -> Events:
    key = ctx.state.submissions[decision.subject].issue
    yield from OwnerReview(key, decision.status == "approved", decision.reason).decide(ctx)


def _to_judge(issue: Issue) -> list[int]:
    """The numbers of the criteria that name no check."""
    return [index for index in range(1, len(issue.criteria) + 1) if not issue.checks_for(index)]


def _validate(review: Review, issue: Issue) -> None:
    indexes, count = sorted(criterion.index for criterion in review.criteria), len(issue.criteria)
    is_whole = indexes == sorted({*indexes, *_to_judge(issue)})
    if (review.verdict == "approve" and not is_whole) or not all(0 < i <= count for i in indexes):
        cause = f"The issue has {count} criteria, and the review judges {indexes}."
        remedy = f"Judge each once, by its index from 1 to {count}."
        optional = " Those that name a check may be left out." * bool(issue.named_checks)
        raise Refusal("bad_review", cause, remedy + optional)
    if review.verdict == "approve" and not all(criterion.met for criterion in review.criteria):
        cause = "Work that misses a criterion cannot be approved."
        raise Refusal("bad_review", cause, "Use request_changes.")


def _record(ctx: Context, submission: Submission, review: Review) -> Events:
    key, by_owner = submission.issue, ctx.actor.kind == "human"
    yield Reviewed(submission.id, review)
    yield from decisions.void(ctx, submission.id, "it has been reviewed")
    yield from submissions.close_reviews(ctx, submission, "it has been reviewed")
    if review.verdict == "request_changes":
        feedback = _feedback(ctx.actor.name, review, ctx.state.issues[key].criteria)
        reason = f"{ctx.actor.name} asked for changes"
        yield from rework.send_back(ctx, key, reason, feedback, counts=not by_owner)
        return
    yield from issues.move(ctx, key, "approved")
    yield from consent.seek(ctx, ctx.state.submissions[submission.id])


def _feedback(reviewer: str, review: Review, criteria: tuple[str, ...]) -> str:
    lines = [review.summary]
    lines += [f"Not met: {criteria[c.index - 1]}. {c.note}" for c in review.criteria if not c.met]
    lines += [f"[{f.severity}] {f.title} {f.path}\n{f.detail}".strip() for f in review.findings]
    words = fenced("\n".join(lines))
    return f"{reviewer} asks for changes:\n{words}\nMake them, commit, and hand off again."
