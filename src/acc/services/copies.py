"""The ignored files that the owner lists for copying into worktrees."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from pathspec import GitIgnoreSpec

from acc.errors import Refusal
from acc.git import lfs
from acc.git.files import create, is_folder, remove
from acc.git.paths import inside
from acc.git.process import SLOW, Git
from acc.git.threads import in_thread

MOST_FILES = 1000
MOST_MEGABYTES = 100


async def find(root: Path, globs: Sequence[str], forbidden: Sequence[Path]) -> dict[str, Path]:
    """Each one's name and real path. A link to a file counts as that file."""
    if not globs:
        return {}
    options = ("--ignored=matching", "--untracked-files=all", "--ignore-submodules=all")
    git = Git(root).using(lfs.OFF)
    listing = await git("status", "--porcelain", "-z", "--no-renames", *options, limit=SLOW)
    ignored = [entry[3:] for entry in os.fsdecode(listing).split("\0") if entry.startswith("!! ")]
    spec = GitIgnoreSpec.from_lines(globs)
    named = {part for glob in globs for part in glob.split("/")[:-1]} - {"**"}

    def matches(name: str) -> Iterator[tuple[str, Path]]:
        path = (root / name).resolve()
        if any(map(path.is_relative_to, forbidden)) or path.name == ".git":
            return
        if not is_folder(root / name):
            if spec.match_file(name) and path.is_file() and name.isprintable():
                yield name, path
            return
        # Or `.env` would bring along those of every package in node_modules.
        parts = name.split("/")
        if spec.match_file(f"{name}/") or any(fnmatchcase(p, n) for p in parts for n in named):
            for inner in sorted(os.listdir(path)):
                yield from matches(f"{name}/{inner}")

    def look() -> dict[str, Path]:
        found = (each for name in ignored for each in matches(name.removesuffix("/")))
        files = dict(islice(found, MOST_FILES + 1))
        size = sum(path.stat().st_size for path in files.values())
        if len(files) > MOST_FILES or size > MOST_MEGABYTES << 20:
            cause = f"`worktrees.copy` matches more than {MOST_FILES} files or {MOST_MEGABYTES} MB."
            raise Refusal("too_much_to_copy", cause, "List less, and let `setup` make the rest.")
        return files

    try:
        return await in_thread(look)
    except (OSError, RuntimeError) as error:  # the latter is a loop of links
        cause = f"What `worktrees.copy` lists could not be read: {error}."
        raise Refusal("copy_failed", cause, "Mend the file, or the list.") from error


def put(
    files: dict[str, Path], worktree: Path, copied: dict[str, int], tracked: Collection[str]
) -> None:
    """Copy what is missing, and renew what nobody has edited. `copied` is brought up to date."""
    for name, source in files.items():
        target = inside(worktree, name)
        if name in tracked:  # committed from an earlier worktree, and still private
            copied.setdefault(name, 0)
            continue
        if not target or any(map(Path.is_file, target.parents)):
            continue
        theirs = source.stat()
        ours = target.stat().st_mtime_ns if target.exists() else None
        if ours != theirs.st_mtime_ns and ours in (None, copied.get(name)):
            _copy(source, theirs, target)
        elif ours != theirs.st_mtime_ns:
            copied.setdefault(name, 0)
            continue
        copied[name] = target.stat().st_mtime_ns


def _copy(source: Path, status: os.stat_result, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(".acc-copy-draft")
    remove(draft)
    try:
        with source.open("rb") as content, create(draft, 0o600) as file:
            shutil.copyfileobj(content, file)
        draft.chmod(status.st_mode & 0o777)
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
        draft.replace(target)
    finally:
        remove(draft)
