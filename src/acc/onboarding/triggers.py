"""Which changes call for a check.

Every change does, but for those in packages that the check does not use. So a shared file, or a
folder that is added later, calls for all of them.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import dirname, join, normpath
from typing import NamedTuple

from acc.core.scope import literal
from acc.onboarding.project import Project, is_inside

_SOURCE_FOLDER = r"(src|lib|tests?|cmd|internal|pkg)/.+|[^/]+/__init__\.py"
_NOT_READ = re.compile(r"(\.(md|rst|lock|sum|svg|png|jpe?g|map)|-lock\.(json|yaml))$")
_PATH = re.compile(r"(?<![\w.@-])[\w.@-]+(?:/[\w.@-]+)+")
_JOINED = re.compile(r"""["']\s*[/,]\s*["']""")
_LARGEST = 1 << 20


class User(NamedTuple):
    """What is known of a check. Folders start at the repository's root."""

    package: str
    uses: list[str]
    source: str  # matches the files of its language


def paths(repository: Project, projects: list[set[str]], users: Sequence[User]) -> list[list[str]]:
    """For each check its `paths`, empty if it always runs. A project is its packages' folders."""
    layout = _Layout(repository, projects, users)
    needs = [layout.needs(user) for user in users]
    # What no check uses is treated as shared, so that no change is left without one.
    covered = set().union(*needs)
    return [layout.globs(covered - needed) for needed in needs]


class _Layout:
    def __init__(
        self, repository: Project, projects: list[set[str]], users: Sequence[User]
    ) -> None:
        self._repository, self._projects, self._users = repository, projects, users
        packages = set().union(*projects)
        # A project at the root shares it with everyone, but has these to itself.
        tops = {path.partition("/")[0] for path in repository.find(_SOURCE_FOLDER)}
        self._root_sources = tops - packages if any(u.package == "." for u in users) else set()
        self._folders = {".", *packages, *self._root_sources}
        self._files: dict[str, list[str]] = defaultdict(list)
        for path in repository.files:
            self._files[self._owner(path)].append(path)
        self._named: dict[str, set[str]] = {}

    def needs(self, user: User) -> set[str]:
        above = {folder for folder in self._folders if is_inside(user.package, folder)}
        declared = {user.package, *map(self._owner, user.uses)}
        pending = [*declared]
        pending += [top for top in self._root_sources if self._read_by(user, top)]
        if user.package == ".":
            pending += self._root_sources
            pending += [f for path in self._read_by(user, ".") for f in self._named_in(path)]
        needed: set[str] = set()
        while pending:
            folder = pending.pop()
            # A workspace's own files name all its members, and would tie each to every other.
            if folder in needed or folder == "." or (folder in above and folder != user.package):
                continue
            needed.add(folder)
            pending += [inner for inner in self._folders if is_inside(inner, folder)]
            pending += self._named_by(folder)
            if folder not in declared:
                pending += self._with(folder)
        return needed | above

    def globs(self, unused: set[str]) -> list[str]:
        globs = [
            f"{'!' * (folder in unused)}{literal(folder)[1:]}/**"
            for folder in sorted(self._folders - {"."})
            if (folder in unused) != (self._owner(dirname(folder)) in unused)
        ]
        return ["**", *globs] if globs else []

    def _with(self, folder: str) -> list[str]:
        """All that a package may need: its whole project, and what that uses."""
        whole = {each for project in self._projects if folder in project for each in project}
        uses = (used for user in self._users if user.package in whole for used in user.uses)
        return [*whole, *map(self._owner, uses)]

    def _read_by(self, user: User, folder: str) -> list[str]:
        return [path for path in self._files[folder] if re.fullmatch(user.source, path)]

    def _owner(self, path: str) -> str:
        while path.strip("/") and path not in self._folders:
            path = dirname(path)
        return path.strip("/") or "."

    def _named_by(self, folder: str) -> set[str]:
        if folder not in self._named:
            self._named[folder] = {f for path in self._files[folder] for f in self._named_in(path)}
        return self._named[folder]

    def _named_in(self, path: str) -> Iterator[str]:
        """The packages that a file reaches by path, as in `../api/schema.json`."""
        file = self._repository.root / path
        if file.is_symlink():
            yield self._owner(normpath(join(dirname(path), os.readlink(file))))
        elif file.is_file() and file.stat().st_size < _LARGEST and not _NOT_READ.search(path):
            for name in set(_PATH.findall(_JOINED.sub("/", self._repository.text(path)))):
                for start in (dirname(path), self._owner(path)):
                    yield self._owner(normpath(join(start, name)))
                # From the root, only a name that is surely a path: `src/x` could be anyone's.
                owner = self._owner(name)
                if owner not in self._root_sources and self._repository.has(name):
                    yield owner
