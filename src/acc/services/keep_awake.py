"""Keeps the machine from idle sleep while work is active."""

from collections.abc import Iterable

from acc.core.state import State
from acc.kernel import Job


class KeepAwake:
    def owed(self, state: State) -> Iterable[Job]:
        return ()
