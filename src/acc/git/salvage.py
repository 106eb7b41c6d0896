"""Saves all that only a worktree holds, to refs in the owner's repository.

An agent can write the config of its worktree, and of any repository inside it. So those git dirs
are only read, by commands that start no program, and files are hashed under the owner's config.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from acc.errors import Refusal
from acc.git import extras, lfs
from acc.git.files import is_folder, on_disk
from acc.git.process import SLOW, Git, GitError, quoted
from acc.git.repository import Repository, identity
from acc.git.snapshot import Snapshot, snapshot, tree_without
from acc.git.threads import in_thread

_SHA = re.compile(rb"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")
_NAMES = ("HEAD", "ORIG_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "MERGE_AUTOSTASH")
# Where an unfinished merge or rebase names commits.
_UNFINISHED = ("MERGE_HEAD", "rebase-*/orig-head", "rebase-*/autostash")
_OWN_REFS = ("refs/worktree/", "refs/bisect/", "refs/rewritten/")
_OWN_STASH = ("own-stash/refs/stash", "own-stash/logs/refs/stash")
_SETTINGS = {
    "core.fsync": "committed",  # the originals are deleted next
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
    "index.sparse": "false",
}


def prefix(worktree: Path) -> str:
    return f"refs/acc/saved/{_slug(worktree.name)}/"


class Salvage:
    """One worktree's. Saving the same work again gives the same refs."""

    def __init__(self, repository: Repository, path: Path, git_dir: Path, scratch: Path) -> None:
        self._repository = repository
        self._path = path
        self._git_dir = git_dir
        self._scratch = scratch
        self._ours = extras.read(git_dir)
        self._left = set(self._ours.left)
        self._git = repository.git.using(_SETTINGS | (lfs.ON if lfs.is_installed() else lfs.OFF))
        self._visited: set[Path] = set()

    async def save(self, *, filled: bool, branch: str | None) -> None:
        """Raises a Refusal if anything could not be saved."""
        self._git = self._git.using(identity(await self._repository.config()))
        theirs = None
        if (self._git_dir / "HEAD").exists():
            theirs = self._reader(self._git_dir).using(GIT_COMMON_DIR=self._repository.common_dir)
            head = await _head(theirs)
        else:  # it was pruned
            head = await self._repository.branch_tip(branch) if branch else None
        index = await _index(theirs, self._git_dir)
        found = await self._snapshot(self._git, self._path if filled else None, head, index)
        await self._keep(self._git, "", await _commit(self._git, found, parent=head))
        if theirs:
            await self._save_commits(theirs)
        await self._descend(self._path, found)
        await self._save_modules(self._git_dir)

    async def _save_commits(self, theirs: Git) -> None:
        stashes = await _commits(self._git, await _named_in(self._git_dir, _OWN_STASH))
        await self._keep(self._git, "", _by_kind("stash", stashes))
        commits = await _commits(self._git, await _visited(theirs, self._git_dir, _OWN_REFS))
        held = ("--branches", "--tags", f"--glob={prefix(self._path)}*")
        await self._keep(self._git, "", _by_kind("commits", await _tips(self._git, commits, held)))

    async def _descend(self, folder: Path, found: Snapshot) -> None:
        for name in found.repositories:
            nested = folder / name
            place = nested.relative_to(self._path)
            await self._save_nested(nested / ".git", nested, self._repository.root / place / ".git")

    async def _save_modules(self, git_dir: Path) -> None:
        """A submodule's commits outlive its folder."""
        for module in await in_thread(_git_dirs, git_dir / "modules"):
            if module.resolve() not in self._visited:
                twin = self._repository.common_dir / module.relative_to(git_dir)
                await self._save_nested(module, None, twin)

    async def _save_nested(self, dot_git: Path, folder: Path | None, twin: Path) -> None:
        """`twin` is where the owner would have the same repository."""
        place = os.path.relpath(folder, self._path) if folder else dot_git.name
        try:
            theirs = self._reader(dot_git)
            git_dir = await _git_path(theirs, ".")
            self._visited.add(git_dir)
            # New objects go to a store of our own, so that a clean one adds none to the owner's.
            await on_disk((self._scratch / "objects").mkdir, exist_ok=True)
            git = self._git.using(
                GIT_OBJECT_DIRECTORY=self._scratch / "objects",
                GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(str(await _git_path(theirs, "objects"))),
            )
            index = await _index(theirs, git_dir)
            found = await self._snapshot(git, folder, await _head(theirs), index)
            work = await _commit(git, found, parent=None)
            if any(git_dir.is_relative_to(ours.resolve()) for ours in (self._path, self._git_dir)):
                work |= await self._nested_commits(theirs, git_dir, twin)
            await self._keep(git, f"{_slug(place)}/", work)
        except GitError as error:
            raise Refusal("unsaved", f"{place} cannot be saved: {error.cause}") from error
        if folder:
            await self._descend(folder, found)
        await self._save_modules(git_dir)

    async def _nested_commits(self, theirs: Git, git_dir: Path, twin: Path) -> dict[str, str]:
        stashes = await _reflog(theirs, "refs/stash")
        commits = await _commits(theirs, await _visited(theirs, git_dir, ["refs/heads/"]))
        fetched = await _commits(theirs, await _named_in(git_dir, ["FETCH_HEAD", "shallow"]))
        fetched += await _commits(self._lenders(git_dir), commits)
        if twin.exists():
            fetched += await _commits(self._reader(twin), commits)
        work = _by_kind("stash", stashes)
        work |= _by_kind("commits", await _tips(theirs, commits, ["--remotes", *fetched, *stashes]))
        if work and (git_dir / "shallow").exists():
            raise GitError("it has commits of its own, and is a shallow clone.")
        if work and any(git_dir.glob("lfs/objects/*/*/*")):
            raise GitError("it has commits of its own, and files in Git LFS.")
        return work

    async def _snapshot(
        self, git: Git, folder: Path | None, head: str | None, index: bytes | None
    ) -> Snapshot:
        private = self._ours.copied if git is self._git else ()
        scratch = self._scratch / "index"
        return await snapshot(git, scratch, folder, head, index, private, self._is_set_ups)

    def _is_set_ups(self, file: Path) -> bool:
        """Set-up makes it again. A file's time of change cannot be set, or survive a move."""
        if not extras.covers(self._left, str(file.relative_to(self._path))):
            return False
        changed = file.lstat().st_ctime_ns
        return any(began <= changed <= ended for began, ended in self._ours.times)

    async def _keep(self, source: Git, place: str, work: dict[str, str]) -> None:
        if work and source is not self._git:
            await self._take(source, work.values())
        for name, sha in work.items():
            kept = await self._without_copies(sha) if source is self._git else sha
            await self._git("update-ref", "--no-deref", f"{prefix(self._path)}{place}{name}", kept)

    async def _without_copies(self, tip: str) -> str:
        """Commits on no branch are made again if they hold a copied file, as an undone one may."""
        if not self._ours.copied:
            return tip
        git = self._git.using(GIT_INDEX_FILE=self._scratch / "index")
        held = ("--not", "--branches", "--tags", "--remotes")
        query = ("--reverse", "--topo-order", "--format=%T %P", tip, *held, "--")
        lines = (await git.line("rev-list", *query)).splitlines()
        new: dict[str, str] = {}
        for heading, details in zip(lines[::2], lines[1::2], strict=True):
            sha, (tree, *parents) = heading.split()[1], details.split()
            clean = await tree_without(git, sha, self._ours.copied)
            if clean != tree or new.keys() & parents:
                message = (await git("cat-file", "commit", sha)).partition(b"\n\n")[2]
                options = [word for each in parents for word in ("-p", new.get(each, each))]
                made = await git("commit-tree", "--no-gpg-sign", *options, clean, stdin=message)
                new[sha] = made.decode().strip()
        return new.get(tip, tip)

    async def _take(self, source: Git, commits: Iterable[str]) -> None:
        """Copy commits, with all that they lead to. It fails if any of that is missing."""
        # Git drafts a pack in its own store, which must be on the file system that it ends on.
        alternates = source.variables["GIT_ALTERNATE_OBJECT_DIRECTORIES"]
        stores = f"{quoted(str(self._scratch / 'objects'))}:{alternates}"
        git = self._git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=stores, GIT_ALLOW_PROTOCOL="")
        pack = str(self._repository.common_dir / "objects/pack/pack")
        await git("pack-objects", "--revs", "-q", pack, stdin=_lines(commits), limit=SLOW)

    def _lenders(self, git_dir: Path) -> Git:
        """Sees only the objects that a repository borrows."""
        file = git_dir / "objects/info/alternates"
        stores = os.fsdecode(file.read_bytes()).splitlines() if file.is_file() else []
        return self._reader(git_dir).using(
            GIT_OBJECT_DIRECTORY=self._scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES=":".join(stores)
        )

    def _reader(self, git_dir: Path) -> Git:
        # With no protocol allowed, a missing object cannot make git call the agent's "remote".
        return Git(self._scratch).using(
            GIT_DIR=git_dir, GIT_WORK_TREE=self._scratch, GIT_ALLOW_PROTOCOL=""
        )


