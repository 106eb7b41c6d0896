"""What we have put on the integration branch, until it has reached the upstream branch."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from acc.core.base import Command, Context, Event, Events, Record, Stamp

if TYPE_CHECKING:
    from acc.core.state import State


Step = tuple[str, str]
"""A change, as the tree before it and the tree after it."""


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
    brings: str = ""
    upstream: str = ""
    """Of a resolution: what its agent had to merge, and the upstream commit in that."""
    arrived: str = ""
    """The upstream commit that holds it, perhaps squashed."""
    arrived_as: tuple[Step, ...] = ()
    """What that commit was seen to hold, which may be a whole pull request."""
    settled: bool = False
    """That commit is in the integration branch too."""

    @property
    def step(self) -> Step:
        return self.onto, self.commit

    @property
    def live(self) -> bool:
        return not self.settled


class ChangeArrived(Event, frozen=True):
    change: str
    commit: str
    steps: tuple[Step, ...]
    settled: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        change = state.changes[self.change]
        yield replace(change, arrived=self.commit, arrived_as=self.steps, settled=self.settled)


class RecordArrivals(Command, frozen=True):
    arrivals: list[ChangeArrived]

    def decide(self, ctx: Context) -> Events:
        for arrival in self.arrivals:
            known = ctx.state.changes[arrival.change]
            if known.live and (known.arrived, False) != (arrival.commit, arrival.settled):
                yield arrival


def unsettled(state: State) -> list[Change]:
    return sorted(state.changes.live(), key=lambda change: change.landed_at)


def standing(changes: Iterable[Change]) -> list[Change]:
    """A merge and its revert cancel out, unless the merge has gone upstream."""
    found: list[Change] = []
    for change in changes:
        undone = [c for c in found if (c.kind, c.issue, c.arrived) == ("merge", change.issue, "")]
        if change.kind == "revert" and undone and not change.arrived:
            found.remove(undone[-1])
        else:
            found.append(change)
    return found


def stranded(changes: Iterable[Change]) -> list[Change]:
    """A resolution goes upstream with the work that it fitted in. These have none left."""
    return list(takewhile(lambda change: change.kind == "resolution", standing(changes)))


def unshipped(changes: Sequence[Change]) -> list[Change]:
    """What the upstream branch lacks."""
    own = (change for change in standing(changes) if change.kind != "resolution")
    return [change for change in (*stranded(changes), *own) if not change.arrived]
