"""What a receipt says of git's objects, read in the same way by its writer and its verifier."""

import hashlib

from acc.core.names import printable
from acc.git.process import SLOW
from acc.git.repository import Repository
from acc.receipts.statement import Commit, Diff

_RAW = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
_PATCH = ("-r", "-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--full-index")
_SIGNS = ("--output-indicator-new=>", "--output-indicator-old=<", "--diff-algorithm=myers")


async def commit(repository: Repository, sha: str) -> Commit | None:
    """From the object itself, which names its parents in a shallow clone too."""
    git = repository.git.using(GIT_NO_LAZY_FETCH="1")
    answer = await git("cat-file", "--batch", stdin=f"{sha}\n".encode(), ok=(0, 128))
    header, *lines = answer.partition(b"\n\n")[0].decode(errors="replace").split("\n")
    if header.split()[:2] != [sha, "commit"]:
        return None
    parents = [line.removeprefix("parent ") for line in lines if line.startswith("parent ")]
    return Commit(sha, lines[0].removeprefix("tree "), parents)


async def files(repository: Repository, before: str, after: str) -> dict[str, str]:
    fields = await repository.git.fields("diff-tree", *_RAW, before, after, "--")
    entries = zip(map(str.split, fields[::2]), fields[1::2], strict=True)
    return {printable(path): "" if e[4] == "D" else f"{e[1]} {e[3]}" for e, path in entries}


async def diff(repository: Repository, before: str, after: str) -> Diff:
    """Its digest leaves out line numbers and context, which a rebase changes."""
    git = repository.git.using({"core.quotePath": "true"})
    patch = await git("diff-tree", *_PATCH, *_SIGNS, before, after, "--", limit=SLOW)
    digest, index = hashlib.sha256(), b""
    for line in patch.split(b"\n"):
        if line.startswith(b"index "):
            index = line
        elif line.startswith(b"Binary files "):
            digest.update(index + b"\n")
        elif line.startswith((b">", b"<", b"diff ", b"new ", b"deleted ", b"\\")):
            digest.update(line + b"\n")
    return Diff(await files(repository, before, after), digest.hexdigest())
