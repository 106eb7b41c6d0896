"""Removes what closed issues left."""

from collections.abc import Iterable
from pathlib import Path

from acc.core.state import State
from acc.core.transaction import Transaction
from acc.git.worktrees import Worktrees
from acc.kernel import Clock, Job, Log
from acc.layout import DataFolder


class Cleaner:
    def __init__(
        self, log: Log, clock: Clock, data: DataFolder, worktrees: Worktrees, folder: Path
    ) -> None:
        self._log = log

    def owed(self, state: State) -> Iterable[Job]:
        return ()

    def notice(self, transaction: Transaction) -> None:
        pass
