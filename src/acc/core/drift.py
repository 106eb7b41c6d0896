"""Where the tracker and the log disagree, for a reason that no waiting write will mend."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import acceptance, alerts, assignments, statuses
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.issues import Issue
from acc.core.lifecycle import UNASSIGNED
from acc.core.links import Link, alike
from acc.core.quoting import listed

if TYPE_CHECKING:
    from acc.core.state import State

GONE = "deleted or moved in the tracker"
CLOSED = "closed in the tracker without evidence"
STARTED = "in progress in the tracker without a live run"
REWORDED = "given other criteria in the tracker than it was accepted by"
REMEDIES = {
    GONE: "`acc cancel {key}` stops the work on it.",
    CLOSED: "`acc cancel {key}` stops the work on it, and `acc tracker push {key}` reopens it.",
    STARTED: "If a teammate is on it, `acc issue move {key} backlog`; their status stays.",
    REWORDED: "Put them back there, or `acc revert {key}`.",
}
SHARED = "drift_elsewhere", "tracker"
MOST_SHARING = 50
OTHER_REMEDY = "`acc tracker push {key}` writes our status there."


class DriftNoted(Event, frozen=True):
    issue: str
    drift: str
    """Empty once it has ended."""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.issues[self.issue], drift=self.drift)


class ReviewDrift(Command, frozen=True):
    source: str
    unwritten: frozenset[str]
    """The issues that have writes in the outbox."""
    only: str | None = None

    def decide(self, ctx: Context) -> Events:
        state, unassigned, sharing = ctx.state, [], _sharing(ctx.state)
        alerted = {alert.issue for alert in state.alerts.live() if alert.topic == "drift"}
        for issue in [state.issues[self.only]] if self.only else list(state.issues):
            link = issue.link if issue.link and issue.link.source == self.source else None
            found = _drift(state, issue, link, issue.id in self.unwritten) if link else ""
            # Nothing is left to do about it, so it lasts only until the owner has seen it.
            if found == CLOSED and issue.state == "canceled" and issue.id not in sharing:
                found = ""
            if issue.id in alerted and not (found and _is_in_hand(issue)):
                yield from ClearAlert("drift", issue.id).decide(ctx)
            if found == issue.drift:
                continue
            yield DriftNoted(issue.id, found)
            if found and not _is_in_hand(issue):
                unassigned.append(issue.id)
            elif found and state.config.policies.rules.sync:
                remedy = REMEDIES.get(found, OTHER_REMEDY).format(key=issue.id)
                title = f"Drift: it is {found}"
                yield from RaiseAlert("drift", issue.id, issue.id, title, remedy).decide(ctx)
        yield from _sum_up(ctx, unassigned)
        for alert in state.alerts.live():
            edited = alert.topic == "edited" and assignments.latest(state, alert.subject)
            if edited and not (edited.live and edited.tampered):
                yield from ClearAlert(alert.topic, alert.subject).decide(ctx)
        if not self.only:
            yield from _review_cycles(ctx)


def note_finished(ctx: Context, keys: list[str]) -> Events:
    """Issues of the backlog that a teammate has just closed as done."""
    yield from (DriftNoted(key, CLOSED) for key in keys)
    yield from _sum_up(ctx, keys)


def _drift(state: State, issue: Issue, link: Link, unwritten: bool) -> str:
    due = statuses.due(state, issue)
    if link.gone:
        return GONE if _is_in_hand(issue) and issue.state != "verified" else ""
    merged = state.submissions.get(issue.submission or "") if issue.landed else None
    if merged and link.status != "done" and acceptance.is_outdated(issue, merged):
        return REWORDED
    if link.closed:
        return "" if link.status == {"verified": "done"}.get(issue.state, due) else CLOSED
    if issue.state == "canceled" and not link.offered:
        return ""
    if link.started and not alike(due, "in_progress"):
        return _apart(link) if issue.landed else STARTED
    return "" if unwritten or alike(link.status, due) else _apart(link)


def _apart(link: Link) -> str:
    return f"{link.status.replace('_', ' ')} in the tracker, against our own status"


def _is_in_hand(issue: Issue) -> bool:
    return issue.state not in (*UNASSIGNED, "canceled")


def _sharing(state: State) -> tuple[str, ...]:
    alert = alerts.find(state, *SHARED)
    return alert.about if alert else ()


def _sum_up(ctx: Context, new: list[str]) -> Events:
    """Teammates work on their own issues all day, so the latest of those share one alert."""
    state, config = ctx.state, ctx.state.config
    found = map(state.issues.__getitem__, dict.fromkeys([*reversed(new), *_sharing(state)]))
    drifted = [issue for issue in found if issue.drift and not _is_in_hand(issue)][:MOST_SHARING]
    if not (drifted and config.tracker.drift == "all" and config.policies.rules.sync):
        yield from ClearAlert(*SHARED).decide(ctx)
        return
    keys = tuple(issue.id for issue in drifted)
    only, title = None, f"Drift, with nobody here on them: {listed(list(keys))}"
    if not keys[1:]:
        only, title = keys[0], f"Drift: it is {drifted[0].drift}"
    remedy = 'See `acc tracker`. With `drift = "assigned"`, such issues raise no alert.'
    yield from RaiseAlert(*SHARED, only, title, remedy, about=keys).decide(ctx)


def _review_cycles(ctx: Context) -> Events:
    """We refuse to make one, but a tracker may hold one, and its issues would wait for ever."""
    state, graph = ctx.state, dict[str, tuple[str, ...]]()
    frontier = [assignment.issue for assignment in state.assignments.live()]
    for issue in map(state.issues.__getitem__, frontier):
        if issue.id not in graph and issue.blocks:
            graph[issue.id] = issue.blocked_by
            frontier += issue.blocked_by
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        title = f"These block each other: {listed(sorted(set(error.args[1])))}"
        remedy = "Drop one of the blockers."
        yield from RaiseAlert("cycle", "tracker", None, title, remedy, once=True).decide(ctx)
    else:
        yield from ClearAlert("cycle", "tracker").decide(ctx)
