"""Tar files for a container engine to unpack at `/`, since we mount nothing."""

import io
import tarfile
import time
from pathlib import Path

from acc.git.paths import followed
from acc.runtimes.protocol import ACCOUNTS, HOME, UID, WORKSPACE, Sidecar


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


def pack_files(archive: Path, sidecar: Sidecar, source: Path) -> None:
    """What a service would mount. As in Docker, a path that is missing is an empty folder."""
    with tarfile.open(archive, "w") as tar:
        for target, origin in sorted(sidecar.files.items()):
            if isinstance(origin, bytes):
                entry = _entry(target, tarfile.REGTYPE, 0o644)
                entry.size = len(origin)
                tar.addfile(entry, io.BytesIO(origin))
                continue
            path = (
                followed(source.resolve(), origin) if isinstance(origin, str) else origin.resolve()
            )
            if path.exists():
                tar.add(path, target, filter=_readable)
            else:
                tar.addfile(_entry(target, tarfile.DIRTYPE, 0o755))


def _readable(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """By whichever user the service runs as."""
    entry.mode |= 0o555 if entry.mode & 0o100 else 0o444
    return _ours(entry)


def _entry(path: str, kind: bytes, mode: int) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(path.lstrip("/"))
    entry.type, entry.mode, entry.mtime = kind, mode, int(time.time())
    return entry


def _ours(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = UID
    entry.uname = entry.gname = ""
    entry.mtime = int(entry.mtime)  # A fraction costs each file an extra header.
    return entry