async def _commit(git: Git, found: Snapshot, parent: str | None) -> dict[str, str]:
    """A commit for each tree, by a name that follows from its content."""
    work = {}
    for kind, tree in found.trees.items():
        message = f"Uncommitted work ({kind}) on {found.head or 'no commit'}"
        parents = ("-p", parent) if parent else ()
        name = f"{kind}-{hashlib.sha256(f'{tree}{found.head}'.encode()).hexdigest()[:10]}"
        work[name] = await git.line("commit-tree", "--no-gpg-sign", "-m", message, *parents, tree)
    return work


def _by_kind(kind: str, commits: Iterable[str]) -> dict[str, str]:
    return {f"{kind}-{sha[:10]}": sha for sha in commits}


async def _head(git: Git) -> str | None:
    return await git.line("rev-parse", "-q", "--verify", "HEAD^{commit}", ok=(0, 1)) or None


async def _index(git: Git | None, git_dir: Path) -> bytes | None:
    if git and (git_dir / "index").exists():
        return await git("ls-files", "--stage", "-z", limit=SLOW)
    return None


async def _git_path(git: Git, name: str) -> Path:
    return Path(await git.line("rev-parse", "--path-format=absolute", "--git-path", name)).resolve()


async def _visited(git: Git, git_dir: Path, refs: Sequence[str]) -> list[str]:
    """Every commit that it has been at, or was on its way to."""
    return [
        *await _commits(git, _NAMES),
        *await _reflog(git, "HEAD"),
        *await _named_in(git_dir, ["logs/HEAD", *_UNFINISHED]),
        *(await git.line("for-each-ref", "--format=%(objectname)", *refs)).split(),
    ]


