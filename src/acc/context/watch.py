"""Hears from the system of changes in a folder, so that nothing has to poll it."""

import os
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

# Not the opening of a file, which our own reads would set off.
CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class Watch(events.FileSystemEventHandler):
    def __init__(self, root: Path, tell: Callable[[str, bool], None]) -> None:
        """`tell` gets a path and whether it is a folder, on another thread.

        Raises OSError if the system has no watch to spare.
        """
        self._root = root
        self._tell = tell
        self._observer = Observer()
        self._observer.schedule(self, str(root), recursive=True, event_filter=CHANGES)
        self._observer.start()

    @property
    def is_alive(self) -> bool:
        return all(each.is_alive() for each in self._observer.emitters)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._tell(os.path.relpath(os.fsdecode(path), self._root), event.is_directory)

    def stop(self) -> None:
        self._observer.stop()
