"""A folder of notes, with its index kept in step. Every call blocks: use one thread for them."""

import os
import sqlite3
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from acc.context import beneath, sources
from acc.context.index import Entry, Index, title_of
from acc.context.shapes import ContextText, NoteLink
from acc.context.watch import Watch
from acc.core.quoting import one_line
from acc.errors import Refusal
from acc.reading import notes

LARGEST_NOTE = 1_000_000
BATCH = 200
MOST_LINKS, MOST_BACKLINKS = 500, 50
# Seconds. Even with a watch, a network drive tells of nothing, and events can be dropped.
TRUSTED_FOR, TRUSTED_UNWATCHED_FOR = 60, 2


class Vault:
    def __init__(
        self, root: Path, folders: tuple[str, ...], cache: Path, redact: Callable[[str], str]
    ) -> None:
        self._root = root
        self._folders = folders
        self._cache = cache
        self._redact = redact
        self._watch: Watch | None = None
        self._told: deque[str] = deque(maxlen=1000)
        self._stale: set[str] = set()
        self._must_scan = True
        self._scanned = 0.0
        try:
            self.index = Index(cache)
        except sqlite3.DatabaseError:
            self._start_over()

    def close(self) -> None:
        self.index.close()
        if self._watch:
            self._watch.stop()

    def forget(self) -> None:
        """For a cache that is damaged."""
        self.index.close()
        self._start_over()

    def notice(self, path: str, is_folder: bool = False) -> None:
        """From any thread."""
        if is_folder or len(self._told) == self._told.maxlen:
            self._must_scan = self._must_scan or path == "." or beneath.is_plain(path)
        elif self._holds(path) and path not in self._told.copy():
            self._told.append(path)

    def step(self) -> bool:
        """Takes in a batch of what has changed, and says whether that was all."""
        if self._must_scan or (not self._is_watched and self._age > TRUSTED_UNWATCHED_FOR):
            self._scan()
        while self._told:
            self._stale.add(self._told.popleft())
        if batch := list(islice(self._stale, BATCH)):
            self.index.update((path, self._entry(path)) for path in batch)
            self._stale.difference_update(batch)
        return not self._stale

    def look_over(self) -> None:
        """For what the watch has missed. Call it when nobody waits."""
        if self._age > TRUSTED_FOR:
            self._scan()

    def read(self, name: str) -> ContextText:
        """By path, wikilink, title or alias. The text is the file's own, never the index's."""
        path, heading = self._find(name)
        try:
            note = self._note(path)
        except (OSError, ValueError) as error:
            cause = f"The note {path} cannot be read. {sources.why(error)}."
            raise Refusal("not_found", cause, "Search for another.") from None
        text = notes.section(note.body, heading) if heading else note.body
        if text is None:
            cause = f"{path} has no heading {one_line(heading)!r}."
            raise Refusal("not_found", cause, "Read the whole note.")
        links = notes.parse(text).links if heading else note.links
        backlinks = list(islice(self.index.backlinks(path), MOST_BACKLINKS + 1))
        properties = {key: notes.values(note.properties, key) for key in note.properties}
        return ContextText(
            kind="note",
            name=path,
            text=text,
            title=title_of(path, note),
            properties=dict(islice(((k, v[:50]) for k, v in properties.items() if v), 50)),
            tags=note.tags,
            links=[NoteLink(each, self.index.resolve(each, path)) for each in links[:MOST_LINKS]],
            backlinks=sorted(backlinks[:MOST_BACKLINKS]),
            more_backlinks=len(backlinks) > MOST_BACKLINKS,
        )

    def _find(self, name: str) -> tuple[str, str]:
        # Whole first, since a title or a file's name may hold a `#`.
        for target, heading in ((name, ""), notes.split_link(name)):
            found = self.index.resolve(target) or next(iter(self.index.named("alias", target)), "")
            if found:
                return found, heading
        if self._holds(name):  # New this moment, or one that cannot be indexed: reading says why.
            return name, ""
        cause = f"Nothing is named {one_line(name, 100)!r}."
        raise Refusal("not_found", cause, "Search for it, or list what there is.")

    def _holds(self, path: str) -> bool:
        is_inside = any(not each or path.startswith(f"{each}/") for each in self._folders)
        return is_inside and path.lower().endswith(".md") and beneath.is_plain(path)

    @property
    def _age(self) -> float:
        return time.monotonic() - self._scanned

    @property
    def _is_watched(self) -> bool:
        return bool(self._watch and self._watch.is_alive)

    def _scan(self) -> None:
        self._must_scan = False
        if not self._is_watched:
            if self._watch:
                self._watch.stop()
            with suppress(OSError):  # Then each call scans, at most every two seconds.
                self._watch = Watch(self._root, self.notice)
        found = {
            path: beneath.stamp(status)
            for folder in self._folders
            for path, status in beneath.walk(self._root, folder)
            if path.lower().endswith(".md")
        }
        self._stale.update(path for path, _ in found.items() ^ self.index.stamps().items())
        self._scanned = time.monotonic()

    def _entry(self, path: str) -> Entry | None:
        if self._holds(path) and self._redact(path) == path:
            with suppress(OSError, ValueError):
                status = os.lstat(self._root / path)  # First, so that a later edit shows as one.
                return Entry(beneath.stamp(status), status.st_mtime, self._note(path))
        return None

    def _note(self, path: str) -> notes.Note:
        data = beneath.read(self._root, path, LARGEST_NOTE)
        if b"\0" in data:
            raise ValueError(path)
        return notes.parse(self._redact(data.decode("utf-8-sig", "replace")))

    def _start_over(self) -> None:
        self._cache.unlink(missing_ok=True)
        self._cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.index = Index(self._cache)
        self._must_scan = True
