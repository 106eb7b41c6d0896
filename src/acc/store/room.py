"""Writing on a full disk. A ballast file is given up, so that the log can still say so."""

import errno
import os
import sqlite3
from collections.abc import Callable
from pathlib import Path

from acc.errors import Unavailable

BALLAST = 4_000_000


class DiskFull(Unavailable):
    def __init__(self, folder: Path) -> None:
        cause = f"The disk that holds {folder} is full, so that could not be stored."
        super().__init__("disk_full", cause, "Free some space, and try again.")


def free(folder: Path) -> int:
    status = os.statvfs(folder)
    if status.f_files and not status.f_favail:  # no file can be made, however small
        return 0
    return status.f_bavail * status.f_frsize


def ballast(folder: Path) -> Path:
    return folder / "ballast"


def take_ballast(folder: Path) -> None:
    draft = ballast(folder).with_suffix(".draft")
    try:
        draft.write_bytes(os.urandom(BALLAST))  # zeros could be compressed to nothing
        draft.replace(ballast(folder))
    finally:
        draft.unlink(missing_ok=True)


def drop_ballast(folder: Path) -> bool:
    try:
        ballast(folder).unlink()
    except FileNotFoundError:
        return False
    return True


def with_room[T](folder: Path, write: Callable[[], T]) -> T:
    while True:
        try:
            return write()
        except sqlite3.OperationalError as error:
            # A journal that cannot be made or grown is reported as an I/O error.
            if error.sqlite_errorcode != sqlite3.SQLITE_FULL and free(folder) > 1 << 16:
                raise
            if not drop_ballast(folder):
                raise DiskFull(folder) from error


def is_lacking(error: Exception) -> bool:
    return isinstance(error, DiskFull) or getattr(error, "errno", None) == errno.ENOSPC
