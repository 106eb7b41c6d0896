"""Frozen texts, by the SHA-256 of each. They are never changed or removed."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from acc.context import sources
from acc.context.sources import MOST_FILES, SKILL_FILE, Source
from acc.core.context import Part
from acc.core.project import Fault
from acc.core.quoting import one_line
from acc.errors import Refusal
from acc.settings_edits import save

LARGEST_SKILL = 2_000_000
LONGEST_DESCRIPTION = 1024


class Listing(Struct):
    files: dict[str, str]
    """Digests, by path."""
    left_out: dict[str, str]
    """Reasons, by path."""


class Store:
    def __init__(self, folder: Path, redact: Callable[[str], str]) -> None:
        self._folder = folder
        self._redact = redact

    def freeze(self, found: Iterable[Source]) -> tuple[list[Part], list[Fault]]:
        parts, faults = [], []
        for source in found:
            try:
                text = self._redact(sources.decode(source.read()))
            except (OSError, ValueError) as error:
                faults.append(sources.fault(source.file(), error))
                continue
            if source.kind == "skill":
                digest = self._put(msgspec.json.encode(self._skill(source, text)))
                parts.append(Part("skill", source.name, digest, _description(text)))
            elif text.strip():
                parts.append(Part(source.kind, source.name, self._put(text.encode())))
        return parts, faults

    def text(self, digest: str) -> str:
        data = self._get(digest)
        if data is None:
            raise Refusal("context_lost", "That version is lost from the data folder.")
        return self._redact(data.decode())  # A secret may have become known since.

    def listing(self, skill: Part) -> Listing:
        data = self._get(skill.digest)
        if data is None:
            raise Refusal("context_lost", f"The frozen {skill} is lost from the data folder.")
        return msgspec.json.decode(data, type=Listing)

    def lost(self, parts: Iterable[Part]) -> list[Part]:
        return [part for part in parts if not self._is_whole(part)]

    def _is_whole(self, part: Part) -> bool:
        if self._get(part.digest) is None:
            return False
        files = self.listing(part).files.values() if part.kind == "skill" else ()
        return all((self._folder / digest).exists() for digest in files)

    def _skill(self, source: Source, text: str) -> Listing:
        listing, room = Listing({SKILL_FILE: self._put(text.encode())}, {}), LARGEST_SKILL
        for count, (path, status) in enumerate(source.files.items(), 1):
            name = self._redact(path)
            if count > MOST_FILES:
                listing.left_out["…"] = f"A skill keeps its first {MOST_FILES} files"
            elif status.st_size > room:
                listing.left_out[name] = f"A skill keeps {LARGEST_SKILL // 1000:,} kB in all"
            elif path != SKILL_FILE:
                try:
                    content = self._redact(sources.decode(source.read(path)))
                except (OSError, ValueError) as error:
                    listing.left_out[name] = sources.why(error)
                else:
                    listing.files[name] = self._put(content.encode())
                    room -= status.st_size
        return listing

    def _put(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if self._get(digest) is None:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            save(self._folder / digest, data)
        return digest

    def _get(self, digest: str) -> bytes | None:
        """What is damaged counts as lost."""
        with suppress(OSError):
            data = (self._folder / digest).read_bytes()
            if hashlib.sha256(data).hexdigest() == digest:
                return data
        return None


def _description(text: str) -> str:
    from acc.reading import notes  # Loading YAML would add to every start.

    properties, body = notes.front_matter(text)
    # An unquoted colon breaks many a skill's front matter.
    lines = [line for line in body.split("\n") if line.strip("-# ")]
    plain = [line.partition(":")[2] for line in lines[:10] if line.startswith("description:")]
    said = [*notes.values(properties, "description"), *plain, *lines, ""][0]
    return one_line(said.lstrip("# "), LONGEST_DESCRIPTION)
