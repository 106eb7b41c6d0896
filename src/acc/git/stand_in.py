"""A checkout of a proved commit that takes a worktree's place while the set-up command runs.

So set-up sees nothing that an agent wrote, and yet works at the path that a virtualenv or a build
will remember. It has a git dir of its own, where it can change no setting of the owner's.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

from acc.git import borrowing, extras
from acc.git.export import Source
from acc.git.files import is_folder, on_disk, remove
from acc.git.paths import inside
from acc.git.process import SLOW
from acc.git.threads import in_thread
from acc.git.worktrees import Worktrees

# A folder with fewer files is noted file by file, so that what the agent adds to it counts.
_FEW = 100
_PROVED = "refs/acc/proved"
_BEGAN, _ENDED = "acc-began", "acc-ended"


def aside(path: Path) -> Path:
    """Where the worktree waits meanwhile."""
    return path.with_name(f".{path.name}.aside")


class StandIn:
    def __init__(self, worktrees: Worktrees, path: Path) -> None:
        self._worktrees = worktrees
        self._path = path = path.parent.resolve() / path.name
        self._aside = aside(path)
        self.git_dir = path / ".git"
        self.git = borrowing.at(path, self.git_dir)

    @property
    def is_up(self) -> bool:
        return self._aside.exists()

    async def put_up(self, commit: str) -> None:
        await on_disk(os.rename, self._path, self._aside)
        await on_disk((self.git_dir / "hooks").mkdir, parents=True)
        lender = self._worktrees.repository.common_dir
        await borrowing.check_out(lender, commit, self._path, self.git_dir)
        await self.git("update-ref", _PROVED, commit)
        await on_disk((self.git_dir / _BEGAN).touch)

    async def hand_over(self, copied: Iterable[str]) -> None:
        """Move what set-up made into the worktree, but not over its work. Safe to repeat."""
        git_dir = self._worktrees.git_dir(self._path)
        source = Source(self._worktrees.repository, await self.git.line("rev-parse", _PROVED))
        made = await in_thread(self._made, await source.files())
        ignored = await self._ignored(made)
        kept = {name for name in copied if os.path.lexists(self._aside / name)}
        kept.update(await self._worktrees._git(self._path).fields("ls-files", "-z"))
        hooks = await self.git.line("config", "--local", "core.hooksPath", ok=(0, 1))

        def move() -> None:
            note = extras.read(git_dir)
            replaceable = {*ignored, *note.left}
            moves = [each for name in made for each in self._moves(name, replaceable, kept)]
            shown = (name for name in moves if not extras.covers(ignored, name))
            left = {*note.left, *(each for name in shown for each in self._spelt_out(name))}
            note.left = sorted(filter(str.isprintable, left))
            note.hooks = hooks or self._keep_hooks(git_dir / "acc-hooks")
            note.save(git_dir)
            for name in moves:
                remove(self._aside / name)
                (self._path / name).rename(self._aside / name)
            (self.git_dir / _ENDED).touch()
            began, ended = ((self.git_dir / name).stat().st_mtime_ns for name in (_BEGAN, _ENDED))
            note.times.append((began, ended))
            note.save(git_dir)

        await on_disk(move)

    async def take_down(self) -> None:
        if self.is_up:
            await on_disk(remove, self._path)
            await on_disk(os.rename, self._aside, self._path)

    def _made(self, source: Collection[str]) -> list[str]:
        """The topmost files and folders that are not the commit's."""
        folders = {""} | {name[: at + 1] for name in source for at in _slashes(name)}
        return [
            folder + name
            for folder in folders
            if (place := inside(self._path, folder)) and place.is_dir()
            for name in os.listdir(place)
            if name != ".git" and folder + name not in source and f"{folder}{name}/" not in folders
        ]

    async def _ignored(self, names: list[str]) -> set[str]:
        paths = os.fsencode("".join(f"./{name}\0" for name in names))
        query = ("check-ignore", "--no-index", "-z", "--stdin")
        answer = os.fsdecode(await self.git(*query, stdin=paths, ok=(0, 1), limit=SLOW))
        return {name.removeprefix("./") for name in answer.split("\0")[:-1]}

    def _moves(self, name: str, replaceable: set[str], kept: set[str]) -> Iterator[str]:
        parent, target = inside(self._aside, os.path.dirname(name)), self._aside / name
        if not (parent and parent.is_dir()) or (name in kept and not is_folder(target)):
            return
        if not is_folder(target):
            if not os.path.lexists(target) or extras.covers(replaceable, name):
                yield name
        elif is_folder(self._path / name):
            for inner in os.listdir(self._path / name):
                yield from self._moves(f"{name}/{inner}", replaceable, kept)

    def _spelt_out(self, name: str) -> list[str]:
        top = self._path / name
        files = (f"{folder}/{file}" for folder, _, names in os.walk(top) for file in names)
        few = [os.path.relpath(file, self._path) for file in islice(files, _FEW)]
        return few if is_folder(top) and len(few) < _FEW else [name]

    def _keep_hooks(self, folder: Path) -> str:
        remove(folder)
        folder.mkdir()
        for hook in filter(Path.is_file, self.git_dir.glob("hooks/*")):
            shutil.copy(hook, folder)
        return str(folder)


def _slashes(name: str) -> Iterator[int]:
    return (found.start() for found in re.finditer("/", name))
