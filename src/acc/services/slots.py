"""How many checks run at once, and which go first."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from acc.signals import Signal


class Slots:
    """A semaphore whose size follows the settings."""

    def __init__(self, size: Callable[[], int]) -> None:
        self._size = size
        self._running: Counter[bool] = Counter()
        self._waiting: Counter[bool] = Counter()
        self._changed = Signal()

    @asynccontextmanager
    async def take(self, *, can_wait: bool) -> AsyncIterator[None]:
        """Those that can wait go last, and leave the others a slot if there is more than one."""
        self._waiting[can_wait] += 1
        try:
            while not self._has_room(can_wait):
                await self._changed.next().wait()
        finally:
            self._waiting[can_wait] -= 1
            if not can_wait:
                self._changed.ring()
        self._running[can_wait] += 1
        try:
            yield
        finally:
            self._running[can_wait] -= 1
            self._changed.ring()

    def _has_room(self, can_wait: bool) -> bool:
        size = self._size()
        gives_way = self._waiting[False] or self._running[True] >= max(1, size - 1)
        return self._running.total() < size and not (can_wait and gives_way)
