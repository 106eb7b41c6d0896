"""Building a merge commit without moving any branch.

The merge runs in a throwaway repository that shares only its objects with the owner's. There,
attributes, merge drivers and recorded resolutions have no say, and nothing is checked out.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from acc.git import signing
from acc.git.files import on_disk, remove, write
from acc.git.process import SLOW, Git, GitError, GitTimeout
from acc.git.repository import Repository, identity
from acc.git.worktrees import Worktrees

_PLAIN_MERGE = {
    "core.sparseCheckout": "true",
    "core.sparseCheckoutCone": "false",
    "index.sparse": "false",
    "merge.directoryRenames": "conflict",
    "merge.renormalize": "false",
    "rerere.enabled": "false",
}


class Conflict(Exception):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(paths)
        self.paths = paths


async def build(
    worktrees: Worktrees, scratch: Path, *, onto: str, head: str, message: str, brings: str = ""
) -> str:
    """The commit that merges `head` into `onto`. `brings` is upstream work that `head` holds."""
    repository, merged = worktrees.repository, await tree(worktrees, scratch, onto, head)
    if signing.is_on(await repository.config()):
        others = [onto, *filter(None, [brings])]
        if unsigned := await signing.unsigned(repository.git, head, excluding=others):
            message = f"{message.rstrip()}\n\nNot signed: {' '.join(sha[:12] for sha in unsigned)}"
    return await commit(repository, merged, [onto, head], message)


async def tree(worktrees: Worktrees, scratch: Path, onto: str, head: str) -> str:
    """Whatever is at `scratch` is deleted."""
    config = await worktrees.repository.config()
    async with worktrees.lock(scratch):
        try:
            return await merged_tree(
                await borrow(worktrees.repository, config, scratch), onto, head
            )
        finally:
            await on_disk(remove, scratch)


async def commit(repository: Repository, tree: str, parents: Sequence[str], message: str) -> str:
    """By the owner, and signed if they sign."""
    config = await repository.config()
    git = repository.git.using(identity(config) | {"i18n.commitEncoding": "UTF-8"})
    arguments = (tree, *(word for parent in parents for word in ("-p", parent)))
    if not signing.is_on(config):
        return (await git("commit-tree", *arguments, stdin=_text(message))).decode().strip()
    try:
        return await signing.commit(git, arguments, _text(message))
    except GitError as error:
        raise GitError(
            f"Signing the {'merge ' * (len(parents) > 1)}commit failed: {error.cause}",
            "Unlock your signing key so that it needs no passphrase now, then try again.",
        ) from error


async def borrow(repository: Repository, config: Mapping[str, str], scratch: Path) -> Git:
    await on_disk(_lay_out, scratch)
    object_format = config.get("extensions.objectformat", "sha1")
    await Git(scratch)("init", "-q", "--template=", f"--object-format={object_format}")
    # A partial clone needs its remotes, to fetch the blobs that it has not needed until now.
    transport = ("remote.", "url.", "http.", "credential.", "core.sshcommand")
    remotes = {key: value for key, value in config.items() if key.startswith(transport)}
    return Git(scratch).using(
        remotes | identity(config) | _PLAIN_MERGE,
        GIT_DIR=scratch / ".git",
        GIT_OBJECT_DIRECTORY=repository.common_dir / "objects",
        GIT_SHALLOW_FILE=repository.common_dir / "shallow",
    )


def _lay_out(scratch: Path) -> None:
    remove(scratch)
    info = scratch / ".git/info"
    info.mkdir(parents=True)
    write(info / "attributes", "* merge -filter -ident -text !working-tree-encoding\n")
    write(info / "sparse-checkout", "!/*\n")


async def merged_tree(git: Git, onto: str, head: str) -> str:
    await git("update-ref", "--no-deref", "HEAD", onto)
    await git("read-tree", "-m", "-u", "HEAD", limit=SLOW)
    options = ("--strategy=ort", "--no-ff", "--no-commit", "--no-verify-signatures", "--no-log")
    try:
        await git("merge", *options, "--", head, limit=SLOW)
    except GitTimeout:
        raise
    except GitError:
        # The exit status is the same for a conflict and a bad ref. Only a conflict gets this far.
        if await git.line("rev-parse", "-q", "--verify", "MERGE_HEAD", ok=(0, 1)):
            entries = await git.fields("ls-files", "--unmerged", "-z")
            raise Conflict(sorted({entry.partition("\t")[2] for entry in entries})) from None
        raise
    return await git.line("write-tree")


def _text(message: str) -> bytes:
    return (message.replace("\0", "").rstrip() + "\n").encode(errors="replace")
