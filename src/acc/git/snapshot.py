"""Turns a folder's uncommitted work into trees, in an index of our own.

That index starts with no flags and no cached times, so no edit can hide behind either. `git add`
and `git status` are no use here, since they run git inside submodules, under the agent's config.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from acc.git.files import is_folder, on_disk, remove
from acc.git.process import SLOW, Git
from acc.git.threads import in_thread

_SUBMODULE = "160000"


class Snapshot(NamedTuple):
    head: str | None
    trees: dict[str, str]
    """`files` and `staged`, each only if it holds something new."""
    repositories: list[str]
    """Submodules and nested repositories, whose work the trees may lack."""


async def snapshot(
    git: Git,
    index: Path,
    folder: Path | None,
    head: str | None,
    entries: bytes | None,
    skip: Sequence[str],
) -> Snapshot:
    """`entries` are those of its own index. That may be gone, and so may its folder."""
    await on_disk(remove, index)
    top = folder or index.parent
    git = Git(top, git.variables, git.settings).using(GIT_INDEX_FILE=index, GIT_WORK_TREE=top)
    await git("read-tree", head or "--empty", limit=SLOW)
    committed = staged = await _tree(git)
    if entries is not None:
        await git("read-tree", "--empty")
        await _update(git, await in_thread(_resolved, entries), "--index-info")
        staged = await _tree(git)
    repositories = await _add_files(git, folder, skip) if folder else []
    files = await _tree(git) if folder else committed
    trees = {"files": files} if files != committed else {}
    if staged not in (committed, files):
        trees["staged"] = staged
    return Snapshot(head, trees, repositories)


async def _add_files(git: Git, folder: Path, skip: Sequence[str]) -> list[str]:
    tracked = os.fsdecode(await git("ls-files", "--stage", "-z", limit=SLOW)).split("\0")[:-1]
    await _update(git, await in_thread(_gone, folder, tracked), "--force-remove", "--stdin")
    ignoring = ("--exclude-standard", *(f"--exclude={pattern}" for pattern in skip))
    listing = await git("ls-files", "-z", "--cached", "--others", *ignoring, limit=SLOW)
    names = os.fsdecode(listing).split("\0")[:-1]
    # One that ends in a slash is a repository, and not a submodule.
    files = (name for name in names if not name.endswith("/"))
    await _update(git, files, "--add", "--replace", "--stdin")
    return await in_thread(_repositories, folder, names)


async def _update(git: Git, lines: Iterable[str], *options: str) -> None:
    text = os.fsencode("".join(f"{line}\0" for line in lines))
    await git("update-index", "-z", *options, stdin=text, limit=SLOW)


async def _tree(git: Git) -> str:
    return (await git("write-tree", limit=SLOW)).decode().strip()


def _resolved(entries: bytes) -> list[str]:
    """A tree cannot hold a conflict, so it gets our side. The file has both."""
    rows = (entry.split(" ", 2) for entry in os.fsdecode(entries).split("\0")[:-1])
    return [f"{mode} {sha} 0{rest[1:]}" for mode, sha, rest in rows if rest[0] in "02"]


def _gone(folder: Path, entries: list[str]) -> list[str]:
    def is_there(mode: str, path: Path) -> bool:
        if os.path.realpath(path.parent) != str(path.parent):
            return False
        if mode == _SUBMODULE and is_folder(path):
            # Git does not look at files in a submodule that was never checked out.
            return os.path.lexists(path / ".git") or not os.listdir(path)
        return path.is_symlink() or path.is_file()

    top = folder.resolve()
    rows = ((entry[:6], entry.partition("\t")[2]) for entry in entries)
    return [name for mode, name in rows if not is_there(mode, top / name)]


def _repositories(folder: Path, names: list[str]) -> list[str]:
    """The outermost only. Git names none that was started in a folder with tracked files."""
    places: set[str] = set()
    for name in names:
        while name and name not in places:
            places.add(name)
            name = name.rpartition("/")[0]
    found = {
        Path(place)
        for place in places
        if is_folder(folder / place) and os.path.lexists(folder / place / ".git")
    }
    return sorted(str(place) for place in found if found.isdisjoint(place.parents))
