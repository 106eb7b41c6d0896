"""Alerts: one per topic and subject, until its cause clears or the owner dismisses it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core.base import OWNER, Command, Context, Event, Events, Record, Stamp

if TYPE_CHECKING:
    from acc.core.state import State

_OF_WORK = ("run", "scope", "handoff", "merge", "stall")


class Alert(Record, frozen=True, kw_only=True):
    table = "alerts"
    topic: str
    subject: str
    issue: str | None
    title: str
    remedy: str
    detail: str = ""
    critical: bool = False
    about: tuple[str, ...] = ()
    """The issues, if it is for several."""
    open: bool = True
    dismissed: bool = False

    @property
    def live(self) -> bool:
        return self.open


class AlertRaised(Event, frozen=True):
    alert: Alert

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield self.alert


class AlertCleared(Event, frozen=True):
    alert: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        by_owner = stamp.actor == str(OWNER)
        yield replace(state.alerts[self.alert], open=False, dismissed=by_owner, detail="")


class RaiseAlert(Command, frozen=True):
    topic: str
    subject: str
    issue: str | None
    title: str
    remedy: str = ""
    detail: str = ""
    critical: bool = False
    about: tuple[str, ...] = ()
    once: bool = False
    """Not again, if the owner has dismissed it."""

    def decide(self, ctx: Context) -> Events:
        same = self.topic, self.issue, self.title
        if self.once and any(
            a.dismissed and (a.topic, a.issue, a.title) == same for a in ctx.state.alerts
        ):
            return
        known = find(ctx.state, self.topic, self.subject)
        alert = Alert(
            id=known.id if known else ctx.state.alerts.next_id(),
            topic=self.topic,
            subject=self.subject,
            issue=self.issue,
            title=self.title,
            remedy=self.remedy,
            detail=self.detail,
            critical=self.critical,
            about=self.about,
        )
        if alert != known:
            yield AlertRaised(alert)


class ClearAlert(Command, frozen=True):
    topic: str
    subject: str

    def decide(self, ctx: Context) -> Events:
        if alert := find(ctx.state, self.topic, self.subject):
            yield AlertCleared(alert.id)


def clear_for_issue(ctx: Context, key: str) -> Events:
    """Those about how its work stands. What the owner must know regardless stays."""
    for alert in ctx.state.alerts.live():
        if alert.issue == key and alert.topic in _OF_WORK:
            yield AlertCleared(alert.id)


def find(state: State, topic: str, subject: str) -> Alert | None:
    return next((a for a in state.alerts.live() if (a.topic, a.subject) == (topic, subject)), None)
