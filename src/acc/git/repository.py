"""The owner's repository: its branches and history."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from acc.errors import Refusal, Unavailable
from acc.git.process import Git
from acc.git.threads import in_thread

HEADS = "refs/heads/"

# Where a rebase or a bisection names the branches that it will come back to.
_IN_PROGRESS = (
    "rebase-merge/head-name",
    "rebase-merge/update-refs",
    "rebase-apply/head-name",
    "BISECT_START",
)


class Commit(NamedTuple):
    sha: str
    message: str


class Repository:
    def __init__(self, root: Path, common_dir: Path) -> None:
        self.root = root
        self.common_dir = common_dir
        self.git = Git(root, {"GIT_DIR": common_dir})

    async def head(self) -> str | None:
        """The commit of the owner's checkout, which may itself be a linked worktree."""
        return await Git(self.root).line("rev-parse", "-q", "--verify", "HEAD", ok=(0, 1)) or None

    async def config(self) -> dict[str, str]:
        """The owner's settings, by lower-case name."""
        fields = await self.git.fields("config", "--list", "--show-scope", "-z")
        settings = {}
        for scope, entry in zip(fields[::2], fields[1::2], strict=True):
            key, has_value, value = entry.partition("\n")
            if scope != "command":  # those are our own
                settings[key] = value if has_value else "true"
        return settings

    async def branches(self, prefix: str = "") -> dict[str, str]:
        """Each branch's tip."""
        listing = await self.git.line(
            "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", HEADS + prefix
        )
        tips = (line.split(" ") for line in listing.split("\n") if line)
        return {name: sha for sha, name in tips}

    async def branch_tip(self, branch: str) -> str | None:
        # `rev-parse` would take a tag of the same name for a missing branch.
        return (await self.branches(branch)).get(branch)

    async def move_branch(self, branch: str, new: str, old: str | None) -> None:
        """Move it only if it is at `old`, or create it if that is None. Safe to repeat."""
        if await self.branch_tip(branch) == new:
            return
        await self.require_unused(branch)
        # Without --no-deref, a branch that was made a symbolic ref would move its target.
        await self.git(
            "update-ref", "--no-deref", "-m", "acc: move", HEADS + branch, new, old or ""
        )

    async def require_unused(self, branch: str) -> None:
        if place := await self._checkout_of(branch) or await in_thread(self._rebase_of, branch):
            raise Unavailable(
                "branch_checked_out",
                f"The branch {branch} is in use in {place}.",
                "Finish any rebase or bisection there, and switch to another branch.",
            )

    async def keep(self, name: str, sha: str) -> str:
        """Give a commit a ref, so that it is never collected."""
        ref = f"refs/acc/{name}"
        await self.git("update-ref", "--no-deref", "--", ref, sha)
        return ref

    async def merge_base(self, a: str, b: str) -> str:
        if base := await self.git.line("merge-base", "--", a, b, ok=(0, 1)):
            return base
        raise Refusal(
            "unrelated_histories",
            f"The commits {a[:12]} and {b[:12]} share no history.",
            "Redo the work on top of the integration branch.",
        )

    async def changed_paths(self, base: str, head: str) -> list[str]:
        options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
        return await self.git.fields("diff-tree", *options, "--end-of-options", base, head, "--")

    async def touched_paths(self, head: str, *, excluding: Sequence[str]) -> list[str]:
        """What any commit on the way changed, even if a later one put it back."""
        shas = await self.git("rev-list", head, *(f"^{sha}" for sha in excluding), "--")
        options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
        # Of a merge, -c gives what differs from every parent, which is the merger's own doing.
        query = ("diff-tree", "--stdin", "--no-commit-id", "--root", "-c", *options)
        return sorted(set(os.fsdecode(await self.git(*query, stdin=shas)).split("\0")) - {""})

    async def commits(self, head: str, *, excluding: Sequence[str]) -> list[Commit]:
        """Those that `head` reaches and none of `excluding` does, newest first."""
        options = ("--date-order", "--no-commit-header", "--encoding=UTF-8", "--format=%x00%H %B")
        revisions = "\n".join([head, *(f"^{sha}" for sha in excluding), ""])
        output = await self.git("rev-list", *options, "--stdin", stdin=os.fsencode(revisions))
        entries = (entry.partition(" ") for entry in output.decode(errors="replace").split("\0"))
        return [Commit(sha, message.rstrip("\n")) for sha, _, message in entries if sha]

    async def committers(self, head: str, *, excluding: str) -> list[tuple[str, str]]:
        """Each commit's SHA and committer, oldest first."""
        options = ("--reverse", "--no-commit-header", "--format=%H %cn")
        lines = await self.git.line("rev-list", *options, head, f"^{excluding}", "--")
        return [(line.partition(" ")[0], line.partition(" ")[2]) for line in lines.splitlines()]

    async def reaches(self, head: str, sha: str) -> bool:
        return await self.git.line("merge-base", "--", head, sha, ok=(0, 1, 128)) == sha

    async def _checkout_of(self, branch: str) -> str | None:
        for entry in (await self.git.line("worktree", "list", "--porcelain")).split("\n\n"):
            lines = entry.split("\n")
            if f"branch {HEADS}{branch}" in lines:
                return lines[0].removeprefix("worktree ")
        return None

    def _rebase_of(self, branch: str) -> str | None:
        names = {os.fsencode(branch), os.fsencode(HEADS + branch)}
        for git_dir in (self.common_dir, *self.common_dir.glob("worktrees/*")):
            for file in (git_dir / name for name in _IN_PROGRESS):
                with suppress(FileNotFoundError):  # it may end while we look
                    if file.is_file() and names.intersection(file.read_bytes().split()):
                        return str(git_dir)
        return None


def identity(config: Mapping[str, str]) -> dict[str, str]:
    """Whom commits are by: the owner, if git knows them."""
    return {
        "user.name": config.get("user.name") or "One Connect",
        "user.email": config.get("user.email") or os.environ.get("EMAIL") or "acc@localhost",
    }
