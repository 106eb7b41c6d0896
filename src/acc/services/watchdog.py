"""Times each run's silence. Only time awake counts, so a laptop's sleep stalls nobody."""

from collections.abc import Iterator
from functools import partial

from acc.core import decisions, stalls
from acc.core.state import State
from acc.kernel import Clock, Job, Log


class Watchdog:
    def __init__(self, log: Log, clock: Clock) -> None:
        self._log = log
        self._clock = clock
        self._heard: dict[str, float] = {}

    def owed(self, state: State) -> Iterator[Job]:
        limit = state.config.policies.stall_after
        for run in state.runs.live():
            if stalls.is_watched(state, run):
                # An answer starts the count afresh.
                asked = len(
                    decisions.pending(state, run.id) + decisions.pending(state, run.assignment)
                )
                yield Job(
                    "stall",
                    f"{run.id} {limit} {asked}",
                    run.issue,
                    partial(self._watch, run.id, limit),
                )

    def hear(self, run: str) -> None:
        if run in self._heard:
            self._heard[run] = self._clock.uptime()

    async def _watch(self, run: str, limit: float) -> None:
        self._heard[run] = started = self._clock.uptime()
        try:
            while (left := self._heard.setdefault(run, started) + limit - self._clock.uptime()) > 0:
                await self._clock.sleep(left)
        finally:
            self._heard.pop(run, None)
        self._log.execute(stalls.ReportSilence(run))
