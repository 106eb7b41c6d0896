"""Rules that need no effect of their own, only a command at the right moment."""

import asyncio
from collections.abc import Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from acc.clock import until
from acc.core import (
    agenda,
    dead_ends,
    dispatch,
    plans,
    waiting,
)
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.base import Command
from acc.core.state import State
from acc.kernel import Clock, Job, Log
from acc.services.disk import Disk


class Rules:
    def __init__(self, log: Log, clock: Clock, disk: Disk) -> None:
        self._log = log
        self._clock = clock
        self._disk = disk

    def owed(self, state: State) -> Iterator[Job]:
        if waiting.next_start(state):
            yield Job("refill", "queues", None, self._refill)
        for command, at in agenda.commands(state):
            yield Job("rule", f"{command} {at}", None, partial(self._execute, command, at))
        idle_after = state.config.policies.idle_after
        yield from self._alerts(state, "idle", dead_ends.idle(state), idle_after)
        yield from self._alerts(state, "dead_end", dead_ends.stuck(state))
        yield from self._alerts(state, "limit", dead_ends.long_limits(state))
        yield from self._alerts(state, "plan", plans.stuck(state))
        if not state.runs.live():
            yield from self._alerts(state, "port", ())

    def _alerts(
        self, state: State, topic: str, wanted: Iterable[RaiseAlert], after: float = 0
    ) -> Iterator[Job]:
        """Alerts that last as long as their cause."""
        subjects = set()
        for alert in wanted:
            subjects.add(alert.subject)
            yield Job(topic, alert.title, alert.issue, partial(self._raise_once, alert, after))
        for raised in state.alerts.live():
            if raised.topic == topic and raised.subject not in subjects:
                clear = partial(self._execute, ClearAlert(topic, raised.subject))
                yield Job("clear", raised.id, raised.issue, clear)

    async def _refill(self) -> None:
        await self._disk.look()
        self._log.execute(dispatch.Dispatch())

    async def _execute(self, command: Command, at: float = 0) -> None:
        await until(self._clock, at)
        self._log.execute(command)

    async def _raise_once(self, alert: RaiseAlert, after: float) -> None:
        await self._clock.sleep(after)
        self._log.execute(replace(alert, once=True))
        await asyncio.Event().wait()  # It is owed for as long as its cause lasts.