async def _reflog(git: Git, ref: str) -> list[str]:
    return (await git.line("rev-list", "--walk-reflogs", "--ignore-missing", ref, "--")).split()


async def _named_in(git_dir: Path, patterns: Sequence[str]) -> list[str]:
    def read() -> list[str]:
        files = (file for pattern in patterns for file in git_dir.glob(pattern) if file.is_file())
        return [sha.decode() for file in files for sha in _SHA.findall(file.read_bytes())]

    return await in_thread(read)


async def _commits(git: Git, names: Iterable[str]) -> list[str]:
    """The SHAs of those that are commits there."""
    answers = await git("cat-file", "--batch-check", stdin=_lines(names))
    return sorted({sha.decode() for sha in re.findall(rb"(?m)^(\w+) commit ", answers)})


async def _tips(git: Git, commits: Sequence[str], held: Sequence[str]) -> list[str]:
    """The fewest of the commits that lead to all that `held` does not."""
    query = ("rev-list", "--parents", "--stdin", "--not", *held, "--")
    listing = await git(*query, stdin=_lines(commits), limit=SLOW) if commits else b""
    rows = [line.split() for line in listing.decode().splitlines()]
    return sorted({row[0] for row in rows} - {parent for row in rows for parent in row[1:]})


def _git_dirs(folder: Path) -> list[Path]:
    """A submodule's name may hold slashes."""
    if not is_folder(folder):
        return []
    if (folder / "HEAD").is_file():
        return [folder]
    return [found for child in sorted(folder.iterdir()) for found in _git_dirs(child)]


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "-", name)[-100:]
