"""What `prepare` commands left, by key. The least recently used results make room for new ones."""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from acc.runtimes import folders

MAX_ENTRIES = 16
MAX_BYTES = 10 * 2**30
# Holds an entry's size in bytes. Its modification time is the entry's last use.
STAMP = "stamp"


def last_uses(folder: Path) -> dict[Path, float]:
    return {stamp.parent: os.path.getmtime(stamp) for stamp in folder.glob(f"*/{STAMP}")}


class Cache:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder = folder
        self._scratch = scratch
        self._users: Counter[str] = Counter()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def keys(self) -> list[str]:
        """The most recently used comes first."""
        used = last_uses(self._folder)
        return [entry.name for entry in sorted(used, key=used.__getitem__, reverse=True)]

    @asynccontextmanager
    async def use(
        self, key: str, fill: Callable[[Path], Awaitable[None]]
    ) -> AsyncIterator[tuple[Path, bool]]:
        """Lend an entry, and say whether it had to be filled first."""
        entry = self._folder / key
        self._users[key] += 1
        try:
            async with self._locks.setdefault(key, asyncio.Lock()):
                fresh = not entry.exists()
                if fresh:
                    await self._add(entry, fill)
            (entry / STAMP).touch()
            yield entry, fresh
        finally:
            self._users -= Counter([key])

    async def _add(self, entry: Path, fill: Callable[[Path], Awaitable[None]]) -> None:
        # Entries come and go by renaming, so a crash never leaves half of one.
        async with folders.temporary(self._scratch) as scratch:
            draft = folders.make(scratch / entry.name)
            await fill(draft)
            (draft / STAMP).write_text(str(await folders.size(draft)))
            self._folder.mkdir(mode=0o700, exist_ok=True)
            draft.rename(entry)
            for key in self._surplus():
                (self._folder / key).rename(scratch / key)

    def _surplus(self) -> list[str]:
        surplus, total = [], 0
        for count, key in enumerate(self.keys(), 1):
            total += int((self._folder / key / STAMP).read_text() or 0)
            if (count > MAX_ENTRIES or total > MAX_BYTES) and key not in self._users:
                surplus.append(key)
        return surplus
