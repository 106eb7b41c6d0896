"""What the tracker must be told of an event. These rows commit with it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import astuple, replace

from acc.core import acceptance, statuses
from acc.core.base import Event, Stamp
from acc.core.changes import ChangeArrived
from acc.core.checks import Check
from acc.core.findings import FindingFiled
from acc.core.issues import FOLLOW_UP, Draft, Issue, IssueImported, IssueMoved, Priority
from acc.core.lifecycle import Category
from acc.core.project import Configured
from acc.core.proof import ChecksConcluded
from acc.core.quoting import code, fenced, listed, one_line
from acc.core.reviews import Reviewed
from acc.core.statuses import StatusPushed
from acc.core.submissions import Finding
from acc.core.updates import Reverted

if TYPE_CHECKING:
    from acc.core.state import State

PRIORITIES: dict[str, Priority] = {"minor": "low", "major": "medium", "blocker": "high"}


class Write(Struct, frozen=True, kw_only=True):
    seq: int = 0
    time: float = 0
    """Those of its event."""


class SetStatus(Write, frozen=True, tag="status"):
    issue: str
    category: Category
    seen: Category | None = None
    """The status that it may replace, besides one of ours."""
    forced: bool = False


class Comment(Write, frozen=True, tag="comment"):
    issue: str
    text: str


class Tick(Write, frozen=True, tag="tick"):
    issue: str
    criteria: tuple[str, ...]
    met: bool


class FollowUp(Write, frozen=True, tag="follow_up"):
    issue: str
    draft: Draft


TrackerWrite = SetStatus | Comment | Tick | FollowUp


def due_before(state: State, event: Event) -> dict[str, Category]:
    """The statuses that the event may change, as they are before it."""
    match event:
        case IssueMoved() | IssueImported():
            keys = [event.issue]
        case ChangeArrived():
            keys = [state.changes[event.change].issue]
        case Configured():
            keys = [change.issue for change in state.changes.live()]
        case _:
            return {}
    return {key: statuses.due(state, known) for key in keys if (known := state.issues.exactly(key))}


def rows(
    state: State, event: Event, stamp: Stamp, before: dict[str, Category]
) -> list[TrackerWrite]:
    """`state` is as it stands after the event."""
    found = [*_others(state, event), *_statuses(state, event, before)]
    return [replace(write, seq=stamp.seq, time=stamp.time) for write in found]


def _statuses(state: State, event: Event, before: dict[str, Category]) -> Iterator[TrackerWrite]:
    for key, was in before.items():
        issue = state.issues[key]
        due, link = statuses.due(state, issue), issue.link
        # Only a move of our own reopens what is done.
        if due != was and (not event.echo if isinstance(event, IssueMoved) else due == "done"):
            yield SetStatus(key, due, link.status if link and not link.closed else None)


def _others(state: State, event: Event) -> Iterator[TrackerWrite]:
    match event:
        case StatusPushed():
            issue = state.issues[event.issue]
            yield SetStatus(issue.id, statuses.due(state, issue), forced=True)
        case IssueMoved(state="merged"):
            issue = state.issues[event.issue]
            submission = state.submissions[issue.submission or ""]
            if issue.link and not acceptance.is_outdated(issue, submission):
                yield Tick(issue.id, issue.criteria, True)
        case Reverted():
            issue = state.issues[state.updates[event.update].issue or ""]
            if issue.link:
                commit, reason = astuple(issue.reversals[-1])
                yield Comment(issue.id, f"Reverted in {commit}:\n\n{fenced(reason)}")
                yield Tick(issue.id, issue.criteria, False)
        case ChecksConcluded():
            yield _handoff_comment(state, event)
        case FindingFiled():
            run = state.runs[event.run]
            where = f"by {run.agent} in {run.id}, on"
            yield from _follow_ups(state.issues[run.issue], [event.finding], where)
        # The findings of a review that asks for changes go to the author instead.
        case Reviewed() if event.review.verdict == "approve":
            submission = state.submissions[event.submission]
            where = f"in the review of {submission.sha[:12]}, for"
            yield from _follow_ups(state.issues[submission.issue], event.review.findings, where)


def describe(write: TrackerWrite) -> str:
    match write:
        case SetStatus():
            return f"set the status to {write.category.replace('_', ' ')}"
        case Comment():
            return f"comment on the {'revert' if write.text.startswith('Reverted') else 'handoff'}"
        case Tick():
            return f"{'tick' if write.met else 'untick'} the criteria"
        case FollowUp():
            return f"file the follow-up: {one_line(write.draft.title)}"


def _handoff_comment(state: State, event: ChecksConcluded) -> Comment:
    """Agents' words go in code, where they can mention nobody and load nothing."""
    submission = state.submissions[event.submission]
    lines = [f"Handoff at {submission.sha}:", "", fenced(submission.done), ""]
    lines += [f"- {c.status}: {code(c.command)} → {code(c.result)}" for c in event.claims]
    lines += [line for id in event.checks for line in _check_lines(state.checks[id])]
    if not event.checks:
        lines.append("- No check applies, so nothing is proved.")
    return Comment(submission.issue, "\n".join(lines))


def _check_lines(check: Check) -> Iterator[str]:
    remark = "" if check.detail == "exit code 0" else f" ({code(check.detail)})"
    yield f"- check {check.name}: {check.outcome}{remark}"
    for label, ids in [*check.not_own, ("known failures", check.known)]:
        if ids:
            yield f"  - {label}: {listed(list(map(code, ids)), 50)}"


def _follow_ups(issue: Issue, findings: Iterable[Finding], where: str) -> Iterator[FollowUp]:
    for finding in findings:
        if finding.severity != "nit":
            words = "\n\n".join(filter(None, [finding.detail, finding.path]))
            if issue.link and words:
                words = fenced(words)
            origin = f"Found {where} {issue.link.url if issue.link else issue.id}"
            draft = Draft(
                title=one_line(finding.title, 1000),
                body=f"{words}\n\n{origin}{'' if issue.link else '.'}".lstrip(),
                labels=(FOLLOW_UP,),
                priority=PRIORITIES[finding.severity],
                follows=issue.id,
            )
            yield FollowUp(issue.id, draft)
