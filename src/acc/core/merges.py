"""Merging. The integration branch moves only to a commit whose required checks have passed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import (
    alerts,
    checks,
    consent,
    decisions,
    issues,
    outcomes,
    proof,
    red_base,
    releases,
    rework,
    scope,
)
from acc.core.alerts import RaiseAlert
from acc.core.assignments import AssignmentClosed
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.decisions import Decision
from acc.core.project import TipSet
from acc.core.quoting import fenced, listed
from acc.core.submissions import StageReached, Submission
from acc.core.updates import Update
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class MergeBuilt(Event, frozen=True):
    submission: str
    merge: str
    onto: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.submissions[self.submission], merge=self.merge, onto=self.onto)


@decisions.executor("merge", on_expiry="reissue")
def _answer(ctx: Context, decision: Decision) -> Events:
    key = ctx.state.submissions[decision.subject].issue
    if decision.status == "approved":
        yield StageReached(decision.subject, "merging")
    else:
        yield from rework.reject(ctx, key, "The owner will not merge this yet.", decision.reason)


class RecordMerge(Command, frozen=True):
    submission: str
    merge: str
    onto: str

    def decide(self, ctx: Context) -> Events:
        if ctx.state.submissions[self.submission].stage == "merging":
            yield MergeBuilt(self.submission, self.merge, self.onto)


class ReportConflict(Command, frozen=True):
    submission: str
    paths: list[str]

    def decide(self, ctx: Context) -> Events:
        submission = ctx.state.submissions[self.submission]
        if submission.stage == "merging":
            paths = fenced(listed(self.paths, 100))
            feedback = f"Your branch conflicts with newer work in:\n{paths}\n{_catch_up(ctx.state)}"
            reason = f"it conflicts in {listed(self.paths)}"
            yield from rework.send_back(ctx, submission.issue, reason, feedback)


class ReportOverlap(Command, frozen=True):
    """Some of its commits came in with other work, which may have undone them unseen."""

    submission: str

    def decide(self, ctx: Context) -> Events:
        submission = ctx.state.submissions[self.submission]
        if submission.stage == "merging":
            yield from _return_overlap(ctx, submission)


def _return_overlap(ctx: Context, submission: Submission) -> Events:
    feedback = (
        "Part or all of your branch has reached the integration branch by another way, so merging "
        f"it would not give what was reviewed. See what is still missing. {_catch_up(ctx.state)}"
    )
    yield from rework.send_back(ctx, submission.issue, "it overlaps with merged work", feedback)


class ReportMergeFailure(Command, frozen=True):
    submission: str
    message: str

    def decide(self, ctx: Context) -> Events:
        submission = ctx.state.submissions[self.submission]
        if submission.stage in ("merging", "landing"):
            key, title = submission.issue, f"The merge failed: {self.message}"
            yield StageReached(submission.id, "stuck")
            yield from issues.block_on_owner(key, title)
            remedy = f"The branch is kept. Mend the cause, then `acc retry {key}`."
            yield from RaiseAlert("merge", submission.id, key, title, remedy).decide(ctx)


class ConcludeMerge(Command, frozen=True):
    submission: str
    changed: list[str]
    """What the merge commit changes on the integration branch."""
    log_ends: dict[str, str]

    def decide(self, ctx: Context) -> Events:
        state, submission = ctx.state, ctx.state.submissions[self.submission]
        if submission.stage != "merging" or submission.onto != state.project.tip:
            return
        if submission in consent.out_of_step(state):
            yield from consent.seek(ctx, submission)
            return
        brings = state.issues[submission.issue].brings
        if not (self.changed or brings):
            yield from _return_overlap(ctx, submission)
            return
        terms = state.assignments[submission.assignment].terms
        if not brings and (outside := scope.outside(terms.scope, self.changed)):
            yield from outcomes.return_out_of_scope(ctx, submission, outside, submission.onto)
            return
        specs = proof.required(state, submission, self.changed)
        results = checks.results(state, submission.id, submission.merge, specs)
        if results is None:
            return
        failed = [check for check in results if check.status == "failed"]
        if own := [check for check in failed if not check.blameless]:
            lead = "Your branch passes alone, but fails once merged with the integration branch."
            feedback = "\n\n".join([lead, *proof.reports(failed, self.log_ends), _catch_up(state)])
            reason = f"{proof.failed_checks(own)} on the merge commit"
            yield from rework.send_back(ctx, submission.issue, reason, feedback)
        elif failed:
            yield from red_base.hold(ctx, submission, failed, self.log_ends)
        elif flakes := list(proof.flag_flakes(state, submission, results)):
            # The owner's word was for work without this flag, and the merge may be the cause.
            yield from flakes
            yield from consent.seek(ctx, state.submissions[submission.id])
        else:
            yield StageReached(submission.id, "landing")


class RecordLanding(Command, frozen=True):
    submission: str

    def decide(self, ctx: Context) -> Events:
        submission = ctx.state.submissions[self.submission]
        if submission.stage == "merged":
            return
        if submission.stage != "landing":
            raise Refusal("no_evidence", f"The merge of {submission.issue} is not proved.")
        yield TipSet(submission.merge)
        yield StageReached(submission.id, "merged")
        yield AssignmentClosed(submission.assignment)
        yield from checks.abandon(ctx, submission.id, "its definition changed")
        yield from alerts.clear_for_issue(ctx, submission.issue)
        yield from releases.after_merge(ctx, submission.issue)


def next_in_queue(state: State) -> Submission | Update | None:
    if state.project.stray or state.project.kill_switch:
        return None
    return min(in_queue(state), key=lambda s: (s.stage != "landing", s.queued_at), default=None)


def hold_up(state: State) -> str | None:
    """Why the queue does not move."""
    project, first = state.project, next_in_queue(state)
    if project.kill_switch or project.disk_low:
        return "The kill switch is engaged." if project.kill_switch else "The disk is nearly full."
    if project.stray and project.stray.plan == "ask":
        return "Somebody else has moved the integration branch."
    job = ("job", f"merge {first and first.id}")
    return next((a.title for a in state.alerts.live() if (a.topic, a.subject) == job), None)


def in_queue(state: State) -> list[Submission | Update]:
    entries: list[Submission | Update] = [*state.submissions.live(), *state.updates.live()]
    return [each for each in entries if each.stage in ("merging", "landing")]


def _catch_up(state: State) -> str:
    return f"Run `git merge {state.project.tip}`, put it right, commit, and hand off again."
