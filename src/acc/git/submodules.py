"""Submodules, checked out from copies on this machine.

They are found by commit, never by a `.gitmodules` that an agent may have written. Only that of a
proved commit says where to fetch from.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from acc.git import borrowing, lfs
from acc.git.files import is_folder, on_disk, remove, write
from acc.git.paths import inside
from acc.git.process import SLOW, Git, GitError
from acc.git.repository import Repository
from acc.git.threads import in_thread

_FETCHED = "acc-modules"
_UNFINISHED = "acc-unfinished"


class Submodules:
    """For one task: it remembers what it has found."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._copies: list[Path] = []
        self._lenders: dict[str, Path] = {}

    async def fetch(self, proved: str) -> list[str]:
        """Get what that commit needs and the owner lacks. Returns what went wrong."""
        return await self._fetch(self._repository.common_dir, proved, "")

    async def check_out(self, commit: str, folder: Path, git_dir: Path) -> list[str]:
        """Fill the empty ones, nested too. Returns those that stay empty."""
        return await self._check_out(self._repository.common_dir, commit, "", folder, git_dir)

    async def unknown(self, base: str, head: str) -> list[str]:
        """Those that `head` points anew at a commit that the owner lacks, such as an agent's."""
        git_dir = self._repository.common_dir
        now = await _listed(git_dir, head)
        before = await _listed(git_dir, base) if now else {}
        moved = sorted(now.items() - before.items())
        return [path for path, commit in moved if not await self._find(path, commit)]

    async def changes(self, git: Git, git_dir: Path, prefix: str = "") -> list[str]:
        """As `status --porcelain` gives them, but judged with none of the submodules' config."""
        found = []
        for name, commit in _gitlinks(await git.fields("ls-files", "--stage", "-z"), 1).items():
            path = prefix + name
            folder, index = inside(git.cwd, name), _own_git_dir(git_dir, path) / "index"
            lender = folder and is_folder(folder) and await self._find(path, commit)
            if not (folder and lender and index.is_file()):
                continue
            inner = borrowing.at(folder, lender).using(git.settings, GIT_INDEX_FILE=index)
            new = await inner.fields("ls-files", "-z", "--others", "--exclude-standard")
            edited = await inner.fields("ls-files", "-z", "--modified")
            staged = await inner.fields("diff-index", "-z", "--cached", "--name-only", commit, "--")
            found += [f"?? {path}/{each}" for each in new]
            found += [f" M {path}/{each}" for each in edited + staged]
            found += await self.changes(inner, git_dir, f"{path}/")
        return found

    async def _check_out(
        self, parent: Path, commit: str, prefix: str, root: Path, git_dir: Path
    ) -> list[str]:
        empty = []
        for name, wanted in (await _listed(parent, commit)).items():
            path = prefix + name
            folder, own = inside(root, path), _own_git_dir(git_dir, path)
            if not (folder and is_folder(folder)):
                continue
            lender = await self._find(path, wanted)
            if os.path.lexists(own / _UNFINISHED) or not os.listdir(folder):
                if not lender:
                    empty.append(path)
                    continue
                await _fill(lender, wanted, folder, own)
            if lender:
                empty += await self._check_out(lender, wanted, f"{path}/", root, git_dir)
        return empty

    async def _fetch(self, parent: Path, commit: str, prefix: str) -> list[str]:
        troubles = []
        for name, wanted in (await _listed(parent, commit)).items():
            path = prefix + name
            try:
                if not await self._find(path, wanted) and (url := await _url(parent, commit, name)):
                    await self._download(url, wanted)
            except GitError as error:
                troubles.append(f"The submodule {path} could not be fetched: {error.cause}")
            if lender := await self._find(path, wanted):
                git = borrowing.at(lender, lender)
                if large := await lfs.objects(git, wanted):
                    if not lfs.is_installed():
                        raise lfs.missing()
                    await lfs.fetch(git, lender, wanted, large)
                troubles += await self._fetch(lender, wanted, f"{path}/")
        return troubles

    async def _download(self, url: str, commit: str) -> None:
        copy = self._repository.common_dir / _FETCHED / _digest(url)
        await on_disk(copy.mkdir, parents=True, exist_ok=True)
        # As git does for submodules, this rules out local paths and `ext::` commands.
        git = Git(copy).using(GIT_DIR=copy, GIT_PROTOCOL_FROM_USER="0")
        await git("init", "-q", "--bare", f"--object-format=sha{1 if len(commit) == 40 else 256}")
        await git("config", "--", "remote.origin.url", url)
        self._copies = []
        keep = f"refs/acc/{commit}"
        try:
            await git("fetch", "-q", "origin", f"{commit}:{keep}", limit=SLOW)
        except GitError:  # some servers give out only what they list
            await git("fetch", "-q", "origin", "+refs/heads/*:refs/remotes/origin/*", limit=SLOW)
            await git("update-ref", keep, commit)

    async def _find(self, path: str, commit: str) -> Path | None:
        self._copies = self._copies or await copies(self._repository)
        for copy in sorted(self._copies, key=lambda each: each.name != os.path.basename(path)):
            if commit in self._lenders:
                break
            git = borrowing.at(copy, copy).using(GIT_NO_LAZY_FETCH="1")
            if await git.line("cat-file", "-t", commit, ok=(0, 128)) == "commit":
                self._lenders[commit] = copy
        return self._lenders.get(commit)


