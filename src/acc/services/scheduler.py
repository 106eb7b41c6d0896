"""Keeps the running jobs equal to those that the state calls for."""

import asyncio
import itertools
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress

from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.base import Command
from acc.core.quoting import one_line
from acc.errors import Refusal, Unavailable
from acc.kernel import Clock, Job, Log, Service
from acc.signals import Signal
from acc.store import room

logger = logging.getLogger(__name__)

LONGEST_WAIT = 15
WAIT_FOR_ROOM = 5
# A job that failed in its own right, such as a prepare step, may be costly to try.
LONGEST_WAIT_AFTER_FAILURE = 900
# On a full disk these would fail, and the work would take the blame.
NEED_ROOM = ("check", "merge", "adopt")

Key = tuple[str, str]


class Scheduler:
    def __init__(
        self, log: Log, clock: Clock, services: Sequence[Service], before: Callable[[], None]
    ) -> None:
        self._log = log
        self._clock = clock
        self._services = services
        self._before = before
        self._tasks: dict[Key, asyncio.Task[None]] = {}
        self._changed = asyncio.Event()
        self._hurry = Signal()

    def poke(self) -> None:
        self._changed.set()

    def retry_now(self) -> None:
        self._hurry.ring()

    async def run(self) -> None:
        try:
            while True:
                self._changed.clear()
                try:
                    self._before()
                    self._reconcile()
                except Exception as error:
                    if not room.is_lacking(error):
                        logger.exception("The jobs could not be worked out")
                    asyncio.get_running_loop().call_later(LONGEST_WAIT, self.poke)
                await self._changed.wait()
        finally:
            tasks = list(self._tasks.values())
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _owed(self) -> dict[Key, Job]:
        jobs = (job for service in self._services for job in service.owed(self._log.state))
        return {(job.kind, job.subject): job for job in jobs}

    def _reconcile(self) -> None:
        owed = self._owed()
        for key, task in list(self._tasks.items()):
            if task.done():
                del self._tasks[key]
            elif key not in owed and not task.cancelling():
                task.cancel()
        for key in owed.keys() - self._tasks.keys():
            if key[0] in NEED_ROOM and self._log.state.project.disk_low:
                continue
            self._tasks[key] = asyncio.create_task(self._persist(owed[key]))
            self._tasks[key].add_done_callback(lambda _: self.poke())
        subjects = {" ".join(key) for key in owed}
        for alert in self._log.state.alerts.live():
            if alert.topic == "job" and alert.subject not in subjects:
                self._tell(ClearAlert("job", alert.subject))

    async def _persist(self, job: Job) -> None:
        """Try until it works, with an alert for as long as it does not."""
        subject, delay = f"{job.kind} {job.subject}", 1
        for attempt in itertools.count(1):
            hurry = self._hurry.next()
            try:
                await job.work()
            except Exception as error:
                if room.is_lacking(error):  # the disk has an alert of its own
                    self.poke()
                    await self._pause(WAIT_FOR_ROOM, hurry)
                    continue
                problem = _problem(job, error)
            else:
                self._tell(ClearAlert("job", subject))
                return
            if job.alert_at and attempt >= job.alert_at:
                cause, remedy = problem.cause, problem.remedy
                self._tell(RaiseAlert("job", subject, job.issue, cause, remedy))
            if isinstance(problem, Unavailable) or attempt < job.quick_tries:
                delay = min(delay * 2, LONGEST_WAIT)
            else:
                delay = min(max(delay * 2, 30), LONGEST_WAIT_AFTER_FAILURE)
            await self._pause(delay, hurry)

    async def _pause(self, seconds: float, hurry: asyncio.Event) -> None:
        waits = [asyncio.ensure_future(each) for each in (self._clock.sleep(seconds), hurry.wait())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()

    def _tell(self, command: Command) -> None:
        # With the disk full even an alert cannot be stored, and the job must still be retried.
        with suppress(Exception):
            self._log.execute(command)


def _problem(job: Job, error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    logger.exception("%s %s failed", job.kind, job.subject)
    cause = f"Our {job.kind} job failed: {one_line(repr(error))}."
    return Unavailable("internal", cause, "It is tried again. See daemon.log.")
