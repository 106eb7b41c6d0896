"""Tar files for a container engine to unpack at `/`, since we mount nothing."""

import io
import tarfile
import time
from pathlib import Path

from acc.runtimes.protocol import ACCOUNTS, HOME, UID, WORKSPACE


def pack(archive: Path, source: Path, target: str) -> None:
    """The check's account and its folders, with `source` at `target`."""
    with tarfile.open(archive, "w") as tar:
        for path, text in ACCOUNTS.items():
            entry = _entry(path, tarfile.REGTYPE, 0o644)
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
        tar.addfile(_entry("/tmp", tarfile.DIRTYPE, 0o1777))
        for path in (HOME, WORKSPACE):
            tar.addfile(_ours(_entry(path, tarfile.DIRTYPE, 0o755)))
        tar.add(source, target, filter=_ours)


def _entry(path: str, kind: bytes, mode: int) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(path.lstrip("/"))
    entry.type, entry.mode, entry.mtime = kind, mode, int(time.time())
    return entry


def _ours(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = UID
    entry.uname = entry.gname = ""
    entry.mtime = int(entry.mtime)  # A fraction costs each file an extra header.
    return entry
