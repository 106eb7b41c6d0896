"""Tokens and cost, summed over runs."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable

from msgspec import Struct

from acc.core.runs import Run


class Total(Struct):
    runs: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    billed: float = 0.0
    """Dollars that a provider charges."""
    list_price: float = 0.0
    """Dollars as the tools report them, on subscriptions too."""


class UsagePeriod(Struct):
    start: float
    agents: dict[str, Total]


def total(runs: Iterable[Run]) -> Total:
    found = Total()
    for run in runs:
        found.runs += 1
        found.input_tokens += run.usage.input_tokens
        found.output_tokens += run.usage.output_tokens
        found.cached_tokens += run.usage.cached_tokens
        found.billed = round(found.billed + run.billed, 6)
        found.list_price = round(found.list_price + run.usage.cost_usd, 6)
    return found


def totals(runs: Iterable[Run], name: Callable[[Run], str]) -> dict[str, Total]:
    groups: defaultdict[str, list[Run]] = defaultdict(list)
    for run in runs:
        groups[name(run)].append(run)
    return {each: total(group) for each, group in groups.items()}


def series(runs: Iterable[Run], starts: list[float]) -> list[UsagePeriod]:
    """A run counts whole where it ended, and a live one in the last period."""
    groups: list[list[Run]] = [[] for _ in starts]
    for run in runs:
        index = len(starts) if run.ended is None else bisect_right(starts, run.ended)
        groups[max(index - 1, 0)].append(run)
    return [
        UsagePeriod(start, totals(group, lambda run: run.agent))
        for start, group in zip(starts, groups, strict=True)
    ]
