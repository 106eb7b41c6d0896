"""Rules that need no effect of their own, only a command at the right moment."""

from collections.abc import Iterator
from functools import partial

from acc.clock import until
from acc.core import blocking, dead_ends, dispatch
from acc.core.base import Command
from acc.core.decisions import Expire
from acc.core.state import State
from acc.kernel import Clock, Job, Log
from acc.services.disk import Disk


class Rules:
    def __init__(self, log: Log, clock: Clock, disk: Disk) -> None:
        self._disk = disk
        self._log = log
        self._clock = clock

    def owed(self, state: State) -> Iterator[Job]:
        if any(dispatch.waits_for(state, each) is None for each in dispatch.queued(state)):
            yield Job("refill", "queues", None, self._refill)
        if any(blocking.is_due(state, issue) for issue in state.issues.live()):
            yield Job("unblock", "issues", None, partial(self._execute, blocking.ReviewBlocks()))
        if dead_ends.is_due(state):
            yield Job("review", "queues", None, partial(self._execute, dead_ends.ReviewQueues()))
        for decision in state.decisions.live():
            if decision.expires is not None:
                expire = partial(self._execute, Expire(decision.id), at=decision.expires)
                yield Job("expire", decision.id, decision.issue, expire)

    async def _refill(self) -> None:
        await self._disk.look()
        self._log.execute(dispatch.Dispatch())

    async def _execute(self, command: Command, at: float = 0) -> None:
        await until(self._clock, at)
        self._log.execute(command)
