"""The user's project as a check will see it: only what is committed."""

import json
import os
import re
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from configparser import ConfigParser
from configparser import Error as IniError
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from acc.errors import Refusal

T = TypeVar("T")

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

    def get(self, path: str, default: T) -> T:
        value = self.at(path)
        return value if isinstance(value, type(default)) else default

    def table(self, path: str) -> dict[str, Any]:
        return self.get(path, {})

    def texts(self, path: str) -> list[str]:
        items: list[Any] = self.get(path, [])
        return [item for item in items if isinstance(item, str)]


@dataclass(frozen=True)
class Project:
    root: Path
    files: frozenset[str]

    def has(self, *paths: str) -> list[str]:
        return [path for path in paths if path in self.files]

    def find(self, pattern: str) -> list[str]:
        return sorted(filter(re.compile(pattern).fullmatch, self.files))

    def text(self, path: str) -> str:
        file = self.root / path
        if path not in self.files or not file.is_file():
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
        except (OSError, subprocess.SubprocessError):
            return ""

    def _parse(self, path: str, parse: Callable[[str], Any]) -> Document:
        text = self.text(path)
        try:
            return Document(parse(text) if text else {})
        except (ValueError, IniError):
            raise Refusal(
                "bad_manifest",
                f"No check was proposed from {path}, which is not valid.",
                "Correct it, then add the check under [checks.required].",
            ) from None


def _ini(text: str) -> dict[str, dict[str, str]]:
    parser = ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=["#"])
    parser.read_string(text)
    return {name.replace(".", ":"): dict(section) for name, section in parser.items()}


def _glob(glob: str) -> re.Pattern[str]:
    escaped = re.escape(glob.removeprefix("./").rstrip("/"))
    escaped = escaped.replace(r"\*\*/", "(.+/)?").replace(r"\*\*", ".+")
    return re.compile(escaped.replace(r"\*", "[^/]*"))
