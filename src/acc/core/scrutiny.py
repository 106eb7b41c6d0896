"""What a submission does to the tests, and which of them prove it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from acc.core import checks, labels, rework
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.issues import Issue
from acc.core.quoting import fenced, listed
from acc.core.submissions import Flag, Flagged, Submission

if TYPE_CHECKING:
    from acc.core.state import State


class TestReport(Struct, frozen=True):
    proving: list[str] = []
    """They fail before the change, and pass after it."""
    not_proving: list[str] = []
    """New or changed, and they passed before it too."""
    removed: list[str] = []
    skipped: list[str] = []
    broken: list[str] = []
    """Their old version fails on the new code."""
    renamed: list[str] = []
    more: int = 0
    """How many ids the cap on these lists left out."""
    note: str = ""
    """What could not be told, and why."""


class TestsExamined(Event, frozen=True):
    submission: str
    report: TestReport
    is_proved: bool = False
    commands: str = ""
    """A digest of the checks that there were."""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        submission = state.submissions[self.submission]
        yield replace(
            submission, tests_at=stamp.seq, proved_by_test=self.is_proved, examined_by=self.commands
        )


class RecordTests(Command, frozen=True):
    submission: str
    report: TestReport
    flags: tuple[Flag, ...] = ()
    is_proved: bool = False
    tests_something_new: bool = False

    def decide(self, ctx: Context) -> Events:
        submission = ctx.state.submissions[self.submission]
        if submission.stage != "checking" or submission.tests_at:
            return
        yield TestsExamined(
            submission.id, self.report, self.is_proved, commands(ctx.state, submission)
        )
        yield from (
            Flagged(submission.id, flag) for flag in self.flags if flag not in submission.flags
        )
        is_enough = self.is_proved or self.tests_something_new
        if needs_proof(ctx.state, ctx.state.issues[submission.issue]) and not is_enough:
            reason = "no test proves the change"
            yield from rework.send_back(ctx, submission.issue, reason, _feedback(self.report))


def commands(state: State, submission: Submission) -> str:
    extra = state.assignments[submission.assignment].terms.extra_checks
    return checks.digest({spec.name: spec.command for spec in checks.defined(state, extra)})


def doubt(state: State, submission: Submission) -> str | None:
    """What keeps it from merging unasked. Labels and settings may have changed since."""
    if needs_proof(state, state.issues[submission.issue]) and not submission.proved_by_test:
        return "no test fails without it"
    if submission.examined_by not in ("", commands(state, submission)):
        return "the checks have changed since its tests were examined"
    return None


def needs_proof(state: State, issue: Issue) -> bool:
    policy = state.config.policies.require_proving_test
    # A merge of upstream work has no behaviour of its own to prove.
    return bool(labels.covering(policy, issue.labels)) and not issue.brings


def _feedback(report: TestReport) -> str:
    parts = [
        "The checks pass, but this issue needs a test that fails without your change and passes "
        "with it, and we found none."
    ]
    if report.not_proving:
        parts.append(f"These pass on the old code too:\n{fenced(listed(report.not_proving, 20))}")
    if report.note:
        parts.append(fenced(report.note))
    parts.append(
        "Add such a test where a check runs it, commit, and hand off again. If no test can show "
        "this change, say so with `Blocked:`, on human."
    )
    return "\n\n".join(parts)
