"""Watches the free space."""

from collections.abc import Iterable

from acc.core.state import State
from acc.git.repository import Repository
from acc.kernel import Clock, Job, Log
from acc.layout import DataFolder
from acc.services.cleaner import Cleaner


class Disk:
    def __init__(
        self, log: Log, clock: Clock, data: DataFolder, repository: Repository, cleaner: Cleaner
    ) -> None:
        self._log = log

    def owed(self, state: State) -> Iterable[Job]:
        return ()

    async def look(self) -> None:
        """Before each dispatch, so it must be quick while there is room."""
