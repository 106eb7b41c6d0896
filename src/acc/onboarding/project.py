"""A folder of the user's repository as a check will see it: only what is committed."""

import json
import os
import re
import subprocess
import tomllib
from collections.abc import Callable, Iterable, Iterator
from configparser import ConfigParser
from configparser import Error as IniError
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from posixpath import join, normpath
from typing import Any

from acc.errors import Refusal

# A question must not make a version manager fetch a toolchain or edit the project.
_NO_DOWNLOADS = {
    "COREPACK_ENABLE_AUTO_PIN": "0",
    "COREPACK_ENABLE_NETWORK": "0",
    "GOTOOLCHAIN": "local",
    "RUSTUP_AUTO_INSTALL": "0",
}


@dataclass(frozen=True)
class Document:
    """A manifest, read leniently: what is absent or of another type is the default."""

    content: Any

    def at(self, path: str) -> Any:
        value = self.content
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def get[T](self, path: str, default: T) -> T:
        value = self.at(path)
        return value if isinstance(value, type(default)) else default

    def table(self, path: str) -> dict[str, Any]:
        return self.get(path, {})

    def texts(self, path: str) -> list[str]:
        items: list[Any] = self.get(path, [])
        return [item for item in items if isinstance(item, str)]


@dataclass(frozen=True)
class Project:
    """Paths start at `folder`, and may leave it by `..`."""

    checkout: Path
    committed: frozenset[str]
    folder: str = "."
    hidden: tuple[str, ...] = ()  # other projects inside this one, which `find` passes over

    @property
    def root(self) -> Path:
        return self.checkout / self.folder

    @property
    def repository(self) -> Project:
        return Project(self.checkout, self.committed)

    @cached_property
    def files(self) -> list[str]:
        start = "" if self.folder == "." else f"{self.folder}/"
        hidden = tuple(f"{folder}/" for folder in self.hidden)
        ours = (p for p in self.committed if p.startswith(start) and not p.startswith(hidden))
        return [path.removeprefix(start) for path in ours]

    def path(self, path: str) -> str:
        """As seen from the repository's root."""
        return normpath(join(self.folder, path))

    def at(self, folder: str) -> Project:
        return replace(self, folder=self.path(folder), hidden=()).without(self.hidden)

    def without(self, folders: Iterable[str]) -> Project:
        """Blind to those of the repository's folders that lie inside it."""
        inner = [f for f in folders if f != self.folder and is_inside(f, self.folder)]
        return replace(self, hidden=(*self.hidden, *inner))

    def has(self, *paths: str) -> list[str]:
        return [path for path in paths if self.path(path) in self.committed]

    def nearest(self, *names: str) -> list[str]:
        """Those files here and in the folders above, the nearest first."""
        depth = 0 if self.folder == "." else self.folder.count("/") + 1
        return self.has(*("../" * up + name for up in range(depth + 1) for name in names))

    def find(self, pattern: str) -> list[str]:
        return sorted(filter(re.compile(pattern).fullmatch, self.files))

    def text(self, path: str) -> str:
        file = self.checkout / self.path(path)
        if not self.has(path) or not file.is_file():
            return ""
        return file.read_text("utf-8-sig", errors="replace")

    def mentions(self, paths: list[str], pattern: str) -> bool:
        return any(re.search(pattern, self.text(path), re.MULTILINE) for path in paths)

    def toml(self, path: str) -> Document:
        return self._parse(path, tomllib.loads)

    def json(self, path: str) -> Document:
        return self._parse(path, json.loads)

    def ini(self, path: str) -> Document:
        return self._parse(path, _ini)

    def members(self, globs: list[str], manifest: str) -> Iterator[str]:
        """The folders of a workspace's packages."""
        for path in self.find(rf".+/{re.escape(manifest)}"):
            folder = path.rpartition("/")[0]
            hits = [glob for glob in globs if _glob(glob.removeprefix("!")).fullmatch(folder)]
            if hits and not any(glob.startswith("!") for glob in hits):
                yield folder

    def ask(self, *command: str) -> str:
        """A tool's answer, or nothing. It runs in the project, where shims pick its version."""
        try:
            return subprocess.run(
                command,
                cwd=self.root,
                env=os.environ | _NO_DOWNLOADS,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=30,
                check=True,
            ).stdout.strip()
        except OSError, subprocess.SubprocessError:
            return ""

    def _parse(self, path: str, parse: Callable[[str], Any]) -> Document:
        text = self.text(path)
        try:
            return Document(parse(text) if text else {})
        except ValueError, IniError:
            raise Refusal(
                "bad_manifest",
                f"No check was proposed from {self.path(path)}, which is not valid.",
                "Correct it, then add the check under [checks.required].",
            ) from None


def is_inside(path: str, folder: str) -> bool:
    return folder == "." or f"{path}/".startswith(f"{folder}/")


def _ini(text: str) -> dict[str, dict[str, str]]:
    parser = ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=["#"])
    parser.read_string(text)
    return {name.replace(".", ":"): dict(section) for name, section in parser.items()}


def _glob(glob: str) -> re.Pattern[str]:
    escaped = re.escape(glob.removeprefix("./").rstrip("/"))
    escaped = escaped.replace(r"\*\*/", "(.+/)?").replace(r"\*\*", ".+")
    return re.compile(escaped.replace(r"\*", "[^/]*"))
