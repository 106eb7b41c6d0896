"""Where `[context]` says that things are, and what is wrong with them."""

import os
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from acc.context import beneath
from acc.context.drafts import file_name
from acc.core.config import ContextConfig
from acc.core.context import PartKind
from acc.core.project import Fault
from acc.errors import Refusal

OUR_FOLDER = "One Connect"
SKILL_FILE = "SKILL.md"
LARGEST_FILE = 256_000
MOST_SKILLS, MOST_FILES = 100, 200
DOCUMENTS: tuple[PartKind, ...] = ("contract", "brief")


class Source(NamedTuple):
    kind: PartKind
    name: str
    path: Path
    """A skill's is its folder."""
    files: dict[str, os.stat_result]
    """From that folder. A document has one, with no name."""

    def file(self, name: str = "") -> Path:
        return self.path / (name or SKILL_FILE) if self.kind == "skill" else self.path

    def read(self, name: str = "") -> bytes:
        if self.kind == "skill":
            return beneath.read(self.path, name or SKILL_FILE, LARGEST_FILE)
        return beneath.read_in(None, str(self.path), LARGEST_FILE)


class Sources:
    def __init__(self, root: Path, config: ContextConfig) -> None:
        self._root = Path(os.path.realpath(root))
        self._config = config

    def document(self, kind: str) -> Path:
        """It need not exist."""
        return self._real(getattr(self._config, kind) or f".acc/{kind}.md", kind)

    def skill_folders(self) -> list[Path]:
        return [self._real(each, "skills") for each in self._config.skills or [".acc/skills"]]

    def vault(self) -> Path | None:
        """None for the one in the data folder."""
        if not self._config.vault:
            return None
        path = self._real(self._config.vault, "vault")
        for each in (path, *(path / folder for folder in self._config.folders)):
            if not os.path.isdir(each):
                raise _missing(each, "vault" if each == path else "folders")
        return path

    def notes(self) -> str:
        """Our subfolder of the vault. Several projects may share one of the owner's."""
        own = f"{OUR_FOLDER}/{file_name(self._root.name)}" if self._config.vault else OUR_FOLDER
        return self._config.notes.rstrip("/") or own

    def find(self) -> tuple[list[Source], list[Fault]]:
        """It reads no file."""
        found: list[Source] = []
        faults = []
        for setting in (*DOCUMENTS, "skills", "vault"):
            try:
                if setting in DOCUMENTS:
                    found += self._documents(setting)
                elif setting == "skills":
                    found += self._skills()
                else:
                    self.vault()
            except Refusal as refusal:
                faults.append(Fault(refusal.cause, refusal.remedy))
            except OSError as error:
                faults.append(fault(error.filename or setting, error))
        return found, faults

    def _documents(self, kind: PartKind) -> list[Source]:
        path = self.document(kind)
        if path.exists():
            return [Source(kind, kind, path, {"": path.stat()})]
        if getattr(self._config, kind):
            raise _missing(path, kind)
        return []

    def _skills(self) -> list[Source]:
        found: dict[str, Path] = {}
        for holder in self.skill_folders():
            if not holder.is_dir():
                if self._config.skills:
                    raise _missing(holder, "skills")
                continue
            for each in [holder] if is_skill(holder) else sorted(holder.iterdir()):
                if (each == holder or beneath.is_plain(each.name)) and is_skill(each):
                    path = self._real(str(each), "skills")
                    if (first := found.setdefault(each.name, path)) != path:
                        cause = f"Two skills are named {each.name}: {first} and {path}."
                        raise Refusal("bad_context", cause, "Rename one of the folders.")
        if len(found) > MOST_SKILLS:
            cause = f"There are {len(found)} skills, and an assignment can have {MOST_SKILLS}."
            raise Refusal("bad_context", cause, "Name fewer in `skills`, under [context].")
        return [Source("skill", name, path, _files(path)) for name, path in sorted(found.items())]

    def _real(self, given: str, setting: str) -> Path:
        path = Path(os.path.normpath(self._root / os.path.expanduser(given)))
        real = Path(os.path.realpath(path))
        # Anyone's commit can put a link in the checkout, and point it at the owner's own files.
        if path.is_relative_to(self._root) and real != path:
            cause = f"{path} is in the checkout, and is reached through a link."
            remedy = f"If that is meant, give the real path as `{setting}`, under [context]."
            raise Refusal("bad_context", cause, remedy)
        return real


def is_skill(folder: Path) -> bool:
    return os.path.lexists(folder / SKILL_FILE)


def decode(data: bytes) -> str:
    if b"\0" in data:
        raise ValueError("It is not UTF-8 text")
    return data.decode("utf-8-sig")


def why(error: OSError | ValueError) -> str:
    return str(error.strerror) if isinstance(error, OSError) else "It is not UTF-8 text"


def fault(path: object, error: OSError | ValueError) -> Fault:
    remedy = f"Make it an ordinary file of UTF-8 text, up to {LARGEST_FILE // 1000} kB."
    return Fault(f"{path} cannot be read. {why(error)}.", remedy)


def _files(skill: Path) -> dict[str, os.stat_result]:
    """One more than may be frozen, so that it shows when there are too many."""
    first = {SKILL_FILE: os.lstat(skill / SKILL_FILE)}
    return first | dict(islice(beneath.walk(skill), MOST_FILES + 1))


def _missing(path: Path, setting: str) -> Refusal:
    remedy = f"Create it, or correct `{setting}` under [context] and run `acc reload`."
    return Refusal("bad_context", f"{path} is missing, and `context.{setting}` names it.", remedy)
