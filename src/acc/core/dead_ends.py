"""Queued work that will never start by itself must not wait in silence."""

from __future__ import annotations

from typing import TYPE_CHECKING

from acc.core import dispatch, reviews
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.assignments import AssignmentClosed
from acc.core.base import Command, Context, Events

if TYPE_CHECKING:
    from acc.core.state import State

TOPIC = "dead_end"


class ReviewQueues(Command, frozen=True):
    def decide(self, ctx: Context) -> Events:
        state = ctx.state
        stuck = _stuck(state)
        for id in _alerted(state) - stuck.keys():
            yield from ClearAlert(TOPIC, id).decide(ctx)
        for id, why in stuck.items():
            assignment = state.assignments[id]
            key = assignment.issue
            if assignment.submission:
                yield AssignmentClosed(id)
                yield from reviews.request(ctx, state.submissions[assignment.submission])
            else:
                remedy = (
                    f"Change that, assign it to another agent, or `acc issue move {key} backlog`."
                )
                yield from RaiseAlert(TOPIC, id, key, f"It cannot start: {why}", remedy).decide(ctx)


def is_due(state: State) -> bool:
    return _stuck(state).keys() != _alerted(state)


def _stuck(state: State) -> dict[str, str]:
    return {a.id: why for a in dispatch.queued(state) if (why := dispatch.dead_end(state, a))}


def _alerted(state: State) -> set[str]:
    return {alert.subject for alert in state.alerts.live() if alert.topic == TOPIC}
