"""Writes that a dry run has held back. Going live sends them only on the owner's word."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from acc.core import decisions
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.decisions import Decision
from acc.core.outbox import FollowUp, TrackerWrite
from acc.core.project import BACKLOG

if TYPE_CHECKING:
    from acc.core.state import State

Fate = Literal["send", "hold", "drop"]


class BacklogAnswered(Event, frozen=True):
    send: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.project, backlog="send" if self.send else "drop")


class WritesDropped(Event, frozen=True):
    issue: str
    writes: tuple[str, ...]


class AskAboutBacklog(Command, frozen=True):
    tracker: str
    count: int
    detail: str

    def decide(self, ctx: Context) -> Events:
        if ctx.state.project.backlog == "hold" and not decisions.pending(ctx.state, BACKLOG):
            writes = "the write" if self.count == 1 else f"the {self.count} writes"
            yield from decisions.ask(
                ctx,
                "tracker_backlog",
                issue=None,
                subject=BACKLOG,
                bound_to=str(ctx.state.project.tracker_since),
                title=f"Send {self.tracker} {writes} from before it went live? Reject to drop",
                detail=self.detail,
            )


class RecordDrop(Command, frozen=True):
    event: WritesDropped

    def decide(self, ctx: Context) -> Events:
        yield self.event


@decisions.executor("tracker_backlog", on_expiry="never")
def _answer(ctx: Context, decision: Decision) -> Events:
    yield BacklogAnswered(decision.status == "approved")


def fate(state: State, write: TrackerWrite, source: str) -> Fate:
    """`source` is that of the outside tracker in use."""
    link = state.issues[write.issue].link
    if link is None:
        return "send"
    if link.source != source:  # A finding must not wait for a tracker that may never be back.
        return "drop" if isinstance(write, FollowUp) else "hold"
    if not state.config.tracker.live:
        return "hold"
    return state.project.backlog if write.seq < state.project.tracker_since else "send"
