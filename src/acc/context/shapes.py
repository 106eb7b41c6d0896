"""What a search or a read gives."""

from typing import Literal

from msgspec import Struct

from acc.core.context import PartKind


class NoteHit(Struct):
    path: str
    title: str
    snippet: str
    changed: float


class NoteLink(Struct):
    target: str
    """As the note spells it."""
    path: str | None
    """None if no note that may be read has that name."""


class ContextText(Struct, kw_only=True):
    kind: PartKind | Literal["note"]
    name: str
    text: str
    version: str = ""
    """A note has none."""
    files: list[str] = []
    left_out: dict[str, str] = {}
    """Those two are a skill's other files, and why some are not frozen."""
    title: str = ""
    properties: dict[str, list[str]] = {}
    tags: list[str] = []
    links: list[NoteLink] = []
    backlinks: list[str] = []
    more_backlinks: bool = False
