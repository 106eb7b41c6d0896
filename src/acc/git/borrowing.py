"""A new repository that reads another's objects, tags and settings, and writes only its own."""

import os
import shutil
from pathlib import Path

from acc.git import lfs
from acc.git.files import on_disk, write
from acc.git.process import SLOW, Git, quoted


def at(folder: Path, git_dir: Path) -> Git:
    return Git(folder).using(GIT_DIR=git_dir, GIT_WORK_TREE=folder)


async def check_out(lender: Path, commit: str, folder: Path, git_dir: Path) -> None:
    """`folder` is there, and `git_dir` holds nothing that git reads. Large files are pointers."""
    git = at(folder, git_dir).using(lfs.OFF, GIT_DEFAULT_REF_FORMAT="files")
    await git("init", "-q", "--template=", f"--object-format=sha{1 if len(commit) == 40 else 256}")
    query = ("--format=%(objectname) %(refname)", "refs/tags", "refs/remotes")
    refs = await at(lender, lender)("for-each-ref", *query)
    await on_disk(_link, lender, git_dir, os.fsdecode(refs))
    await git("update-ref", "--no-deref", "HEAD", commit)
    await git("read-tree", "--reset", "-u", "HEAD", limit=SLOW)


def _link(lender: Path, git_dir: Path, refs: str) -> None:
    write(git_dir / "objects/info/alternates", quoted(str(lender / "objects")) + "\n")
    write(git_dir / "packed-refs", refs)
    own = os.fsdecode((git_dir / "config").read_bytes())
    write(git_dir / "config", f"[include]\n\tpath = {quoted(str(lender / 'config'))}\n{own}")
    (git_dir / "info").mkdir(exist_ok=True)
    for name in ("shallow", "info/exclude"):
        if (lender / name).is_file():
            shutil.copyfile(lender / name, git_dir / name)