async def copies(repository: Repository) -> list[Path]:
    """The git dirs of the owner's submodules, and of those that we fetched."""
    places = [repository.common_dir / "modules", repository.common_dir / _FETCHED]
    for name in _gitlinks(await Git(repository.root).fields("ls-files", "--stage", "-z"), 1):
        places.append(place := repository.root / name / ".git")
        if place.is_file():
            link = os.fsdecode(place.read_bytes()).removeprefix("gitdir: ").removesuffix("\n")
            places.append((place.parent / link).resolve())
    return await in_thread(lambda: sorted({each for p in places for each in _git_dirs(p)}))


async def _fill(lender: Path, commit: str, folder: Path, own: Path) -> None:
    def make_room() -> None:
        if not is_folder(own.parent):
            remove(own.parent)
        if os.path.lexists(own):  # its config is the agent's, and it may hold commits
            own.rename(f"{own}-{os.urandom(4).hex()}")
        own.mkdir(parents=True)
        write(own / _UNFINISHED, "")
        remove(folder)
        folder.mkdir()
        write(folder / ".git", f"gitdir: {own}\n")

    await on_disk(make_room)
    await borrowing.check_out(lender, commit, folder, own)
    if lfs.is_installed():
        git = borrowing.at(folder, own).using(lfs.ON)
        await lfs.fill(git, await lfs.store(git, lender))
    await on_disk(remove, own / _UNFINISHED)


async def _url(parent: Path, commit: str, path: str) -> str | None:
    """Where the submodule comes from, unless the project or the owner has turned it off."""
    git = borrowing.at(parent, parent)
    declared = await git.fields("config", f"--blob={commit}:.gitmodules", "-lz", ok=(0, 128))
    entries = (entry.partition("\n") for entry in declared + await git.fields("config", "-lz"))
    settings = {key: value for key, _, value in entries}
    for key, value in settings.items():
        if value == path and (name := re.fullmatch(r"(submodule\..+\.)path", key)):
            url, update, active = (settings.get(name[1] + n) for n in ("url", "update", "active"))
            if url and update != "none" and active != "false":
                return _absolute(url, settings.get("remote.origin.url", str(parent.parent)))
    return None


def _absolute(url: str, base: str) -> str:
    if not url.startswith(("./", "../")):
        return url
    base = base.rstrip("/") + "/"
    while step := re.match(r"(\.\.?)/(.*)", url):
        url, base = step[2], base if step[1] == "." else re.sub(r"[^/:]+/$", "", base)
    return base + url


async def _listed(git_dir: Path, commit: str) -> dict[str, str]:
    git = borrowing.at(git_dir, git_dir)
    return _gitlinks(await git.fields("ls-tree", "-r", "-d", "-z", "--full-tree", commit), 2)


def _gitlinks(listing: list[str], column: int) -> dict[str, str]:
    entries = (line.partition("\t") for line in listing if line.startswith("160000 "))
    return {path: details.split()[column] for details, _, path in entries}


def _own_git_dir(git_dir: Path, path: str) -> Path:
    return git_dir / "modules" / f"acc-{_digest(path)}"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def _git_dirs(place: Path) -> Iterator[Path]:
    """The git dirs at or under a place, with their submodules'. Names may hold slashes."""
    if (place / "HEAD").is_file():
        yield place
        yield from _git_dirs(place / "modules")
    elif is_folder(place):
        for child in place.iterdir():
            yield from _git_dirs(child)
