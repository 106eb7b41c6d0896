"""What we have put on the integration branch, until it has reached the upstream branch."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from acc.core.base import Command, Context, Event, Events, Record, Stamp

if TYPE_CHECKING:
    from acc.core.state import State


class Change(Record, frozen=True, kw_only=True):
    """It has the id of the submission or the update that made it."""

    table = "changes"
    kind: Literal["merge", "revert", "resolution"]
    """A resolution is an agent's merge of the upstream branch."""
    issue: str
    onto: str
    commit: str
    head: str
    landed_at: int
    arrived: str = ""
    """The upstream commit that holds it, perhaps squashed."""
    settled: bool = False
    """That commit is in the integration branch too."""

    @property
    def live(self) -> bool:
        return not self.settled


class ChangeArrived(Event, frozen=True):
    change: str
    commit: str
    settled: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.changes[self.change], arrived=self.commit, settled=self.settled)


class RecordArrivals(Command, frozen=True):
    arrivals: list[ChangeArrived]

    def decide(self, ctx: Context) -> Events:
        for arrival in self.arrivals:
            known = ctx.state.changes[arrival.change]
            if (known.arrived, known.settled) != (arrival.commit, arrival.settled):
                yield arrival
        for change in unsettled(ctx.state):
            if change.kind != "resolution":
                break
            yield ChangeArrived(change.id, "", True)  # Nothing that it fitted in is left.


def unsettled(state: State) -> list[Change]:
    return sorted(state.changes.live(), key=lambda change: change.landed_at)


def unshipped(changes: Iterable[Change]) -> list[Change]:
    """What the upstream branch lacks. A merge and its revert cancel out."""
    found: list[Change] = []
    for change in changes:
        undone = [c for c in found if (c.kind, c.issue) == ("merge", change.issue)]
        if change.kind == "revert" and undone and not change.arrived:
            found.remove(undone[-1])
        elif change.kind != "resolution" and not change.arrived:
            found.append(change)
    return found
