"""A worktree's uncommitted edits, read and committed without running what an agent configured."""

import tempfile
from pathlib import Path

from acc.errors import Refusal
from acc.git import extras, lfs, merge
from acc.git.process import SLOW
from acc.git.repository import HEADS
from acc.git.snapshot import snapshot
from acc.git.worktrees import Worktrees

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


async def tree(worktrees: Worktrees, path: Path, head: str) -> str:
    """Its files without copies and set-up's output, or `head` if they do not differ."""
    if not await worktrees.uncommitted(path):
        return head
    theirs = await worktrees.wary_git(path)
    entries = await theirs("ls-files", "--stage", "-z", limit=SLOW)
    ours = set(extras.read(worktrees.git_dir(path)).paths)

    def is_ours(file: Path) -> bool:
        return extras.covers(ours, str(file.relative_to(path)))

    git = worktrees.repository.git.using(lfs.ON if lfs.is_installed() else lfs.OFF)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".index-") as folder:
        found = await snapshot(git, Path(folder, "index"), path, head, entries, (), is_ours)
    return found.trees.get("files", head)


async def commit(worktrees: Worktrees, path: Path, branch: str, message: str) -> str:
    """Commits them all as the owner, if there are any, and returns the branch's tip."""
    repository = worktrees.repository
    await worktrees.reopen(path, branch)
    async with worktrees.lock(path):
        git = await worktrees.wary_git(path)
        if any((worktrees.git_dir(path) / name).exists() for name in _UNFINISHED):
            cause = f"A merge or a rebase is unfinished in {path}."
            raise Refusal("unfinished", cause, "Finish it with git, and submit again.")
        if await git.line("symbolic-ref", "-q", "HEAD", ok=(0, 1)) != HEADS + branch:
            raise Refusal("other_branch", f"{path} is not on {branch}.", "Switch back to it.")
        head = await git.line("rev-parse", "--verify", "HEAD")
        files = await tree(worktrees, path, head)
        if files == head:
            return head
        new = await merge.commit(repository, files, [head], message)
        await repository.git(
            "update-ref", "--no-deref", "-m", "acc: submit", HEADS + branch, new, head
        )
        await git("read-tree", "HEAD", limit=SLOW)
        return new
