"""Warns of live branches that would conflict."""

from collections.abc import Iterable
from pathlib import Path

from acc.core.state import State
from acc.core.transaction import Transaction
from acc.git.worktrees import Worktrees
from acc.kernel import Job, Log


class Clashes:
    def __init__(self, log: Log, worktrees: Worktrees, scratch: Path) -> None:
        self._log = log

    def owed(self, state: State) -> Iterable[Job]:
        return ()

    def notice(self, transaction: Transaction) -> None:
        pass
