"""Holds a receipt against the commits that this repository has."""

import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from acc.core.quoting import listed
from acc.core.verification import VerificationFinding, failed, ok, warning
from acc.git import merge
from acc.git.process import GitError, quoted
from acc.git.repository import Repository
from acc.receipts import objects
from acc.receipts.consistency import Changed
from acc.receipts.statement import Commit, Predicate, Role

Present = dict[Role, Commit]


async def present(repository: Repository, told: Predicate) -> Present:
    named = sorted(told.commits.items())
    found = {role: await objects.commit(repository, commit.sha) for role, commit in named}
    return {role: commit for role, commit in found.items() if commit}


async def changed(repository: Repository, told: Predicate, here: Present) -> Changed:
    """From git where it can tell, and else from the receipt's own list."""
    found: dict[Role, list[str]] = {}
    if told.diff:
        found[told.role] = list(told.diff.files)
    for role in told.in_force.keys() & here.keys():
        if (before := told.before(role)) and await objects.commit(repository, before):
            found[role] = await repository.changed_paths(before, here[role].sha)
    return found


async def examine(
    repository: Repository, told: Predicate, here: Present
) -> AsyncIterator[VerificationFinding]:
    wrong = [r for r, c in here.items() if told.commits[r] not in (c, Commit(c.sha))]
    for role in wrong:
        yield failed("commits", f"The {role} {here[role].sha[:12]} has another tree or parents.")
    if right := [role for role in here if role not in wrong]:
        yield ok("commits", f"Here, with the trees and parents stated: {listed([*right])}.")
    if absent := sorted(f"{r} {c.sha[:12]}" for r, c in told.commits.items() if r not in here):
        yield warning("commits", f"Not in this repository, so not checked: {listed(absent)}.")

    base, head = told.before("head"), told.commits["head"].sha
    is_shallow = (repository.common_dir / "shallow").exists()
    if "head" in here and not await repository.reaches(head, base):
        finding = warning if is_shallow else failed
        yield finding("commits", "The history here does not lead from the base to the head.")
    if "merge" in told.commits:
        if here.get("merge", told.work).parents != [told.before("merge"), head]:
            finding = failed if told.work.tree or "merge" in here else warning
            yield finding("merge", "The merge's parents are not the branch and the head.")
        elif here.keys() >= {"onto", "head", "merge"}:
            yield await _merge_again(repository, here)

    first: Role = "onto" if "merge" in told.commits else "base"
    if not told.diff and first in here and told.role in here:
        yield warning("commits", "It does not list the files that the work changes.")
    elif told.diff and first in here and told.role in here:
        diff = await objects.diff(repository, here[first].sha, told.work.sha)
        if diff.files != told.diff.files:
            yield failed("commits", f"The {told.role} changes other files than the receipt lists.")
        elif diff.lines != told.diff.lines:  # another version of git may line a diff up otherwise
            yield warning("commits", "The digest of the changed lines is another here.")


async def _merge_again(repository: Repository, here: Present) -> VerificationFinding:
    """Parents alone would not show a merge that drops the head's work, or adds its own."""
    with tempfile.TemporaryDirectory() as folder:
        git = await merge.borrow(repository, await repository.config(), Path(folder, "merge"))
        git = git.using(  # so that nothing is written to the repository
            GIT_OBJECT_DIRECTORY=Path(folder, "merge/.git/objects"),
            GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(str(repository.common_dir / "objects")),
        )
        try:
            tree = await merge.merged_tree(git, here["onto"].sha, here["head"].sha)
        except merge.Conflict:
            tree = ""
        except GitError as error:
            return warning("merge", f"The merge could not be repeated here: {error.cause}")
    if tree == here["merge"].tree:
        return ok("merge", "The merge holds the head: merging again gives the same tree.")
    return failed("merge", "The merge's tree is not what merging the head gives.")
