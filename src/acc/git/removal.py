"""Removing a worktree, in steps that a crash may end anywhere. Callers hold its lock."""

import os
from pathlib import Path

from acc import trash
from acc.errors import Refusal
from acc.git import salvage, stand_in
from acc.git.files import on_disk, remove
from acc.git.repository import HEADS, Repository
from acc.git.worktrees import Worktrees, link_to_git_dir


class Removal:
    def __init__(self, worktrees: Worktrees, path: Path) -> None:
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self.path = path
        self.git_dir = worktrees.git_dir(path)

    def require_unlocked(self) -> None:
        if (self.git_dir / "locked").exists():
            raise Refusal("locked", "it is locked; `git worktree unlock` frees it")
        if stand_in.aside(self.path).exists():
            raise Refusal("set_aside", "its set-up was cut short; assigning it again restores it")

    async def save(self, branch: str | None) -> list[str]:
        """Returns all the refs that hold work from this path, an earlier cleanup's too."""
        filled = self._worktrees.is_filled(self.path)
        scratch = trash.beside(self.path)
        await on_disk(scratch.mkdir, mode=0o700, parents=True)
        try:
            saving = salvage.Salvage(self._repository, self.path, self.git_dir, scratch)
            await saving.save(filled=filled, branch=branch)
        finally:
            await on_disk(remove, scratch)
        query = ("for-each-ref", "--format=%(refname)", salvage.prefix(self.path))
        return (await self._repository.git.line(*query)).split()

    def drop_files(self) -> None:
        """First, since files that have lost their git dir would be taken up again as they are."""
        trash.put(self.path)

    def drop_git_dir(self) -> None:
        trash.put(self.git_dir, self._repository.common_dir)
        link_to_git_dir(self.path).unlink(missing_ok=True)


def names_on_disk(folder: Path) -> set[str]:
    """Of worktrees, whole or in part: the link to the git dir is the last thing to go."""
    names = os.listdir(folder) if folder.is_dir() else []
    return {name[1:].removesuffix(".git") if name[0] == "." else name for name in names}


async def require_merged(repository: Repository, sha: str, tip: str) -> None:
    if not await repository.reaches(tip, sha):
        raise Refusal("unmerged", "it has commits that are not merged")


async def delete_branch(repository: Repository, branch: str, sha: str) -> None:
    """Refused if it has moved, or is checked out."""
    await repository.require_unused(branch)
    await repository.git("update-ref", "--no-deref", "-d", HEADS + branch, sha)
