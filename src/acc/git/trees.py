"""Moving changes between trees, with no checkout. Any commit may stand for its tree."""

import os
from collections.abc import Iterable, Set
from pathlib import Path

from acc.core.changes import Step
from acc.git import merge
from acc.git.files import on_disk, remove
from acc.git.process import SLOW
from acc.git.worktrees import Worktrees

_NOBODY = {"user.name": "One Connect", "user.email": "acc@localhost"}


class Trees:
    def __init__(self, worktrees: Worktrees, scratch: Path) -> None:
        self.repository = worktrees.repository
        self._worktrees = worktrees
        self._scratch = scratch

    async def of(self, commit: str) -> str:
        return await self.repository.git.line("rev-parse", "--verify", f"{commit}^{{tree}}")

    async def merged(self, ours: str, theirs: str) -> str:
        return await merge.tree(self._worktrees, self._scratch, ours, theirs)

    async def apply(self, tree: str, steps: Iterable[Step]) -> str:
        """Raises merge.Conflict."""
        tree = await self.of(tree)
        for step in steps:
            before, after = [await self.of(each) for each in step]
            if tree in (before, after):
                tree = after
            elif before != after:
                # Commits with that one parent make git take it for the base.
                base = await self._commit(before)
                tree = await self.merged(
                    await self._commit(tree, base), await self._commit(after, base)
                )
        return tree

    async def undo(self, tree: str, steps: Iterable[Step]) -> str:
        return await self.apply(tree, [(after, before) for before, after in steps][::-1])

    async def with_paths(self, tree: str, source: str, paths: Set[str]) -> str:
        """`tree`, but with those paths as they are in `source`."""
        options = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
        fields = await self.repository.git.fields("diff-tree", *options, tree, source, "--")
        entries = "".join(
            f"{modes.split()[1]} {modes.split()[3]}\t{path}\0"
            for modes, path in zip(fields[::2], fields[1::2], strict=True)
            if path in paths
        )
        index = self._scratch.with_suffix(".index")
        git = self.repository.git.using({"core.splitIndex": "false"}, GIT_INDEX_FILE=index)
        async with self._worktrees.lock(index):
            try:
                await git("read-tree", tree, limit=SLOW)
                await git("update-index", "-z", "--index-info", stdin=os.fsencode(entries))
                return await git.line("write-tree")
            finally:
                await on_disk(remove, index)

    async def _commit(self, tree: str, parent: str = "") -> str:
        parents = ("-p", parent) if parent else ()
        return await self.repository.git.using(_NOBODY).line(
            "commit-tree", tree, *parents, "-m", "-"
        )
