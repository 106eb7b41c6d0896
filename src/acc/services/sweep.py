"""One round of cleanup: what is due, and the account of what it did."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from acc import trash
from acc.core.base import Actor
from acc.core.cleanup import CleanedUp, CleanupFailed, Kind, RecordCleanup, Removed, Skipped
from acc.core.names import printable
from acc.errors import Refusal
from acc.git.files import on_disk, remove
from acc.git.threads import in_thread
from acc.kernel import Log
from acc.layout import DataFolder
from acc.store.room import DiskFull

DAY = 86400


class Report(Struct):
    dry_run: bool
    removed: list[Removed]
    skipped: list[Skipped]


@dataclass
class Sweep:
    log: Log
    data: DataFolder
    actor: Actor
    now: float
    keep: float
    """For how many seconds closed work stays."""
    dry_run: bool = False
    failed_at: dict[tuple[Kind, str], float] = field(default_factory=dict)
    """What could not be removed is left alone for a day."""
    next_due: float = math.inf

    def __post_init__(self) -> None:
        self.state = self.log.state
        self.report = Report(self.dry_run, [], [])

    def is_due(self, kind: Kind, name: str, moment: float = 0) -> bool:
        moment = max(moment, self.failed_at.get((kind, name), 0) + DAY)
        if moment > self.now:
            self.next_due = min(self.next_due, moment)
        return moment <= self.now

    @contextmanager
    def trying(self, kind: Kind, name: str, run: str | None) -> Iterator[None]:
        """One thing that cannot be removed must not keep the rest."""
        try:
            yield
        except DiskFull:
            raise
        except (Refusal, OSError) as error:
            skipped = self.skip(kind, name, getattr(error, "cause", str(error)))
            self.failed_at[kind, name] = self.now
            self.next_due = min(self.next_due, self.now + DAY)
            self._record(CleanupFailed(run, skipped))

    def skip(self, kind: Kind, name: str, reason: str) -> Skipped:
        skipped = Skipped(kind, name, self.log.redactor.text(printable(reason)))
        self.report.skipped.append(skipped)
        return skipped

    def note(self, run: str | None, removed: Removed) -> None:
        self.report.removed.append(removed)
        self._record(CleanedUp(run, removed))

    async def discard(
        self,
        kind: Kind,
        path: Path,
        run: str | None = None,
        *,
        at: float = 0,
        unless: Callable[[], object] = lambda: False,
    ) -> None:
        """Remove a part of the data folder that holds no work."""
        name = str(path.relative_to(self.data.path))
        if self.is_due(kind, name, at) and not unless():
            with self.trying(kind, name, run):
                size = await in_thread(trash.size, path)
                if unless():
                    return
                if not self.dry_run:
                    trash.put(path, self.data.path)
                self.note(run, Removed(kind, name, size))
            await self.empty_trash(self.data.path)

    async def empty_trash(self, *folders: Path) -> None:
        for path in [path for folder in folders for path in trash.found_in(folder)]:
            if not self.dry_run and self.is_due("scratch", str(path)):
                with self.trying("scratch", str(path), None):
                    await on_disk(remove, path)

    def _record(self, event: CleanedUp | CleanupFailed) -> None:
        if not self.dry_run:
            self.log.execute(RecordCleanup(event), self.actor)
