"""One process at a time may use a workshop: its cache and its containers' names assume so."""

import fcntl
import os
from pathlib import Path


def take(folder: Path) -> int | None:
    """A descriptor to close afterwards, or None if another process has the folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor
