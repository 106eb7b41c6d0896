"""What providers that bill have charged, for each issue and for the day."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core.base import Context, Event, Events, Record, Stamp
from acc.core.config import Prices
from acc.core.runs import Run
from acc.core.transcript import Usage

if TYPE_CHECKING:
    from acc.core.state import State

DAY = "day"
# For tokens that nobody has put a price on. High, so that a budget stops early rather than late.
ASSUMED = Prices(input=5, output=25, cached=0.5)


class Budget(Record, frozen=True, kw_only=True):
    """Its id is an issue's key, or DAY."""

    table = "budgets"
    spent: float = 0.0
    raised_to: float = 0.0
    ends: float | None = None
    """A day starts with its first charge, so that one night never gets two days' money."""
    refused: bool = False

    @property
    def live(self) -> bool:
        return self.ends is not None


class Charged(Event, frozen=True):
    run: str
    dollars: float
    """Negative when the tool's own figure corrects our estimate."""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        run = state.runs[self.run]
        issue, day = budget(state, run.issue), budget(state, DAY)
        yield replace(run, billed=round(run.billed + self.dollars, 6))
        yield replace(issue, spent=self._added_to(issue))
        yield replace(day, spent=self._added_to(day), ends=day.ends or stamp.time + 86400)

    def _added_to(self, budget: Budget) -> float:
        return max(0, round(budget.spent + self.dollars, 6))


def charge(ctx: Context, run: Run, latest: Usage) -> Events:
    """`run` has counted `latest` already."""
    config = ctx.state.config
    if not config.bills(run.agent):
        return
    if prices := config.providers[config.agents[run.agent].provider].prices:
        dollars = _priced(latest, prices)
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
    return max(allowance(state, id), budget(state, id).raised_to)


def exhausted(state: State, agent: str, key: str) -> list[Budget]:
    """The budgets that keep that agent from that issue."""
    budgets = (budget(state, id) for id in (key, DAY) if state.config.bills(agent))
    return [each for each in budgets if each.spent >= limit(state, each.id)]


def _priced(usage: Usage, prices: Prices) -> float:
    cached = prices.input if prices.cached is None else prices.cached
    return (
        usage.input_tokens * prices.input
        + usage.output_tokens * prices.output
        + usage.cached_tokens * cached
    ) / 1_000_000
