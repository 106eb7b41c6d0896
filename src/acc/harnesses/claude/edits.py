"""What one of Claude Code's editing tools changed."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from acc.core.transcript import Patch
from acc.harnesses import patches


class _Hunk(Struct, rename="camel"):
    old_start: int
    new_start: int
    lines: list[str]


class _Result(Struct):
    type: str = ""
    structuredPatch: list[_Hunk] = []
    originalFile: str | None = None
    original_file: str = ""
    """A notebook's, as is the next."""
    updated_file: str = ""


class _Input(Struct):
    content: str | None = None
    old_string: str = ""
    new_string: str = ""
    new_source: str = ""
    edits: list[_Input] = []


def patch(path: str, arguments: dict[str, Any], details: object) -> list[Patch]:
    with suppress(msgspec.ValidationError):
        result = msgspec.convert(details if isinstance(details, dict) else {}, _Result)
        return _patch(path, msgspec.convert(arguments, _Input), result)
    return []


def _patch(path: str, given: _Input, result: _Result) -> list[Patch]:
    if hunks := result.structuredPatch:
        return patches.of_hunks(
            path, (patches.Hunk(h.old_start - 1, h.new_start - 1, h.lines) for h in hunks)
        )
    if result.updated_file:
        return patches.between(path, result.original_file, result.updated_file)
    if given.content is not None:
        if result.type == "update" and result.originalFile is None:
            return [Patch(path, "", cut=True)]  # it does not say what was overwritten
        return patches.between(path, result.originalFile or "", given.content)
    # Only the passages are known, and not where in the file they are.
    edits = given.edits or [given]
    old = _passages(each.old_string for each in edits)
    new = _passages(each.new_string or each.new_source for each in edits)
    return patches.between(path, old, new)


def _passages(texts: Iterable[str]) -> str:
    return "".join(text.removesuffix("\n") + "\n" for text in texts if text)
