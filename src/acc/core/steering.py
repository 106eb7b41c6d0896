"""The owner's hand on an issue: move it, or get it going again."""

from acc.core import (
    acceptance,
    alerts,
    assignments,
    decisions,
    issues,
    logins,
    questions,
    red_base,
    rejudging,
    reviews,
    rework,
    submissions,
    team,
    waiting,
)
from acc.core.assignments import FeedbackGiven, Recalled, Requeued, Terms
from acc.core.base import Command, Context, Events
from acc.core.decisions import Reason
from acc.core.dispatch import Assign, withdraw
from acc.core.lifecycle import LANDED, IssueState
from acc.core.merges import MergeBuilt
from acc.core.runs import StopRequested
from acc.core.submissions import StageReached
from acc.errors import Refusal

BY_HAND = ("backlog", "selected", "canceled")


class MoveIssue(Command, frozen=True):
    issue: str
    state: IssueState
    reason: Reason = ""

    def decide(self, ctx: Context) -> Events:
        key = ctx.state.issues[self.issue].id
        if self.state in LANDED[1:] and ctx.state.issues[key].landed:
            cause = f"An issue becomes {self.state} through a release, which is put on record."
            raise Refusal("no_evidence", cause, f"Run `acc release {key} {self.state}`.")
        if self.state not in BY_HAND:
            cause = f"An issue becomes {self.state} through the work on it, never by hand."
            raise Refusal("no_evidence", cause, f"You can move it to: {', '.join(BY_HAND)}.")
        yield from withdraw(ctx, key, f"{key} was moved to {self.state}")
        if self.state != "canceled" and ctx.state.issues[key].state in _PAST_THE_QUEUE:
            # The way back through changes_requested would record a review that never happened.
            yield from issues.block_on_owner(key, "Withdrawn by the owner")
        yield from issues.move(ctx, key, self.state, self.reason)


_PAST_THE_QUEUE = ("handoff_received", "in_review", "approved")


class Retry(Command, frozen=True):
    issue: str
    message: Reason = ""

    def decide(self, ctx: Context) -> Events:
        issue = ctx.state.issues[self.issue]
        news = rework.from_owner("The owner asks you to carry on.", self.message)
        if issue.state == "canceled":
            yield from _reopen(ctx, issue.id, news if self.message else "")
            return
        assignment = assignments.current(ctx.state, issue.id)
        submission = submissions.open_for(ctx.state, issue.id)
        stage = submission.stage if submission else None
        if asked := questions.pending(ctx.state, assignment):
            # "Carry on" would read as a yes.
            cause = f"{issue.id} waits for your answer to {asked[0].id}."
            raise Refusal("question_open", cause, "Answer it, and the work resumes.")
        if submission and not self.message and (hold := red_base.held(ctx.state, submission)):
            yield from red_base.try_again(ctx, hold, "it is run again")
        elif submission and stage == "stuck" and not (self.message or submission.verdict):
            if problems := [
                *acceptance.problems(ctx.state, issue.id, assignment.terms.extra_checks)
            ]:
                raise team.refusal(problems)
            yield from rejudging.restart(ctx, submission, "the check that it names is there")
        elif submission and stage == "stuck" and not self.message:
            yield from alerts.clear_for_issue(ctx, issue.id)
            yield MergeBuilt(submission.id, "", "")  # so that it is built afresh
            yield StageReached(submission.id, "merging")
            yield from issues.move(ctx, issue.id, "approved")
        elif submission and stage == "reviewing" and decisions.pending(ctx.state, submission.id):
            yield from decisions.void(ctx, submission.id, "an agent was asked again")
            yield from reviews.request(ctx, submission)
        elif issue.state in ("blocked", "stalled", "failed") and assignment.status == "resting":
            yield from submissions.close_open(ctx, issue.id, "void", "the work was resumed")
            yield from rework.resume(ctx, assignment, news)
        elif issue.state == "stalled":
            yield Recalled(assignment.id, news)
            yield StopRequested(assignment.runs[-1], "The owner restarted it")
        elif delayed := [a for a in waiting.queued(ctx.state) if a.issue == issue.id and a.retries]:
            if delayed[0].kind == "review":
                yield Requeued(delayed[0].id)
            else:
                yield from rework.resume(ctx, assignment, news)
            if delayed[0].agent in ctx.state.config.agents:
                yield from logins.lift(ctx.state, delayed[0].agent)
        else:
            cause = f"{issue.id} is {issue.state}, so there is nothing to retry."
            raise Refusal("not_stuck", cause, f"See `acc issue show {issue.id}`.")


def _reopen(ctx: Context, key: str, news: str) -> Events:
    """With the agent and the terms that it had."""
    earlier = assignments.latest(ctx.state, key)
    terms = earlier.terms if earlier else Terms()
    agent = earlier.agent if earlier and not earlier.picked else ""
    kind = earlier.kind if earlier and earlier.kind != "review" else None
    yield from Assign(key, agent, terms.scope, terms.extra_checks, kind=kind).decide(ctx)
    if news:
        yield FeedbackGiven(assignments.current(ctx.state, key).id, news, 0)
