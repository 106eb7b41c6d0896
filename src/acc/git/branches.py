"""Making a worktree's branch exactly once, and never taking over somebody else's."""

import asyncio
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from acc.git.files import on_disk, remove, write
from acc.git.repository import HEADS, Repository

CLAIM_FILE = "acc-branch"


class Claim(NamedTuple):
    """The branch that a worktree is about to get, noted in its git dir before it is made."""

    branch: str
    start: str


class Branches:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._lock = asyncio.Lock()

    async def make(self, git_dir: Path, wanted: str, start: str) -> Claim:
        """The branch that was made for this git dir earlier, or else a new one."""
        claim = read_claim(git_dir)
        async with self._lock:
            taken = await self._repository.branches()
            if claim and claim.branch in taken and await self._made_for(git_dir, claim.branch):
                return claim
            fresh = Claim(free_name(wanted, taken), start)
            ref = HEADS + fresh.branch
            if claim and claim.branch == fresh.branch:  # a killed attempt may have left its lock
                await on_disk(remove, self._repository.common_dir / f"{ref}.lock")
            await on_disk(_write_claim, git_dir, fresh)
            await self._repository.git(
                "update-ref", "--no-deref", "--create-reflog", "-m", _mark(git_dir), ref, start, ""
            )
            return fresh

    async def undo(self, git_dir: Path) -> bool:
        """Delete the branch that was made for this git dir. False if it has commits, and stays."""
        claim = read_claim(git_dir)
        async with self._lock:
            tip = claim and await self._repository.branch_tip(claim.branch)
            if not (claim and tip and await self._made_for(git_dir, claim.branch)):
                return True
            if tip != claim.start:
                return False
            await self._repository.git("update-ref", "--no-deref", "-d", HEADS + claim.branch, tip)
            return True

    async def _made_for(self, git_dir: Path, branch: str) -> bool:
        """A claim is only an intent. The reflog says who really made the branch."""
        log = await self._repository.git.line("log", "-g", "--format=%gs", HEADS + branch, "--")
        return _mark(git_dir) in log.split("\n")


def read_claim(git_dir: Path) -> Claim | None:
    file = git_dir / CLAIM_FILE
    if not file.is_file():
        return None
    start, _, branch = file.read_text("utf-8", "replace").partition(" ")
    return Claim(branch, start)


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """Branches are files: `a` blocks `a/b` and the reverse, and macOS takes `A` for `a`."""
    files = {name.casefold() for name in taken}
    *parents, leaf = wanted.split("/")
    at_its_depth = {"/".join(name.split("/")[: len(parents) + 1]) for name in files}
    prefix = ""
    for parent in parents:
        prefix = _numbered(prefix + parent, files) + "/"
    return _numbered(prefix + leaf, at_its_depth)


def _numbered(name: str, taken: set[str]) -> str:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name.casefold() not in taken)


def _write_claim(git_dir: Path, claim: Claim) -> None:
    git_dir.mkdir(parents=True, exist_ok=True)
    write(git_dir / CLAIM_FILE, f"{claim.start} {claim.branch}")


def _mark(git_dir: Path) -> str:
    return f"acc: created for {git_dir.name}"
