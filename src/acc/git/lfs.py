"""Git LFS. We fill large files in ourselves, from the owner's store.

git-lfs would download from wherever an agent's `.lfsconfig` says, and would follow a link that an
agent left in the store.
"""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from acc.errors import Refusal
from acc.git.files import create, on_disk
from acc.git.paths import inside
from acc.git.process import SLOW, Git, GitError
from acc.git.threads import in_thread

ON = {
    "filter.lfs.clean": "git-lfs clean -- %f",
    "filter.lfs.smudge": "git-lfs smudge -- %f",
    "filter.lfs.process": "git-lfs filter-process",
    "filter.lfs.required": "true",
}
OFF = dict.fromkeys(ON, "")

_POINTER = re.compile(rb"version \S+/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n")
_POINTER_SIZES = range(120, 200)


def is_installed() -> bool:
    return shutil.which("git-lfs") is not None


def missing() -> Refusal:
    return Refusal(
        "no_git_lfs",
        "The repository has Git LFS files, and git-lfs is not installed.",
        "Install it, as with `sudo apt-get install git-lfs` or `brew install git-lfs`.",
    )


async def objects(git: Git, commit: str) -> set[str]:
    """The large files of a commit. It takes one call to see that there are none."""
    query = ("-l", "-F", "filter=lfs", commit, "--", ":(top,glob)**/.gitattributes")
    if not await git("grep", *query, ok=(0, 1), limit=SLOW):
        return set()
    listing = await git("ls-tree", "-r", "-l", "-z", "--full-tree", commit, limit=SLOW)
    blobs = await git("cat-file", "--batch", stdin=await in_thread(_small, listing), limit=SLOW)
    return {oid.decode() for oid in _POINTER.findall(blobs)}


async def store(git: Git, git_dir: Path) -> Path:
    """Where the repository keeps its large files."""
    return (git_dir / await git.line("config", "--default=lfs", "lfs.storage")).resolve()


def content(stores: Iterable[Path], blob: bytes) -> Path | None:
    """The file that a pointer stands for, if it has been fetched."""
    pointer = _POINTER.fullmatch(blob)
    found = (pointer and _stored(each, pointer[1].decode()) for each in stores)
    return next(filter(None, found), None)


async def fetch(git: Git, git_dir: Path, commit: str, wanted: set[str]) -> None:
    """Download what the store lacks. Only for a proved commit."""
    place = await store(git, git_dir)
    if await in_thread(lambda: all(_stored(place, oid) for oid in wanted)):
        return
    remotes = (await git.line("remote")).split()
    remote = remotes[0] if remotes and "origin" not in remotes else "origin"
    try:
        await git("lfs", "fetch", remote, commit, limit=SLOW)
    except GitError as error:
        cause = f"Git LFS files could not be downloaded: {error.cause}"
        raise Refusal("lfs_failed", cause, "Run `git lfs fetch` yourself.") from error


async def fill(git: Git, place: Path) -> None:
    """Give each pointer in git's work tree its content from the store at `place`."""
    names = await git.fields("ls-files", "-z", ":(attr:filter=lfs)")
    filled: list[str] = []

    def replace_pointers() -> None:
        for name in names:
            path = inside(git.cwd, name)
            if not (path and path.is_file() and path.stat().st_size in _POINTER_SIZES):
                continue
            if stored := content([place], path.read_bytes()):
                draft = path.with_name(".acc-lfs-draft")
                draft.unlink(missing_ok=True)
                with stored.open("rb") as source, create(draft, path.stat().st_mode) as file:
                    shutil.copyfileobj(source, file)
                draft.replace(path)
                filled.append(f"{name}\0")

    await on_disk(replace_pointers)
    if filled:  # or git would take them for changed, by their size
        git = git.using({"lfs.storage": str(place)})
        await git("update-index", "-z", "--stdin", stdin=os.fsencode("".join(filled)), limit=SLOW)


def _stored(place: Path, oid: str) -> Path | None:
    path = inside(place, f"objects/{oid[:2]}/{oid[2:4]}/{oid}")
    return path if path and path.is_file() else None


def _small(listing: bytes) -> bytes:
    entries = (line.split(maxsplit=4) for line in listing.split(b"\0")[:-1])
    return b"".join(
        e[2] + b"\n" for e in entries if e[1] == b"blob" and int(e[3]) in _POINTER_SIZES
    )
