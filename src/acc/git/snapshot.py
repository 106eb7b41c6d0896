"""Turns a folder's uncommitted work into trees, in an index of our own.

That index starts with no flags and no cached times, so no edit can hide behind either. `git add`
and `git status` are no use here, since they run git inside submodules, under the agent's config.
"""

import os
from collections.abc import Callable, Collection, Iterable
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
    private: Collection[str],
    is_set_ups: Callable[[Path], bool],
) -> Snapshot:
    """`entries` are those of its own index. That may be gone, and so may its folder.

    No tree holds a `private` path, or an untracked file that is as set-up made it.
    """
    await on_disk(remove, index)
    top = folder or index.parent
    git = Git(top, git.variables, git.settings).using(GIT_INDEX_FILE=index, GIT_WORK_TREE=top)
    committed = staged = await tree_without(git, head, private)
    if entries is not None:
        await git("read-tree", "--empty")
        await _update(git, await in_thread(_resolved, entries), "--index-info")
        await _remove(git, private)
        staged = await _tree(git)
    repositories = await _add_files(git, folder, private, is_set_ups) if folder else []
    files = await _tree(git) if folder else committed
    trees = {"files": files} if files != committed else {}
    if staged not in (committed, files):
        trees["staged"] = staged
    return Snapshot(head, trees, repositories)


async def tree_without(git: Git, commit: str | None, paths: Collection[str]) -> str:
    """It overwrites git's index."""
    await git("read-tree", commit or "--empty", limit=SLOW)
    await _remove(git, paths)
    return await _tree(git)


async def _add_files(
    git: Git, folder: Path, private: Collection[str], is_set_ups: Callable[[Path], bool]
) -> list[str]:
    tracked = os.fsdecode(await git("ls-files", "--stage", "-z", limit=SLOW)).split("\0")[:-1]
    await _remove(git, await in_thread(_gone, folder, tracked))
    kept, new = await _names(git, "--cached"), await _names(git, "--others", "--exclude-standard")
    # One that ends in a slash is a repository, and not a submodule.
    files = (name for name in new if not (name.endswith("/") or name in private))
    work = await in_thread(lambda: [name for name in files if not is_set_ups(folder / name)])
    await _update(git, work + kept, "--add", "--replace", "--stdin")
    return await in_thread(_repositories, folder, new + kept)


async def _names(git: Git, *options: str) -> list[str]:
    return os.fsdecode(await git("ls-files", "-z", *options, limit=SLOW)).split("\0")[:-1]


async def _remove(git: Git, names: Collection[str]) -> None:
    if names:
        await _update(git, names, "--force-remove", "--stdin")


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
