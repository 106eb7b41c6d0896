"""The commands that the state calls for, now or at a set time."""

from collections.abc import Iterator

from acc.core import (
    blocking,
    budgets,
    consent,
    dead_ends,
    dispatch,
    logins,
    stalls,
    studies,
    waiting,
)
from acc.core.base import Command
from acc.core.decisions import Expire
from acc.core.state import State


def commands(state: State) -> Iterator[tuple[Command, float]]:
    """Each with its time; 0 for now."""
    if any(blocking.is_due(state, issue) for issue in state.issues.live()):
        yield blocking.ReviewBlocks(), 0
    if dead_ends.stranded_reviews(state):
        yield dead_ends.RerouteReviews(), 0
    if budgets.is_due(state):
        yield budgets.ReviewBudgets(), 0
    if consent.out_of_step(state):
        yield consent.ReviewPermissions(), 0
    if studies.due(state):
        yield studies.ReviewReports(), 0
    if run := stalls.in_the_way(state):
        yield stalls.MakeWay(run.id), 0
    timed: list[tuple[Command, float | None]] = [
        *((Expire(each.id), each.expires) for each in state.decisions.live()),
        *((logins.Refresh(each.id), each.next_change) for each in state.logins.live()),
        *((budgets.MoveDay(), each.ends) for each in state.budgets.live()),
        *((dispatch.EndDelay(a.id), a.not_before) for a in waiting.queued(state) if a.retries),
    ]
    yield from ((command, at) for command, at in timed if at is not None)
