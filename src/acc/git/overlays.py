"""Reading both sides of a change, and making commits that mix them."""

import io
import os
import tempfile
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from acc.git.process import SLOW
from acc.git.repository import Repository

LARGEST = 1 << 20

# Fixed, so that the same tree is the same commit after a restart, and its run is not repeated.
_STAMP = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in [("NAME", "One Connect"), ("EMAIL", "acc@localhost"), ("DATE", "@0 +0000")]
}


class Entry(NamedTuple):
    mode: str
    oid: str

    @property
    def exists(self) -> bool:
        return self.mode != "000000"


async def differences(
    repository: Repository, base: str, head: str
) -> tuple[dict[str, Entry], dict[str, Entry]]:
    """Each changed path, as it was and as it is."""
    options = ("-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
    fields = await repository.git.fields("diff-tree", *options, base, head, "--")
    old, new = {}, {}
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_oid, new_oid, _ = details.lstrip(":").split()
        old[path], new[path] = Entry(old_mode, old_oid), Entry(new_mode, new_oid)
    return old, new


async def contents(repository: Repository, names: Iterable[str]) -> dict[str, bytes]:
    """By object id or `SHA:path`. What is missing, too large or no file is left out."""
    asked = list(dict.fromkeys(names))
    if not asked:
        return {}
    sizes = await repository.git("cat-file", "--batch-check", stdin=_lines(asked), limit=SLOW)
    found = {
        name: answer[0].decode()
        for name, answer in zip(asked, map(bytes.split, sizes.splitlines()), strict=True)
        if answer[-2:-1] == [b"blob"] and answer[-1].isdigit() and int(answer[-1]) <= LARGEST
    }
    request = _lines(found.values())
    blobs = io.BytesIO(await repository.git("cat-file", "--batch", stdin=request, limit=SLOW))
    return {name: blobs.read(int(blobs.readline().split()[2]) + 1)[:-1] for name in found}


async def store(repository: Repository, content: bytes) -> Entry:
    oid = await repository.git("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
    return Entry("100644", oid.decode().strip())


async def commit(repository: Repository, onto: str, entries: Mapping[str, Entry]) -> str:
    """`onto`, with these paths replaced or removed. No ref names the result."""
    ordered = sorted(entries.items(), key=lambda each: each[1].exists)
    listing = "".join(f"{entry.mode} {entry.oid}\t{path}\0" for path, entry in ordered)
    with tempfile.TemporaryDirectory() as folder:
        settings = {"core.splitIndex": "false", "core.sparseCheckout": "false"}
        git = repository.git.using(settings, GIT_INDEX_FILE=f"{folder}/index", **_STAMP)
        await git("read-tree", onto, limit=SLOW)
        await git("update-index", "-z", "--index-info", stdin=os.fsencode(listing), limit=SLOW)
        tree = await git.line("write-tree")
    return await git.line("commit-tree", "--no-gpg-sign", tree, "-p", onto, "-m", "Probe")


def _lines(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))
