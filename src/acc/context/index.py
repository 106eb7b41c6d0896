"""The vault's full-text index and its links, in a cache file that may be thrown away."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from acc.context import queries
from acc.context.shapes import NoteHit
from acc.reading import notes
from acc.reading.notes import Note

LONGEST_INDEXED = 200_000
RAREST = 6

SCHEMA = """
PRAGMA synchronous = OFF;
BEGIN;
CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT, changed REAL, title TEXT);
CREATE INDEX IF NOT EXISTS notes_by_time ON notes (changed);
CREATE TABLE IF NOT EXISTS names (note INTEGER, kind TEXT, name TEXT, target TEXT);
CREATE INDEX IF NOT EXISTS names_by_name ON names (kind, name);
CREATE INDEX IF NOT EXISTS names_by_note ON names (note);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    names, properties, body, tokenize = 'porter unicode61 remove_diacritics 2');
COMMIT;
"""


class Entry(NamedTuple):
    stamp: str
    changed: float
    note: Note


class Index:
    """For one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, check_same_thread=False)
        try:
            self._db.executescript(SCHEMA)
        except sqlite3.Error:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT path, stamp FROM notes"))

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM notes").fetchone()[0])

    def update(self, entries: Iterable[tuple[str, Entry | None]]) -> None:
        with self._db as db:
            for path, entry in entries:
                for old in db.execute("SELECT id FROM notes WHERE path = ?", (path,)).fetchall():
                    db.execute("DELETE FROM notes WHERE id = ?", old)
                    db.execute("DELETE FROM names WHERE note = ?", old)
                    db.execute("DELETE FROM words WHERE rowid = ?", old)
                if entry:
                    self._add(path, entry)

    def named(self, kind: str, name: str) -> list[str]:
        """By `file` name, `alias` (a title is one) or `issue`. The newest come first."""
        query = """SELECT DISTINCT path FROM names JOIN notes ON id = note
            WHERE kind = ? AND name = ? ORDER BY changed DESC"""
        return [path for (path,) in self._db.execute(query, (kind, notes.folded(name)))]

    def resolve(self, target: str, source: str = "") -> str | None:
        return notes.resolve(target, source, self.named("file", notes.stem(target)))

    def backlinks(self, path: str) -> Iterator[str]:
        name, seen = notes.stem(path), {path}
        namesakes = self.named("file", name)
        query = """SELECT path, target FROM names JOIN notes ON id = note
            WHERE kind = 'link' AND name = ?"""
        for source, target in self._db.execute(query, (name,)):
            if source not in seen and notes.resolve(target, source, namesakes) == path:
                seen.add(source)
                yield source

    def recent(self, limit: int) -> list[NoteHit]:
        query = """SELECT path, title, (SELECT substr(body, 1, 400) FROM words WHERE rowid = id),
            changed FROM notes ORDER BY changed DESC LIMIT ?"""
        return [_hit(*row) for row in self._db.execute(query, (limit,))]

    def search(self, query: str, limit: int) -> list[NoteHit]:
        """Notes with all of its words; or with the last one unfinished; or else with any."""
        every = " ".join(map(queries.phrase, queries.terms(query)))
        if not every:
            return []
        found = self._matching(every, limit) or self._matching(f"{every}*", limit)
        return found or self.similar(query, limit)

    def similar(self, text: str, limit: int) -> list[NoteHit]:
        """By its rarest words, since the common ones cost the most and say the least."""
        query = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT 1000)"
        phrases = map(queries.phrase, queries.loose_terms(text))
        counts = [(self._db.execute(query, (each,)).fetchone()[0], each) for each in phrases]
        rarest = [each for count, each in sorted(counts) if count][:RAREST]
        return self._matching(" OR ".join(rarest), limit) if rarest else []

    def _matching(self, match: str, limit: int) -> list[NoteHit]:
        # Ordered by `rank` inside the index, only the notes that are shown get a snippet.
        query = """SELECT path, title, snippet, changed FROM (
                SELECT rowid, rank, snippet(words, 2, '', '', '…', 28) AS snippet FROM words
                WHERE words MATCH ? AND rank MATCH 'bm25(10, 3, 1)' ORDER BY rank LIMIT ?
            ) AS found JOIN notes ON id = found.rowid ORDER BY rank"""
        return [_hit(*row) for row in self._db.execute(query, (match, limit))]

    def _add(self, path: str, entry: Entry) -> None:
        note, title = entry.note, title_of(path, entry.note)
        row = (path, entry.stamp, entry.changed, title)
        id = self._db.execute("INSERT INTO notes VALUES (NULL,?,?,?,?)", row).lastrowid
        names = [
            ("file", notes.stem(path), ""),
            *(("alias", notes.folded(name), "") for name in (title, *note.aliases)),
            *(("issue", notes.folded(key), "") for key in notes.values(note.properties, "issue")),
            *(("link", notes.stem(target), target) for target in note.links),
        ]
        self._db.executemany("INSERT INTO names VALUES (?,?,?,?)", [(id, *row) for row in names])
        columns = (
            "\n".join([notes.stem(path), note.title, *note.aliases]),
            "\n".join([*note.tags, *notes.values(note.properties, *note.properties)]),
            note.body[:LONGEST_INDEXED],
        )
        insert = "INSERT INTO words (rowid, names, properties, body) VALUES (?,?,?,?)"
        self._db.execute(insert, (id, *map(queries.indexed, columns)))


def title_of(path: str, note: Note) -> str:
    return note.title or path.rpartition("/")[2][: -len(".md")]


def _hit(path: str, title: str, snippet: str, changed: float) -> NoteHit:
    text = queries.shown(snippet).removeprefix(f"# {title}").lstrip()
    return NoteHit(path, title, text[:300], changed)
