"""The parts, put together."""

from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from acc.core.base import ENGINE
from acc.core.drift import ReviewDrift
from acc.core.links import TRACKER
from acc.core.state import State
from acc.kernel import Clock, Egress, Job, Log
from acc.services.tracking import report
from acc.services.tracking.binding import Binding, Outbox
from acc.services.tracking.courier import Courier
from acc.services.tracking.filing import Filing
from acc.services.tracking.importer import Importer
from acc.services.tracking.poller import Poller
from acc.services.tracking.report import TrackerReport, TrackerStanding
from acc.services.upstream import Upstreams


class Tracking:
    def __init__(
        self,
        log: Log,
        clock: Clock,
        outbox: Outbox,
        egress: Egress,
        upstreams: Upstreams,
        folder: Path,
        project: str,
        before_assigning: Callable[[], Awaitable[object]],
    ) -> None:
        self._log = log
        self._outbox = outbox
        self._followed = log.state.config.tracker
        self._binding = binding = Binding(log, folder, egress, clock)
        self.importer = importer = Importer(log, outbox, binding)
        self.filing = Filing(log, clock, binding, importer)
        self.courier = courier = Courier(log, outbox, binding, importer, self.filing, project)
        self.poller = Poller(
            log, clock, outbox, binding, importer, upstreams, courier.start_over, before_assigning
        )

    def follow_settings(self) -> None:
        """It waits for no network, and must follow at once: a dry run may just have begun."""
        self._followed = self._log.state.config.tracker
        self._binding.follow_settings()
        self.courier.start_over()
        self.poller.ask()
        if not self._binding.remote:
            self._log.execute(ReviewDrift("", frozenset()), TRACKER)

    async def catch_up(self) -> None:
        await self.importer.pull_local(ENGINE)

    def owed(self, state: State) -> Iterator[Job]:
        if self._followed != state.config.tracker:  # A failed edit has put the old ones back.
            self.follow_settings()
        yield from self.courier.owed(state)
        yield from self.poller.owed(state)

    def standing(self) -> TrackerStanding:
        unwritten = len(self._outbox.issues())
        return report.standing(self._log.state, self._binding, self.poller, unwritten)

    def report(self) -> TrackerReport:
        return report.whole(self._log.state, self.standing(), self._binding, self.courier)
