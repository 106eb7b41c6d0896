"""What providers that bill have charged, for each issue and for the day."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from acc.core.base import Event, Events, Record, Stamp
from acc.core.config import Prices
from acc.core.runs import Run
from acc.core.transcript import Usage

if TYPE_CHECKING:
    from acc.core.state import State

DAY = "day"
SLICE = 900
# For tokens that nobody has put a price on. High, so that a budget stops early rather than late.
ASSUMED = Prices(input=5, output=25, cached=0.5)


class Entry(Struct, frozen=True):
    ends: float | None
    spent: float = 0.0
    allowed: float = 0.0


class Budget(Record, frozen=True, kw_only=True):
    """Its id is an issue's key, or DAY: the last 24 hours, so no night gets two days' money."""

    table = "budgets"
    entries: tuple[Entry, ...] = ()
    refused: bool = False

    @property
    def spent(self) -> float:
        return max(0, round(sum(entry.spent for entry in self.entries), 6))

    @property
    def ends(self) -> float | None:
        """When the oldest entry stops counting."""
        return self.entries[0].ends if self.entries else None

    @property
    def live(self) -> bool:
        return self.ends is not None

    def plus(self, time: float, *, spent: float = 0, allowed: float = 0) -> Budget:
        ends = (time // SLICE + 1) * SLICE + 86400 if self.id == DAY else None
        *earlier, last = self.entries or [Entry(ends)]
        if last.ends != ends:
            earlier, last = [*earlier, last], Entry(ends)
        return replace(
            self, entries=(*earlier, Entry(ends, last.spent + spent, last.allowed + allowed))
        )


class Charged(Event, frozen=True):
    run: str
    dollars: float
    """Negative when the tool's own figure corrects our estimate."""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        run = state.runs[self.run]
        yield replace(run, billed=round(run.billed + self.dollars, 6))
        for id in (run.issue, DAY):
            yield budget(state, id).plus(stamp.time, spent=self.dollars)


def charge(run: Run, latest: Usage) -> Events:
    """`run` has counted `latest` already."""
    if run.billing is None:
        return
    if run.billing.prices:
        dollars = _priced(latest, run.billing.prices)
    elif latest.cost_usd:
        dollars = run.usage.cost_usd - run.billed
    else:
        dollars = _priced(latest, ASSUMED)
    if dollars := round(dollars, 6):
        yield Charged(run.id, dollars)


def budget(state: State, id: str) -> Budget:
    return state.budgets.exactly(id) or Budget(id=id)


def allowance(state: State, id: str) -> float:
    """What the settings give it, and what each yes adds."""
    return state.config.budgets.per_day if id == DAY else state.config.budgets.per_issue


def limit(state: State, id: str) -> float:
    return allowance(state, id) + sum(entry.allowed for entry in budget(state, id).entries)


def exhausted(state: State, key: str) -> list[Budget]:
    """The budgets that keep agents that bill from that issue."""
    return [each for id in (key, DAY) if (each := budget(state, id)).spent >= limit(state, id)]


def _priced(usage: Usage, prices: Prices) -> float:
    cached = prices.input if prices.cached is None else prices.cached
    return (
        usage.input_tokens * prices.input
        + usage.output_tokens * prices.output
        + usage.cached_tokens * cached
    ) / 1_000_000
