"""The owner's edits to the contract, the brief and the skills. It writes to nothing else."""

import asyncio
import hashlib
import os
import re
from pathlib import Path

from msgspec import Struct

from acc import settings_edits
from acc.context import sources
from acc.context.sources import DOCUMENTS, LARGEST_FILE, SKILL_FILE, Source, Sources
from acc.errors import Refusal
from acc.kernel import Log
from acc.services.context.freezer import Freezer


class ContextFile(Struct):
    name: str
    path: str
    text: str
    version: str
    """Of the file as it is. Empty if there is none yet."""
    editable: bool
    """False if a secret is hidden in `text`, which must then not replace the file."""
    files: list[str]
    """All of a skill's."""


class ContextEditor:
    """A name is `contract`, `brief`, `skill:NAME` or `skill:NAME/FILE`."""

    def __init__(self, log: Log, freezer: Freezer) -> None:
        self._log = log
        self._freezer = freezer
        self._turn = asyncio.Lock()

    async def show(self, name: str) -> ContextFile:
        return await asyncio.to_thread(self._show, self._freezer.sources, name)

    async def save(self, name: str, version: str, text: str) -> ContextFile:
        async with self._turn:
            await asyncio.to_thread(self._save, self._freezer.sources, name, version, text)
        await self._freezer.look()
        return await self.show(name)

    async def add_skill(self, name: str, description: str) -> ContextFile:
        if not re.fullmatch(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*", name):
            remedy = "Use up to 64 lower-case letters, digits and hyphens, like `db-migrations`."
            raise Refusal("bad_name", f"A skill cannot be named {name[:70]!r}.", remedy)
        async with self._turn:
            await asyncio.to_thread(self._add_skill, self._freezer.sources, name, description)
        await self._freezer.look()
        return await self.show(f"skill:{name}")

    def _show(self, places: Sources, name: str) -> ContextFile:
        source, file = _locate(places, name)
        data = _content(source, file)
        text = sources.decode(data or b"")
        shown = self._log.redactor.text(text)
        files = list(map(self._log.redactor.text, filter(None, source.files)))
        return ContextFile(
            name, str(source.file(file)), shown, _version(data), shown == text, files
        )

    def _save(self, places: Sources, name: str, version: str, text: str) -> None:
        source, file = _locate(places, name)
        data = _content(source, file)
        if version != _version(data):
            cause = f"{source.file(file).name} has been edited since you read it."
            raise Refusal("stale", cause, "Read it again, and make your change there.")
        old = sources.decode(data or b"")
        if self._log.redactor.text(old) != old:
            cause = "The file holds what looks like a secret, which saving would overwrite."
            raise Refusal("secret", cause, "Remove that in your own editor.")
        new = settings_edits.encoded(data or b"", settings_edits.like(old, text))
        self._write(source.file(file), new)

    def _add_skill(self, places: Sources, name: str, description: str) -> None:
        from acc.reading import notes  # Loading YAML would add to every start.

        holder = next((each for each in places.skill_folders() if not sources.is_skill(each)), None)
        if not holder:
            cause = "Each folder in `context.skills` is itself a skill."
            raise Refusal("bad_context", cause, "Add one there that holds skills.")
        known = [each.name.casefold() for each in places.find()[0] if each.kind == "skill"]
        if name in known or os.path.lexists(holder / name):
            raise Refusal("exists", f"There is already a skill {name}.", "Choose another name.")
        properties: dict[str, object] = {"name": name, "description": " ".join(description.split())}
        text = notes.with_front_matter(properties, f"# {name}")
        self._write(holder / name / SKILL_FILE, text.encode())

    def _write(self, path: Path, data: bytes) -> None:
        if len(data) > LARGEST_FILE or b"\0" in data:
            cause = f"It must be text, of up to {LARGEST_FILE // 1000} kB."
            raise Refusal("too_long", cause, "Move the details to a skill or a note.")
        if self._log.redactor.text(text := data.decode()) != text:
            raise Refusal("secret", "The text holds what looks like a secret.", "Leave it out.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"{path.parent} cannot be made: {error.strerror}."
            raise Refusal("system", cause, "Check the path under [context].") from None
        settings_edits.save(path, data)


def _locate(places: Sources, name: str) -> tuple[Source, str]:
    for kind in DOCUMENTS:
        if name == kind:
            return Source(kind, kind, places.document(kind), {}), ""
    skill, _, file = name.partition("/")
    for source in places.find()[0]:
        if (source.kind, f"skill:{source.name}") == ("skill", skill) and (
            not file or file in source.files
        ):
            return source, file
    raise Refusal("not_found", f"There is no {name[:100]!r}.", "See `acc context`.")


def _content(source: Source, file: str) -> bytes | None:
    try:
        sources.decode(data := source.read(file))
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        fault = sources.fault(source.file(file), error)
        raise Refusal("bad_context", fault.cause, fault.remedy) from None
    return data


def _version(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
