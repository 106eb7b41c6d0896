"""Tells the owner what needs them."""

from collections.abc import Iterable

from acc.core.state import State
from acc.kernel import Clock, Egress, Job, Log
from acc.layout import DataFolder


class Notifier:
    def __init__(
        self, log: Log, clock: Clock, data: DataFolder, egress: Egress, project: str
    ) -> None:
        self._log = log

    def owed(self, state: State) -> Iterable[Job]:
        return ()
