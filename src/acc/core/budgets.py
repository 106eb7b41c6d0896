"""Going over a budget needs the owner's word: the cost Decision."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import decisions, issues, reviews, spending, waiting
from acc.core.assignments import AssignmentClosed, Rested
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.decisions import Decision
from acc.core.spending import DAY, Budget

if TYPE_CHECKING:
    from acc.core.state import State


class BudgetRaised(Event, frozen=True):
    budget: str
    dollars: float

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield state.budgets[self.budget].plus(stamp.time, allowed=self.dollars)


class DayRefused(Event, frozen=True):
    refused: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.budgets[DAY], refused=self.refused)


class DayMoved(Event, frozen=True):
    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        day = state.budgets[DAY]
        yield replace(day, entries=tuple(e for e in day.entries if (e.ends or 0) > stamp.time))


class MoveDay(Command, frozen=True):
    def decide(self, ctx: Context) -> Events:
        ends = spending.budget(ctx.state, DAY).ends
        if ends is not None and ends <= ctx.now:
            yield DayMoved()
            day = ctx.state.budgets[DAY]
            if day.refused and day.spent < spending.limit(ctx.state, DAY):
                yield DayRefused(False)


class ReviewBudgets(Command, frozen=True):
    """Keep one Decision open for each budget that queued work waits on."""

    def decide(self, ctx: Context) -> Events:
        wanted, asked = _in_the_way(ctx.state), _asked(ctx.state)
        for id in sorted(asked - wanted):
            yield from decisions.void(ctx, id, "nothing waits for that money any more")
        for id in sorted(wanted - asked):
            yield from _ask(ctx, ctx.state.budgets[id])


def is_due(state: State) -> bool:
    return _in_the_way(state) != _asked(state)


def _in_the_way(state: State) -> set[str]:
    return {
        budget.id
        for assignment in waiting.queued(state)
        if state.config.bills(assignment.agent)
        for budget in spending.exhausted(state, assignment.issue)
        if not budget.refused
    }


def _asked(state: State) -> set[str]:
    return {decision.subject for decision in state.decisions.live() if decision.kind == "cost"}


def _ask(ctx: Context, budget: Budget) -> Events:
    more, limit = spending.allowance(ctx.state, budget.id), spending.limit(ctx.state, budget.id)
    if budget.ends:
        what, otherwise = "The last 24 hours' work", "agents that bill wait until it frees up"
    else:
        what, otherwise = budget.id, "no more is spent on it"
    yield from decisions.ask(
        ctx,
        "cost",
        issue=None if budget.id == DAY else budget.id,
        subject=budget.id,
        bound_to=f"{budget.spent - limit + more:.6f}",
        title=f"{what} has cost ${budget.spent:.2f} of ${limit:.2f}. Allow ${more:.2f} more?",
        detail=f"The work so far is kept. If you reject, {otherwise}.",
    )


@decisions.executor("cost", on_expiry="reissue")
def _answer(ctx: Context, decision: Decision) -> Events:
    state, id = ctx.state, decision.subject
    if decision.status == "approved":
        yield BudgetRaised(id, float(decision.bound_to))
    elif id == DAY:
        yield DayRefused(True)
    else:
        for assignment in waiting.queued(state):
            if assignment.issue == id and assignment.submission:
                yield AssignmentClosed(assignment.id)
                why = "Its budget leaves nothing for an agent's review"
                yield from reviews.ask_owner(ctx, state.submissions[assignment.submission], why)
            elif assignment.issue == id:
                yield Rested(assignment.id)
                yield from issues.block_on_owner(id, f"Over budget; `acc retry {id}` asks again")
