"""Files beneath a folder, reached through no link and no hidden name."""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ODD = re.compile(r"^\.|^$|^node_modules$|^__pycache__$|[\x00-\x1f\ud800-\udfff]")


def is_plain(path: str) -> bool:
    """Relative, with no `..`, no hidden name, and none that is not text."""
    return not any(map(_ODD.search, path.split("/")))


@contextmanager
def folder(root: Path, path: str, *, create: bool = False) -> Iterator[int]:
    """Opened a step at a time, so that a link which is swapped in at any moment is not followed."""
    if path and not is_plain(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    current = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in filter(None, path.split("/")):
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=current)
            above = current
            current = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=above)
            os.close(above)
        yield current
    finally:
        os.close(current)


def read(root: Path, path: str, limit: int) -> bytes:
    if not is_plain(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    above, _, name = path.rpartition("/")
    with folder(root, above) as descriptor:
        return read_in(descriptor, name, limit)


def read_in(folder: int | None, name: str, limit: int) -> bytes:
    # Without O_NONBLOCK, opening a FIFO would wait for a writer.
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "It is not an ordinary file")
        if status.st_size > limit:
            raise OSError(errno.EFBIG, f"It is over {limit // 1000:,} kB")
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(limit)
    finally:
        os.close(descriptor)


def walk(root: Path, start: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Ordinary files. What cannot be listed is passed over."""
    pending = [start]
    for path in pending:
        with suppress(OSError), folder(root, path) as descriptor, os.scandir(descriptor) as entries:
            for entry in sorted(entries, key=lambda each: each.name):
                if _ODD.search(entry.name):
                    continue
                inner = f"{path}/{entry.name}" if path else entry.name
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(inner)
                    elif entry.is_file(follow_symlinks=False):
                        yield inner, entry.stat(follow_symlinks=False)


def stamp(status: os.stat_result) -> str:
    """Changes with the file, even if its modification time is put back."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
