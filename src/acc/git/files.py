"""Changing folders that others have written to, without following their symlinks."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from acc.errors import Refusal
from acc.git.threads import in_thread


async def on_disk[**P](change: Callable[P, None], *args: P.args, **kwargs: P.kwargs) -> None:
    """Make a change off the event loop, and name its failure."""
    try:
        await in_thread(change, *args, **kwargs)
    except OSError as error:
        raise Refusal(
            "write_failed",
            f"A file could not be written: {error}.",
            "Check the free space, the permissions, and that nothing is in the way.",
        ) from error


def is_folder(path: str | Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def remove(path: str | Path) -> None:
    """Remove whatever is there, read-only folders included."""
    if is_folder(path):
        _unprotect(path)
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def write(path: Path, text: str, mode: int = 0o644) -> None:
    """Readers see the old file or the new one, never a part."""
    content = os.fsencode(text)
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    draft = path.with_name(f"{path.name}.draft")
    remove(draft)
    with create(draft, mode) as file:
        file.write(content)
    draft.replace(path)


def create(path: str | Path, mode: int) -> BinaryIO:
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def _unprotect(folder: str | Path) -> None:
    os.chmod(folder, 0o700)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _unprotect(entry.path)
