"""The committed source at one SHA, byte for byte.

`git archive` and `git checkout` both obey `.gitattributes`, with which a commit could drop or
rewrite files on their way to the checks. So we write the blobs ourselves.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from acc.errors import Refusal
from acc.git import borrowing, lfs, submodules
from acc.git.files import create, is_folder, on_disk, remove
from acc.git.process import SLOW, GitError, quoted
from acc.git.repository import Repository
from acc.git.threads import in_thread

_EXECUTABLE, _SYMLINK, _SUBMODULE = "100755", "120000", "160000"
_CHUNK = 1 << 20
_UNSAFE = re.compile(r"(^|/)(\.{0,2}|\.git)(/|\Z)", re.IGNORECASE)


class _Entry(NamedTuple):
    path: str
    mode: str
    oid: str


class Source:
    def __init__(self, repository: Repository, sha: str) -> None:
        self.sha = sha
        self._repository = repository
        self._git = repository.git
        self._submodules: list[Path] | None = None
        self._listing: list[_Entry] | None = None

    async def files(self) -> dict[str, str]:
        """Each path's object id. A submodule that is not on this machine is one entry."""
        return {entry.path: entry.oid for entry in await self._entries()}

    async def export(self, folder: Path, paths: Sequence[str] | None = None) -> None:
        """Write every file, or just `paths`, over whatever the folder holds."""
        entries = await self._entries()
        if paths is not None:
            wanted = set(paths)
            entries = [entry for entry in entries if entry.path in wanted]
        request = "".join(f"{entry.oid}\n" for entry in entries if entry.mode != _SUBMODULE)
        await on_disk(folder.mkdir, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as blobs:
            await self._git(
                "cat-file", "--batch", "--buffer", stdin=request.encode(), stdout=blobs, limit=SLOW
            )
            await on_disk(self._unpack, entries, blobs, str(folder), await self._lfs_stores())

    async def _lfs_stores(self) -> list[Path]:
        git_dirs = [self._repository.common_dir, *(self._submodules or ())]
        return [await lfs.store(borrowing.at(each, each), each) for each in git_dirs]

    async def _entries(self) -> list[_Entry]:
        if self._listing is None:
            self._listing = await self._list(self.sha, "")
        return self._listing

    async def _list(self, commit: str, prefix: str) -> list[_Entry]:
        listing = await self._git("ls-tree", "-r", "-z", "--full-tree", "--", commit)
        entries = []
        for entry in await in_thread(_parse, listing, prefix):
            if entry.mode == _SUBMODULE and await self._find_submodule(entry):
                entries += await self._list(entry.oid, f"{entry.path}/")
            else:
                entries.append(entry)
        return entries

    async def _find_submodule(self, entry: _Entry) -> bool:
        """Look in all the owner's submodules, since the commit's `.gitmodules` could lie."""
        if self._submodules is None:
            found = await submodules.copies(self._repository)
            stores = ":".join(quoted(str(git_dir / "objects")) for git_dir in found)
            self._git = self._git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=stores)
            self._submodules = found
        answer = await self._git("cat-file", "--batch-check", stdin=f"{entry.oid}\n".encode())
        return answer.split()[1] == b"commit"

    def _unpack(
        self, entries: list[_Entry], blobs: IO[bytes], folder: str, stores: list[Path]
    ) -> None:
        blobs.seek(0)
        for entry in entries:
            *parents, name = entry.path.split("/")
            if entry.mode == _SUBMODULE:
                _make_folders(folder, [*parents, name])
                continue
            header = blobs.readline().split()
            if header[1] != b"blob":
                raise GitError(f"The repository lacks the content of {entry.path!r}.")
            target = f"{_make_folders(folder, parents)}/{name}"
            remove(target)
            if entry.mode == _SYMLINK:
                os.symlink(blobs.read(int(header[2])), target)
            else:
                with create(target, 0o755 if entry.mode == _EXECUTABLE else 0o644) as file:
                    self._copy(blobs, int(header[2]), file, stores)
            blobs.read(1)

    def _copy(self, blobs: IO[bytes], size: int, file: IO[bytes], stores: list[Path]) -> None:
        for offset in range(0, size, _CHUNK):
            chunk = blobs.read(min(_CHUNK, size - offset))
            if len(chunk) == size and (stored := lfs.content(stores, chunk)):
                with stored.open("rb") as content:
                    shutil.copyfileobj(content, file)
            else:
                file.write(chunk)


def _parse(listing: bytes, prefix: str) -> list[_Entry]:
    entries = []
    for line in os.fsdecode(listing).split("\0")[:-1]:
        details, _, path = line.partition("\t")
        mode, _, oid = details.split(" ")
        if _UNSAFE.search(path) or re.search(rb"[^/]{256}|(?s:.{3000})", os.fsencode(path)):
            raise Refusal(
                "unsafe_path",
                f"The commit holds the path {path[:100]!r}, which git itself would not check out.",
                "Remove it from the commit.",
            )
        entries.append(_Entry(prefix + path, mode, oid))
    return entries


def _make_folders(folder: str, names: list[str]) -> str:
    for name in names:
        folder = f"{folder}/{name}"
        if not is_folder(folder):
            remove(folder)
            os.mkdir(folder)
    return folder
