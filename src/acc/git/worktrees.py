"""Agents' worktrees.

We write the three small files that link a worktree to its repository (gitrepository-layout(5))
in place of `git worktree add`, which fails when run in parallel, cannot resume, and picks a git
dir that only files in the agent's hands would lead us back to.
"""

import asyncio
import hashlib
import os
import re
from pathlib import Path
from weakref import WeakValueDictionary

from acc.errors import Refusal
from acc.git import extras, lfs
from acc.git.branches import CLAIM_FILE, Branches, read_claim
from acc.git.files import is_folder, on_disk, remove, write
from acc.git.process import SLOW, Git
from acc.git.repository import HEADS, Repository
from acc.git.submodules import Submodules

# In the git dir for as long as the worktree's files are still ours to overwrite.
_UNFINISHED = "acc-unfinished"


class Worktrees:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._branches = Branches(repository)
        self._locks: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()

    def git_dir(self, path: Path) -> Path:
        """Follows from the path alone, so it is known before the worktree exists."""
        digest = hashlib.sha256(os.fsencode(_real(path))).hexdigest()[:10]
        name = re.sub(r"[^A-Za-z0-9-]", "-", path.name)[:60]
        return self.repository.common_dir / "worktrees" / f"acc-{name}-{digest}"

    def lock(self, path: Path) -> asyncio.Lock:
        return self._locks.setdefault(_real(path), asyncio.Lock())

    async def create(self, path: Path, branch: str, start: str) -> str:
        """Make a worktree on a new branch, and return that branch's name. Safe to repeat."""
        git_dir = self.git_dir(path)
        async with self.lock(path):
            if self.is_filled(path):
                if not (claim := read_claim(git_dir)):
                    raise _in_the_way(path)
                await self._relink(path, claim.branch)
                return claim.branch
            try:
                claim = await self._branches.make(git_dir, branch, start)
                await self._fill(path, "symbolic-ref", "HEAD", HEADS + claim.branch)
            except Refusal:
                if await self._branches.undo(git_dir):
                    await self._discard(path)
                raise
            return claim.branch

    async def reopen(self, path: Path, branch: str) -> None:
        """Leave the worktree as it is, or make it again from its branch if it was deleted."""
        async with self.lock(path):
            if self.is_filled(path):
                await self._relink(path, branch)
                return
            if not await self.repository.branch_tip(branch):
                raise Refusal(
                    "branch_missing",
                    f"The worktree {path} and its branch {branch} are both gone.",
                    "Restore the branch, or assign the issue afresh.",
                )
            if not self.git_dir(path).exists():  # once pruned, git lets others take the branch
                await self.repository.require_unused(branch)
            await self._fill(path, "symbolic-ref", "HEAD", HEADS + branch)

    async def detach(self, path: Path, sha: str) -> None:
        """Hold exactly that commit and nothing else, whatever the last reviewer left."""
        git_dir = self.git_dir(path)
        async with self.lock(path):
            if read_claim(git_dir) or (self.is_filled(path) and not git_dir.is_dir()):
                raise _in_the_way(path)
            await self._fill(path, "update-ref", "--no-deref", "HEAD", sha)

    async def uncommitted(self, path: Path) -> list[str]:
        """Changed and untracked paths, but not the files that we put there ourselves."""
        if not self.is_filled(path):
            return []
        git = await self.wary_git(path)
        # `dirty` keeps git out of nested repositories, whose config the agent can write.
        options = ("--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
        entries = await git.fields("status", "--porcelain", "-z", *options)
        if (path / ".gitmodules").exists():
            entries += await Submodules(self.repository).changes(git, self.git_dir(path))
        ours = set(extras.read(self.git_dir(path)).paths)
        theirs = (e for e in entries if not (e.startswith("??") and extras.covers(ours, e[3:])))
        return sorted({entry[3:] for entry in theirs})

    async def wary_git(self, path: Path) -> Git:
        """Filters run outside the sandbox, so none may come from the worktree's own config."""
        return self._git(path).using(dict.fromkeys(await self._own_filters(path), ""))

    def _git(self, path: Path) -> Git:
        return Git(_real(path)).using(
            lfs.ON if lfs.is_installed() else lfs.OFF,
            GIT_DIR=self.git_dir(path),
            GIT_COMMON_DIR=self.repository.common_dir,
            GIT_WORK_TREE=_real(path),
        )

    def is_filled(self, path: Path) -> bool:
        """Whether the folder may hold somebody's work."""
        if not os.path.lexists(path) or (self.git_dir(path) / _UNFINISHED).exists():
            return False
        if not is_folder(path):
            raise _in_the_way(path)
        return bool(os.listdir(path))

    async def _fill(self, path: Path, *set_head: str) -> None:
        git = self._git(path).using(lfs.OFF)
        await on_disk(self._empty, path)
        await on_disk(self._link, path)
        await git(*set_head)
        await git("read-tree", "--reset", "-u", "HEAD", limit=SLOW)
        await on_disk(remove, self.git_dir(path) / _UNFINISHED)

    async def _relink(self, path: Path, branch: str) -> None:
        """Mend the links, and the git dir if it was pruned, touching none of the work."""
        await on_disk(self._link, path)
        if not (self.git_dir(path) / "index").exists():
            await self._git(path)("symbolic-ref", "HEAD", HEADS + branch)
            await self._git(path)("read-tree", "HEAD", limit=SLOW)

    async def _discard(self, path: Path) -> None:
        if (self.git_dir(path) / _UNFINISHED).exists():
            await on_disk(remove, path)
        await on_disk(remove, self.git_dir(path))
        await on_disk(remove, link_to_git_dir(path))

    async def _own_filters(self, path: Path) -> list[str]:
        own = self.git_dir(path) / "config.worktree"
        if not own.is_file():
            return []
        # Not --worktree: Claude Code's sandbox leaves this file where that extension is off.
        names = r"^(filter|lfs)\."
        query = (f"--file={own}", "--includes", "--name-only", "-z", "--get-regexp", names)
        return await self._git(path).fields("config", *query, ok=(0, 1))

    def _empty(self, path: Path) -> None:
        git_dir = self.git_dir(path)
        git_dir.mkdir(parents=True, exist_ok=True)
        write(git_dir / _UNFINISHED, "")
        remove(path)
        path.mkdir(parents=True)
        # The reflog and the submodules may be all that still leads to some commits.
        for name in set(os.listdir(git_dir)) - {_UNFINISHED, CLAIM_FILE, "logs", "modules"}:
            remove(git_dir / name)

    def _link(self, path: Path) -> None:
        git_dir = self.git_dir(path)
        git_dir.mkdir(parents=True, exist_ok=True)
        if not (git_dir / "HEAD").exists():
            write(git_dir / "HEAD", f"ref: {HEADS}{git_dir.name}\n")  # git needs one to set one
        if (self.repository.common_dir / "reftable").is_dir():
            (git_dir / "reftable").mkdir(exist_ok=True)
        write(git_dir / "commondir", "../..\n")
        # Where Claude Code sees a linked worktree, its sandbox opens the owner's whole git folder,
        # and a `commondir` file dropped there runs code outside. It does not see through a link.
        link = link_to_git_dir(path)
        if not (link.is_symlink() and link.readlink() == git_dir):
            remove(link)
            link.symlink_to(git_dir)
        write(path / ".git", f"gitdir: {link}\n")
        # Last, since this is what makes other git commands notice the worktree.
        write(git_dir / "gitdir", f"{_real(path)}/.git\n")


def _real(path: Path) -> Path:
    return path.parent.resolve() / path.name


def link_to_git_dir(path: Path) -> Path:
    return _real(path).with_name(f".{path.name}.git")


def _in_the_way(path: Path) -> Refusal:
    return Refusal(
        "worktree_in_the_way", f"{path} holds other work.", "Move that folder somewhere else."
    )
