"""What has happened since the owner left."""

from collections.abc import Iterator

from msgspec import Struct

from acc.core import releases, usage, waiting
from acc.core.alerts import AlertRaised
from acc.core.base import Event
from acc.core.cleanup import CleanedUp
from acc.core.disk import DiskReported
from acc.core.issues import Issue, IssueImported, IssueMoved
from acc.core.logins import LoginPaused
from acc.core.narration import describe
from acc.core.reports import ReportAdvanced
from acc.core.runs import RunEnded
from acc.core.stalls import SilenceChanged
from acc.core.state import State
from acc.core.transaction import Applied
from acc.core.updates import UpdateAdvanced
from acc.core.usage import Total


class Line(Struct):
    issue: str
    title: str
    state: str
    text: str


class Incident(Struct):
    time: float
    issue: str | None
    text: str


class Digest(Struct):
    since: float
    merged: list[Line]
    reported: list[Line]
    """Done with no commit of their own."""
    stuck: list[Line]
    """Failed, stalled or blocked."""
    waiting: list[Line]
    """On a Decision."""
    under_way: list[Line]
    filed: list[Line]
    incidents: list[Incident]
    usage: Total
    inbox: int
    unreleased: list[Line]
    """Merged, and not yet verified."""


def compose(state: State, since: float, events: list[Applied]) -> Digest:
    """What is open is told whole, however old it is."""
    found = Digest(
        since,
        merged=[],
        reported=[],
        stuck=[],
        waiting=[],
        under_way=[],
        filed=[],
        incidents=list(_incidents(state, events)),
        usage=usage.total(run for run in state.runs if run.live or (run.ended or 0) > since),
        inbox=len(state.decisions.live()) + len(state.alerts.live()),
        unreleased=[_unreleased(each) for each in releases.unreleased(state)],
    )
    for stamp, event, _, _ in events:
        match event:
            case IssueMoved(state="merged"):
                issue = state.issues[event.issue]
                if issue.landed and issue.submission:
                    found.merged.append(_line(issue, state.submissions[issue.submission].done))
            case ReportAdvanced(stage="accepted"):
                report = state.reports[event.report]
                found.reported.append(
                    _line(state.issues[report.issue], f"{report.kind}: {report.summary}")
                )
            case IssueImported() if event.draft.follows and not stamp.actor.startswith("human"):
                line = _line(state.issues[event.issue], f"from {event.draft.follows}")
                found.filed += [line] * (line not in found.filed)
    asked = {decision.issue: decision for decision in reversed(state.decisions.live())}
    waits = waiting.by_issue(state, waiting.queued(state))
    remedies = {alert.issue: alert.remedy for alert in state.alerts.live()}
    for assignment in state.assignments.live():
        if assignment.kind != "review":
            issue = state.issues[assignment.issue]
            if decision := asked.get(issue.id):
                found.waiting.append(_line(issue, f"{decision.id}: {decision.title}"))
            elif issue.state in ("failed", "stalled", "blocked"):
                found.stuck.append(_line(issue, f"{issue.reason}. {remedies.get(issue.id, '')}"))
            elif assignment.status == "queued" and (
                end := next(waiting.dead_ends(state, assignment), None)
            ):
                found.stuck.append(_line(issue, f"{end.cause} {end.remedy}"))
            else:
                why = waits.get(issue.id)
                found.under_way.append(_line(issue, f"waits for {why}" if why else ""))
    return found


def _line(issue: Issue, text: str) -> Line:
    return Line(issue.id, issue.title, issue.state, text.strip())


def _unreleased(each: releases.Unreleased) -> Line:
    lacking = f"{' and '.join(each.needs)} evidence" if each.needs else "your word"
    return Line(each.issue, each.title, each.state, f"{each.state}, needs {lacking}")


def _incidents(state: State, events: list[Applied]) -> Iterator[Incident]:
    for stamp, event, _, issue in events:
        if _is_notable(event):
            yield Incident(stamp.time, issue, describe(event, state))


def _is_notable(event: Event) -> bool:
    match event:
        case RunEnded():
            return event.failure is not None
        case IssueMoved():
            return event.state == "changes_requested"
        case SilenceChanged():
            return event.silence == "stalled"
        case AlertRaised():
            return event.alert.topic in ("model", "sync", "drift", "edited")
        case UpdateAdvanced():
            return event.stage in ("merged", "clashed", "failed")
        case CleanedUp():
            return bool(event.removed.saved)
    return isinstance(event, LoginPaused | DiskReported)
