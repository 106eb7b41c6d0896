"""Watches the free space."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from acc.core.disk import AFTERMATH, ReportDisk
from acc.core.state import State
from acc.git.repository import Repository
from acc.git.threads import in_thread
from acc.kernel import Clock, Job, Log
from acc.layout import DataFolder
from acc.services.cleaner import Cleaner
from acc.store import room

# Nothing announces that a disk has filled, or has room again.
POLL_WHILE_LOW = 2
POLL_WHILE_BUSY = 20
# More than the ballast, so that neither taking it nor dropping it crosses the line.
MARGIN = 2 * room.BALLAST


class Disk:
    def __init__(
        self, log: Log, clock: Clock, data: DataFolder, repository: Repository, cleaner: Cleaner
    ) -> None:
        self._log = log
        self._clock = clock
        self._data = data.path
        self._ballast = room.ballast(data.path)
        self._folders = (data.path, repository.common_dir)
        self._cleaner = cleaner
        self._last_low = 0.0

    def owed(self, state: State) -> Iterator[Job]:
        # Here and not in a job, so that the jobs of this very commit are held back.
        with suppress(room.DiskFull):
            self._look()
        if state.project.disk_low:
            yield Job("disk", "low", None, partial(self._clock.sleep, POLL_WHILE_LOW))
            return
        if state.runs.live() or state.checks.live():
            yield Job("disk", "busy", None, partial(self._clock.sleep, POLL_WHILE_BUSY))
        if not self._ballast.exists():
            yield Job("disk", "ballast", None, self._take_ballast)

    async def look(self) -> None:
        """Before each dispatch, so it must be quick while there is room."""
        self._look()

    def _look(self) -> None:
        was_low = self._log.state.project.disk_low
        low = self._short_of_room(MARGIN if was_low else 0)
        if low:
            self._last_low = self._clock.now()
            if room.free(self._data) < room.BALLAST:
                room.drop_ballast(self._data)  # cleanup needs a little room too
        if was_low or self._clock.now() < self._last_low + AFTERMATH:
            self._log.execute(ReportDisk(low, self._last_low))
        if low and not was_low:
            self._cleaner.hurry()

    def _short_of_room(self, margin: int) -> str | None:
        least = max(self._log.state.config.cleanup.min_free_mb * 10**6, MARGIN) + margin
        for folder in self._folders:
            with suppress(OSError):  # a missing repository is for others to report
                if room.free(folder) < least:
                    return str(folder)
        return None

    async def _take_ballast(self) -> None:
        await self.look()
        if not self._log.state.project.disk_low:
            await in_thread(room.take_ballast, self._data)
