"""What the tracker must be told of an event. These rows commit with it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from acc.core.base import Event
from acc.core.checks import Check
from acc.core.findings import FindingFiled
from acc.core.issues import Draft, IssueMoved, Priority
from acc.core.lifecycle import CATEGORIES, Category
from acc.core.proof import ChecksConcluded
from acc.core.quoting import listed, one_line
from acc.core.reviews import Reviewed
from acc.core.submissions import Finding

if TYPE_CHECKING:
    from acc.core.state import State

PRIORITIES: dict[str, Priority] = {"minor": "low", "major": "medium", "blocker": "high"}


class SetStatus(Struct, frozen=True, tag="status"):
    issue: str
    category: Category


class Comment(Struct, frozen=True, tag="comment"):
    issue: str
    text: str


class FollowUp(Struct, frozen=True, tag="follow_up"):
    issue: str
    draft: Draft


TrackerWrite = SetStatus | Comment | FollowUp


def writes(state: State, event: Event) -> Iterator[TrackerWrite]:
    """`state` is as it stands before the event."""
    match event:
        case IssueMoved() if CATEGORIES[event.state] != CATEGORIES[state.issues[event.issue].state]:
            yield SetStatus(event.issue, CATEGORIES[event.state])
        case ChecksConcluded():
            yield _handoff_comment(state, event)
        case FindingFiled():
            run = state.runs[event.run]
            yield from _follow_ups(run.issue, [event.finding], f"by {run.agent} in {run.id}, on")
        # The findings of a review that asks for changes go to the author instead.
        case Reviewed() if event.review.verdict == "approve":
            submission = state.submissions[event.submission]
            where = f"in the review of {submission.sha[:12]}, for"
            yield from _follow_ups(submission.issue, event.review.findings, where)


def _handoff_comment(state: State, event: ChecksConcluded) -> Comment:
    submission = state.submissions[event.submission]
    lines = [f"Handoff at {submission.sha}: {submission.done}"]
    lines += [f"- {c.status}: `{c.command}` → {c.result}" for c in event.claims]
    lines += [line for id in event.checks for line in _check_lines(state.checks[id])]
    return Comment(submission.issue, "\n".join(lines))


def _check_lines(check: Check) -> Iterator[str]:
    remark = "" if check.detail == "exit code 0" else f" ({check.detail})"
    yield f"- check {check.name}: {check.outcome}{remark}"
    for label, ids in check.not_own:
        yield f"  - {label}: {listed([f'`{id}`' for id in ids], 50)}"
    if check.known:
        yield f"  - known failures: {listed([f'`{id}`' for id in check.known], 50)}"


def _follow_ups(key: str, findings: Iterable[Finding], where: str) -> Iterator[FollowUp]:
    for finding in findings:
        if finding.severity != "nit":
            origin = f"Found {where} {key}."
            draft = Draft(
                title=one_line(finding.title, 1000),
                body="\n\n".join(filter(None, [finding.detail, finding.path, origin])),
                labels=("follow-up",),
                priority=PRIORITIES[finding.severity],
                follows=key,
            )
            yield FollowUp(key, draft)
