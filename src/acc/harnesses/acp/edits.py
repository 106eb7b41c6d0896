"""What an ACP agent's edit changed."""

import posixpath
from collections.abc import Iterator

from acc.core.transcript import Entry, FileEdited
from acc.harnesses import patches
from acc.harnesses.acp.wire import Update, items, text

Texts = dict[str, tuple[str, str]]
"""The old and the new, by path."""


def texts(update: Update) -> Texts:
    """Several passages of one file are joined, since ACP does not say where each is."""
    found: Texts = {}
    for part in items(update.content):
        if text(part, "type") == "diff":
            path = text(part, "path")
            old, new = (f"{side}\n" for side in found[path]) if path in found else ("", "")
            found[path] = old + text(part, "oldText"), new + text(part, "newText")
    return found


def with_patches(entries: list[Entry], known: Texts, worktree: str) -> Iterator[Entry]:
    changed = {posixpath.join(worktree, path): both for path, both in known.items()}
    for entry in entries:
        yield entry
        if isinstance(entry, FileEdited) and entry.path in changed:
            yield from patches.between(entry.path, *changed[entry.path])
