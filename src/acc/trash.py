"""Deleting by way of a rename, so that nothing is ever found half deleted under its own name."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

PREFIX = ".acc-trash-"


def beside(path: Path) -> Path:
    """A new name that counts as trash. No folder has to be made for it on a full disk."""
    return path.with_name(PREFIX + os.urandom(6).hex())


def put(path: Path, folder: Path | None = None) -> None:
    with suppress(FileNotFoundError):
        path.rename(beside(folder / path.name if folder else path))


def found_in(folder: Path) -> list[Path]:
    return list(folder.glob(f"{PREFIX}*"))


def contents(path: str | Path) -> Iterator[tuple[str, os.stat_result]]:
    """All but the folders at or under a path. No link is followed, and no file is opened."""
    waiting = [os.fspath(path)]
    while waiting:
        name = waiting.pop()
        with suppress(FileNotFoundError):
            status = os.lstat(name)
            if stat.S_ISDIR(status.st_mode):
                waiting += [f"{name}/{child}" for child in os.listdir(name)]
            else:
                yield name, status


def size(*paths: Path) -> int:
    return sum(status.st_size for path in paths for _, status in contents(path))
