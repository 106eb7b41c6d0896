"""The code that a stack runs, copied out of git's objects and kept in step with them.

Nothing of a worktree is mounted. An agent could swap a folder there for a link between our look
and the engine's, and what containers write would end up in its commits. Each mounted path has a
copy of its own, directly under a folder that only we can write, so no container can swap it either.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from acc.errors import Refusal
from acc.git.export import Source
from acc.git.files import on_disk, remove
from acc.git.paths import followed
from acc.layout import write_private

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Barred(Refusal):
    """A container has given part of a copy to another user."""

    def __init__(self, copy: Path, name: str) -> None:
        cause = f"A container has made {name} another user's, so it cannot be brought up to date."
        super().__init__("write_failed", cause, "`acc stack down --volumes` starts afresh.")
        self.copy = copy


class _Manifest(msgspec.Struct):
    files: dict[str, str] = {}
    """Object ids, by path."""
    mounts: dict[str, str] = {}
    """The path that each copy is of, by the copy's name."""


class Copies:
    def __init__(self, folder: Path) -> None:
        self.mounts = folder / "mounts"
        self._whole = folder / "source"
        self._manifest = folder / "files.json"
        self._mounted: dict[str, str] = {}

    async def begin(self, source: Source) -> None:
        """Then ask for each path that is needed, and `fill`."""
        await on_disk(remove, self._whole)
        await source.export(self._whole)
        self._mounted = {}

    def to_build(self, name: str) -> Path:
        """In the whole copy, which no container sees."""
        return followed(self._whole, name)

    def to_mount(self, name: str) -> Path:
        path = self.to_build(name)
        real = str(path.relative_to(self._whole))
        copy = hashlib.sha256(os.fsencode(f"{path.is_file()} {real}")).hexdigest()[:16]
        self._mounted[copy] = real
        return self.mounts / copy

    async def fill(self, source: Source, *, anew: bool = False) -> bool:
        """Whether it wrote. Replacing a file drops a running container's mount on that file."""
        now, before = _Manifest(await source.files(), self._mounted), self._read()
        if before == _portable(now) and self.mounts.exists() and not anew:
            return False
        await on_disk(self._make_mounts)
        await on_disk(self._spread, now, now.files, before.files.keys() - now.files.keys())
        return True

    async def follow(self, source: Source) -> None:
        before = self._read()
        if before.mounts:
            files = await source.files()
            changed = [name for name, oid in files.items() if before.files.get(name) != oid]
            await source.export(self._whole, changed)
            gone = before.files.keys() - files.keys()
            await on_disk(self._spread, _Manifest(files, before.mounts), changed, gone)

    def _make_mounts(self) -> None:
        self.mounts.mkdir(exist_ok=True)
        for copy, name in self._mounted.items():
            if not (self._whole / name).is_file():
                (self.mounts / copy).mkdir(exist_ok=True)

    def _spread(self, now: _Manifest, changed: Iterable[str], gone: Iterable[str]) -> None:
        for copy, top in now.mounts.items():
            try:
                self._update(self.mounts / copy, top, changed, gone)
            except PermissionError:
                raise Barred(self.mounts / copy, top) from None
        write_private(self._manifest, msgspec.json.encode(_portable(now)).decode())

    def _update(self, target: Path, top: str, changed: Iterable[str], gone: Iterable[str]) -> None:
        if target.is_dir():
            for name, parts in _under(top, gone):
                with _parent(target, parts) as folder:
                    _unlink(folder, Path(name).name)
            for name, parts in _under(top, changed):
                with _parent(target, parts) as folder:
                    _put(self._whole / name, folder)
        elif top in changed and stat.S_ISREG((self._whole / top).lstat().st_mode):
            shutil.copyfile(self._whole / top, target)  # In place, or the mount keeps the old one.
            with suppress(PermissionError):
                shutil.copymode(self._whole / top, target)

    def _read(self) -> _Manifest:
        with suppress(FileNotFoundError):
            return msgspec.json.decode(self._manifest.read_bytes(), type=_Manifest)
        return _Manifest()


def _portable(manifest: _Manifest) -> _Manifest:
    """JSON cannot hold a name that is not UTF-8, so such a file is copied every time."""
    return _Manifest({k: v for k, v in manifest.files.items() if k.isprintable()}, manifest.mounts)


def _under(top: str, names: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """Each with the folders that lead to it from there."""
    prefix = "" if top == "." else f"{top}/"
    return ((n, n.removeprefix(prefix).split("/")[:-1]) for n in names if n.startswith(prefix))


@contextmanager
def _parent(top: Path, parts: list[str]) -> Iterator[int]:
    """By descriptors, since a running container may put a link anywhere at any moment."""
    with ExitStack() as stack:
        stack.callback(os.close, folder := os.open(top, _FOLDER))
        for name in parts:
            if not _is_folder(folder, name):
                _unlink(folder, name)
                os.mkdir(name, dir_fd=folder)
            stack.callback(os.close, folder := os.open(name, _FOLDER, dir_fd=folder))
        yield folder


def _put(origin: Path, folder: int) -> None:
    name, mode = origin.name, origin.lstat().st_mode
    if stat.S_ISDIR(mode):  # a submodule that is not on this machine
        return
    _unlink(folder, name)
    if stat.S_ISLNK(mode):
        os.symlink(os.readlink(origin), name, dir_fd=folder)
        return
    new = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, stat.S_IMODE(mode), dir_fd=folder)
    with open(new, "wb") as target, origin.open("rb") as content:
        shutil.copyfileobj(content, target)


def _unlink(folder: int, name: str) -> None:
    with suppress(FileNotFoundError):
        (shutil.rmtree if _is_folder(folder, name) else os.unlink)(name, dir_fd=folder)


def _is_folder(folder: int, name: str) -> bool:
    with suppress(FileNotFoundError):
        return stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode)
    return False
