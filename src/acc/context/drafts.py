"""A note that we mean to write, and how to put other people's words in one."""

import re
import unicodedata
from typing import NamedTuple

from acc.core.quoting import fenced

LONGEST_NAME = 100
"""In bytes."""


class NoteDraft(NamedTuple):
    id: str
    """A later draft with the same id replaces this one."""
    folder: str
    title: str
    issue: str
    """Empty if it has none. An issue's notes link to each other."""
    properties: dict[str, object]
    body: str
    builds_on: tuple[str, ...] = ()
    """The ids of other notes to link to."""


def file_name(title: str) -> str:
    """Good on any system, and inside a wikilink."""
    letters = (each if each.isprintable() else " " for each in unicodedata.normalize("NFC", title))
    words = re.sub(r'[\\/:*?"<>|#^\[\]`%$~]', " ", "".join(letters)).split()
    return " ".join(words).encode()[:LONGEST_NAME].decode(errors="ignore").strip(". ") or "Note"


def inert(text: str) -> str:
    """On one line. It shows as typed, and is never an image, a wikilink, a tag, HTML or a query."""
    escaped = re.sub(r"[\\\[`#$%~]", r"\\\g<0>", " ".join(text.replace("\0", " ").split()))
    # Not by a backslash, since Obsidian's plugins look for `<%` in the raw text.
    return escaped.replace("<", "&lt;")


def quoted(text: str) -> str:
    """What would need escapes, as code does, goes in a code block, and so reaches agents whole."""
    lines = text.replace("\0", " ").strip().splitlines()
    if any(inert(line) != line.rstrip() for line in lines):
        # Obsidian's plugins run `<%` anywhere, and a block that begins with `=` or `$=`.
        safe = re.sub(r"(?<=<)(?=%)|\A(?=\$?=)", "\u200b", "\n".join(lines))
        lines = fenced(safe).split("\n")
    return "\n".join(f"> {line}".rstrip() for line in lines)
