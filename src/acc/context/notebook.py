"""Writes our notes. A ledger of what we wrote tells a person's edit, or deletion, from ours."""

import hashlib
import itertools
import os
import posixpath
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from acc.context import beneath
from acc.context.drafts import NoteDraft, file_name
from acc.reading import notes

LARGEST = 10_000_000
ABSENT = ""

SCHEMA = """
CREATE TABLE IF NOT EXISTS written (
    id TEXT PRIMARY KEY, issue TEXT, path TEXT UNIQUE COLLATE NOCASE,
    digest TEXT DEFAULT '', before TEXT DEFAULT '');
CREATE INDEX IF NOT EXISTS written_by_issue ON written (issue);
"""


def write(
    ledger: Path, root: Path, ours: str, drafts: Sequence[NoteDraft], redact: Callable[[str], str]
) -> list[str]:
    """Safe to repeat. Returns their paths in the vault."""
    with closing(sqlite3.connect(ledger, isolation_level=None)) as db:
        db.executescript(SCHEMA)
        notebook = _Notebook(db, root, ours)
        paths = [notebook.reserve(draft, redact(draft.title)) for draft in drafts]
        for draft, path in zip(drafts, paths, strict=True):
            notebook.put(draft.id, path, redact(notebook.render(draft, path)).encode())
    return [f"{ours}/{path}" for path in paths]


class _Notebook:
    def __init__(self, db: sqlite3.Connection, root: Path, ours: str) -> None:
        self._db = db
        self._root = root
        self._ours = ours

    def reserve(self, draft: NoteDraft, title: str) -> str:
        """A note keeps its first name, so that links to it last."""
        if known := self._paths("id", draft.id):
            return known[0]
        name = f"{draft.folder}/{file_name(title)}"
        paths = (f"{name} {n}.md" if n > 1 else f"{name}.md" for n in itertools.count(1))
        path = next(each for each in paths if not (self._paths("path", each) or self._has(each)))
        row = (draft.id, draft.issue, path)
        self._db.execute("INSERT INTO written (id, issue, path) VALUES (?,?,?)", row)
        return path

    def render(self, draft: NoteDraft, path: str) -> str:
        related = self._paths("issue", draft.issue) if draft.issue else []
        related += [each for id in draft.builds_on for each in self._paths("id", id)]
        links = [
            f"- [[{self._ours}/{each[:-3]}|{posixpath.basename(each)[:-3]}]]"
            for each in related
            if each != path
        ]
        body = "\n".join([draft.body, *(["", "## Related", "", *links] if links else [])])
        return notes.with_front_matter(draft.properties, body)

    def put(self, id: str, path: str, content: bytes) -> None:
        """Stage it, record it, rename it. A staged file that is still there was never renamed."""
        above, name = posixpath.split(f"{self._ours}/{path}")
        staged, new = f".{name}.acc", _digest(content)
        query = "SELECT digest, before FROM written WHERE id = ?"
        ours, before = self._db.execute(query, (id,)).fetchone()
        if ours and not self._has(posixpath.dirname(path)):
            return
        with beneath.folder(self._root, above, create=True) as folder:
            if ours and _digest_of(folder, staged) == ours:
                self._record(id, ours := before, before)
            with suppress(FileNotFoundError):
                os.unlink(staged, dir_fd=folder)
            if new == ours or _digest_of(folder, name) != ours:
                return
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(staged, flags, 0o666, dir_fd=folder), "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            os.fsync(folder)
            self._record(id, new, ours)
            if _digest_of(folder, name) == ours:  # Again, since the disk may have taken long.
                os.rename(staged, name, src_dir_fd=folder, dst_dir_fd=folder)
                os.fsync(folder)

    def _record(self, id: str, digest: str, before: str) -> None:
        update = "UPDATE written SET digest = ?, before = ? WHERE id = ?"
        self._db.execute(update, (digest, before, id))

    def _paths(self, column: str, value: str) -> list[str]:
        query = f"SELECT path FROM written WHERE {column} = ? ORDER BY rowid"
        return [path for (path,) in self._db.execute(query, (value,))]

    def _has(self, path: str) -> bool:
        return os.path.lexists(self._root / self._ours / path)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _digest_of(folder: int, name: str) -> str:
    try:
        return _digest(beneath.read_in(folder, name, LARGEST))
    except FileNotFoundError:
        return ABSENT
    except OSError:
        return "not ours"
