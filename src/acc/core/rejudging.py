"""Judging one commit again, from its checks on, when what is asked of it has changed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import acceptance, alerts, checks, decisions, issues, submissions
from acc.core.base import Context, Event, Events, Record, Stamp
from acc.core.submissions import Submission

if TYPE_CHECKING:
    from acc.core.state import State


class JudgingRestarted(Event, frozen=True):
    submission: str
    reason: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        submission = state.submissions[self.submission]
        yield replace(
            submission,
            stage="unsigned" if submission.stage == "unsigned" else "checking",
            criteria=checks.digest(state.issues[submission.issue].criteria),
            flags=tuple(flag for flag in submission.flags if flag.kind != "unproved"),
            tests_at=0,
            review_at=0,
            verdict="",
            reviewer="",
            permission="",
            queued_at=0,
            merge="",
            onto="",
        )


def restart(ctx: Context, submission: Submission, reason: str) -> Events:
    """The author is not run again, and checks that have ended on this commit stand."""
    yield JudgingRestarted(submission.id, reason)
    if submission.stage in ("unsigned", "checking"):
        return
    yield from decisions.void(ctx, submission.id, reason)
    yield from checks.abandon(ctx, submission.id, reason)
    yield from submissions.close_reviews(ctx, submission, reason)
    yield from alerts.clear_for_issue(ctx, submission.issue)
    yield from issues.move(ctx, submission.issue, "handoff_received", reason)


def if_outdated(ctx: Context, key: str) -> Events:
    submission = submissions.open_for(ctx.state, key)
    if submission is None or submission.stage == "landing":
        return
    if acceptance.is_outdated(ctx.state.issues[key], submission):
        yield from restart(ctx, submission, "its criteria have changed")
