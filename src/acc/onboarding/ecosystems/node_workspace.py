"""The packages of a Node workspace, and which of them need which."""

import re
from functools import cached_property
from posixpath import join, normpath

from acc.onboarding.project import Document, Project

DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")

_CODE = r".+\.([cm]?[jt]sx?|vue|svelte|astro)"
_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["']((?:@[\w.-]+/)?[\w.-]+)""")
_LOCAL = re.compile(r"(?:file:|link:|portal:|workspace:(?=\.)|(?=\.\.?/))(.+)")
_ALIAS = re.compile(r"(?:workspace|npm):(.+)@")


class Workspace:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._direct: dict[str, list[str]] = {}
        self.globs = _globs(project)
        self.members = list(project.members(self.globs, "package.json"))

    @cached_property
    def packages(self) -> dict[str, Document]:
        """The root, then every package in the repository that an install reads."""
        folders = [".", *self.members]
        for folder in folders:  # grows as links are found
            linked = self.linked(folder)
            folders += [f for f in linked if f not in folders and self._project.has(manifest(f))]
        return {folder: self._project.json(manifest(folder)) for folder in folders}

    def linked(self, folder: str) -> list[str]:
        """The folders and archives that a package depends on by path."""
        paths = (_LOCAL.fullmatch(source) for source in self._dependencies(folder).values())
        return list(dict.fromkeys(normpath(join(folder, path[1])) for path in paths if path))

    def needs(self, folder: str) -> list[str]:
        """All that a package uses, each after what it uses in turn."""
        seen, order = {folder}, []

        def visit(current: str) -> None:
            for other in self._uses(current):
                if other not in seen:
                    seen.add(other)
                    visit(other)
                    order.append(other)

        visit(folder)
        return order

    @cached_property
    def aliased(self) -> list[str]:
        """The members that any other can import through the root's TypeScript `paths`."""
        texts = map(self._project.text, self._project.find(r"[jt]sconfig[^/]*\.json"))
        tables = [table for text in texts for table in re.findall(r'"paths"\s*:[^}]*', text)]
        targets = [t for table in tables for t in re.findall(r'"(?:\./)?([^"*]+)', table)]
        return [m for m in self.members if any(_overlap(f"{m}/", target) for target in targets)]

    @cached_property
    def has_copies(self) -> bool:
        """Whether pnpm installs a local package as a copy, and not as a link."""
        files = [*map(manifest, self.packages), ".npmrc", "pnpm-workspace.yaml"]
        return self._project.mentions(files, r'(?i)"injected"|inject-?workspace-?packages|"file:')

    def _uses(self, folder: str) -> list[str]:
        if folder not in self._direct:
            declared = self._dependencies(folder)
            names = {*declared, *(a[1] for a in map(_ALIAS.match, declared.values()) if a)}
            if folder in self.members:  # Hoisting lets a package import what it never declared.
                package = self._project.at(folder)
                names.update(
                    n for f in package.find(_CODE) for n in _IMPORT.findall(package.text(f))
                )
            linked = self.linked(folder)
            self._direct[folder] = [
                other
                for other, package in self.packages.items()
                if other in linked or package.get("name", "") in names
            ]
        return self._direct[folder]

    def _dependencies(self, folder: str) -> dict[str, str]:
        package = self._project.json(manifest(folder))
        return {name: str(v) for kind in DEPENDENCIES for name, v in package.table(kind).items()}


def manifest(folder: str) -> str:
    return normpath(join(folder, "package.json"))


def _overlap(folder: str, target: str) -> bool:
    return f"{target}/".startswith(folder) or (target.endswith("/") and folder.startswith(target))


def _globs(project: Project) -> list[str]:
    text = re.sub(r"(?m)(^|\s)#.*", "", project.text("pnpm-workspace.yaml"))
    listed = re.search(r"^packages:(.*\n?(?:[-\s].*\n?)*)", text, re.M)
    globs = re.findall(r"(?:^\s*-|[\[,])\s*['\"]?([^'\"\s,\]]+)", listed[1], re.M) if listed else []
    package = project.json("package.json")
    return globs + package.texts("workspaces") + package.texts("workspaces.packages")
