"""Folder trees that checks wrote. They may be huge or read-only, and their links lead anywhere."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from acc.runtimes.process import call, uninterrupted


@asynccontextmanager
async def temporary(parent: Path) -> AsyncIterator[Path]:
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        yield folder
    finally:
        await uninterrupted(remove(folder))


def make(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


async def remove(folder: Path) -> None:
    if not (await call("rm", "-rf", folder)).ok:
        await call("chmod", "-R", "u+rwX", folder)
        await call("rm", "-rf", folder)


async def copy(source: Path, target: Path) -> None:
    result = await call("cp", "-a", "--reflink=auto", source, target)
    if not result.ok:
        raise OSError(result.complaint)


async def size(folder: Path) -> int:
    return int((await call("du", "-sk", folder)).out.split()[0]) * 1024
