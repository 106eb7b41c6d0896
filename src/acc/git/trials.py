"""Whether two branches' own changes conflict, found by merges that leave nothing behind."""

import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from acc.errors import Refusal
from acc.git.files import on_disk, remove
from acc.git.merge import Conflict, borrow, merged_tree
from acc.git.process import GitError, quoted
from acc.git.worktrees import Worktrees

logger = logging.getLogger(__name__)


_FOLDER, _NOTHING = "040000", "000000"


class Footprint(NamedTuple):
    paths: frozenset[str] = frozenset()
    """Changed files, and removed folders, which may have been renamed. A rename is two paths."""
    folders: frozenset[str] = frozenset()
    """Those that hold a change."""

    def meets(self, other: Footprint) -> bool:
        return bool(
            self.paths & other.paths or self.paths & other.folders or self.folders & other.paths
        )


class Branch(NamedTuple):
    head: str
    base: str
    """The newest integrated commit that it holds."""
    footprint: Footprint


class _Diff(NamedTuple):
    changed: Footprint
    added: Footprint
    removed: Footprint


class _Memo[T]:
    """Answers about two commits, kept for as long as each round asks for them."""

    def __init__(self, find: Callable[[str, str], Awaitable[T]]) -> None:
        self._find = find
        self._old: dict[tuple[str, str], T] = {}
        self._new: dict[tuple[str, str], T] = {}

    async def __call__(self, a: str, b: str) -> T:
        if (a, b) not in self._new:
            self._new[a, b] = self._old[a, b] if (a, b) in self._old else await self._find(a, b)
        return self._new[a, b]

    def end_round(self) -> None:
        self._old, self._new = self._new, {}


class Trials:
    """One question at a time. Whatever is at `scratch` is deleted."""

    def __init__(self, worktrees: Worktrees, scratch: Path) -> None:
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self._scratch = scratch
        self._base = _Memo(self._find_base)
        self._diff = _Memo(self._find_diff)
        self._conflicts = _Memo(self._find_conflicts)

    async def branch(self, head: str, tip: str) -> Branch | None:
        """None if it has no work of its own to merge into `tip`."""
        base = await self._base(tip, head)
        if base is None or base == head:
            return None
        own = (await self._diff(base, head)).changed
        if base != tip and own.meets((since := await self._diff(base, tip)).removed):
            # Merged work may have renamed what it changes, and newer branches use the new names.
            own = Footprint(own.paths | since.added.paths, own.folders | since.added.folders)
        return Branch(head, base, own)

    async def clash(self, one: Branch, other: Branch) -> list[str]:
        """The files in which their own changes conflict."""
        if not one.footprint.meets(other.footprint):
            return []
        files = await self._conflicts(one.head, other.head)
        if files and one.base != other.base:
            # The newer branch also holds merged work, and is not to blame for that.
            files -= await self._conflicts(one.head, other.base)
            files -= await self._conflicts(one.base, other.head)
        return sorted(files)

    def end_round(self) -> None:
        """Forget the commits that nobody has asked about since the last call."""
        for memo in (self._base, self._diff, self._conflicts):
            memo.end_round()

    async def _find_base(self, tip: str, head: str) -> str | None:
        try:
            return await self._repository.merge_base(tip, head)
        except Refusal as refusal:
            if refusal.code == "unrelated_histories":
                return None
            raise

    async def _find_diff(self, base: str, head: str) -> _Diff:
        options = ("-r", "-t", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
        fields = await self._repository.git.fields("diff-tree", *options, base, head, "--")
        entries = [
            (modes[1:7], modes[8:14], path)
            for modes, path in zip(fields[::2], fields[1::2], strict=True)
        ]
        return _Diff(
            changed=_footprint([(new, path) for _, new, path in entries]),
            added=_footprint([(new, path) for old, new, path in entries if old == _NOTHING]),
            removed=_footprint([(new, path) for _, new, path in entries if new == _NOTHING]),
        )

    async def _find_conflicts(self, ours: str, theirs: str) -> frozenset[str]:
        try:
            await self._merge(ours, theirs)
        except Conflict as conflict:
            # Git sets a file that is in a folder's way aside, under its side's name.
            paths = conflict.paths
            return frozenset(p.removesuffix("~HEAD").removesuffix(f"~{theirs}") for p in paths)
        except GitError as error:
            # One odd pair must not hold up the others, and the real merge will report it.
            logger.warning("The trial merge of %.12s and %.12s failed: %s", ours, theirs, error)
        return frozenset()

    async def _merge(self, ours: str, theirs: str) -> None:
        config = await self._repository.config()
        async with self._worktrees.lock(self._scratch):
            try:
                git = await borrow(self._repository, config, self._scratch)
                # What a trial writes is rubbish, so it stays out of the owner's objects.
                git = git.using(
                    GIT_OBJECT_DIRECTORY=self._scratch / ".git/objects",
                    GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(
                        str(self._repository.common_dir / "objects")
                    ),
                )
                await merged_tree(git, ours, theirs)
            finally:
                await on_disk(remove, self._scratch)


def _footprint(modes_and_paths: list[tuple[str, str]]) -> Footprint:
    return Footprint(
        frozenset(path for mode, path in modes_and_paths if mode != _FOLDER),
        frozenset(path for mode, path in modes_and_paths if mode == _FOLDER),
    )
