"""The graph as an SQLite file, so that a query loads only the rows that it needs."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

# A file in another format is built anew.
FORMAT = 1
SCHEMA = """
    CREATE TABLE IF NOT EXISTS edition (format, json);
    CREATE TABLE IF NOT EXISTS symbols (
        id INTEGER PRIMARY KEY, name, short COLLATE NOCASE, kind, file, line, doc
    );
    CREATE TABLE IF NOT EXISTS links (
        source INTEGER, relation, target INTEGER, line, inferred,
        PRIMARY KEY (source, relation, target)
    ) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS by_short ON symbols (short);
    CREATE INDEX IF NOT EXISTS by_target ON links (target, relation);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(name, file, doc, tokenize = porter);
"""


class Symbol(NamedTuple):
    id: int
    name: str
    """With its class, or for a file with its folders."""
    short: str
    kind: str
    file: str
    """Empty for a module from outside."""
    line: int
    doc: str


class Link(NamedTuple):
    source: int
    relation: str
    target: int
    line: int
    """In the source's file."""
    inferred: bool


class Edition(Struct, frozen=True):
    commit: str
    linked: str
    """The last commit that was read whole. Links between files are of that one."""
    began: float
    cpu_seconds: float = 0.0
    files: int = 0
    symbols: int = 0
    links: int = 0


def words(text: str) -> list[str]:
    """`HTTPServer.do_get` has four."""
    return re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    )


def reader(path: Path) -> closing[sqlite3.Connection]:
    """A published file is replaced, and never changed."""
    return closing(sqlite3.connect(f"{path.as_uri()}?immutable=1&mode=ro", uri=True))


def edition_of(db: sqlite3.Connection) -> Edition:
    for (json,) in db.execute("SELECT json FROM edition WHERE format = ?", (FORMAT,)):
        return msgspec.json.decode(json, type=Edition)
    raise sqlite3.DatabaseError("another format")


def write(
    path: Path, edition: Edition, symbols: list[Symbol], links: list[Link], stale: Iterable[str]
) -> None:
    """Over what is there. Links to a symbol that has gone stay, and no query's join finds them."""
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(f"PRAGMA journal_mode = OFF; {SCHEMA} DELETE FROM edition;")
        gone = "SELECT id FROM symbols WHERE file IN (SELECT value FROM json_each(?))"
        files = (msgspec.json.encode(list(stale)).decode(),)
        db.execute(f"DELETE FROM words WHERE rowid IN ({gone})", files)
        file_of = "(SELECT file FROM symbols WHERE id = {})".format
        within = f"{file_of('source')} = {file_of('target')}"
        db.execute(f"DELETE FROM links WHERE source IN ({gone}) AND {within}", files)
        db.execute(f"DELETE FROM symbols WHERE id IN ({gone})", files)
        db.executemany("REPLACE INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?)", sorted(symbols))
        # Of several like links the last stays: a certain one, and the first in its file.
        ranked = sorted(links, key=lambda link: (link.source, -link.inferred, -link.line))
        db.executemany("REPLACE INTO links VALUES (?, ?, ?, ?, ?)", ranked)
        db.executemany(
            "REPLACE INTO words (rowid, name, file, doc) VALUES (?, ?, ?, ?)",
            (
                (s.id, " ".join(words(s.name if s.kind != "file" else s.short)), s.file, s.doc)
                for s in sorted(symbols)
            ),
        )
        counts = db.execute(
            "SELECT count(DISTINCT file), count(*), (SELECT count(*) FROM links)"
            " FROM symbols WHERE file != ''"
        ).fetchone()
        edition = msgspec.structs.replace(
            edition, files=counts[0], symbols=counts[1], links=counts[2]
        )
        db.execute("INSERT INTO edition VALUES (?, ?)", (FORMAT, msgspec.json.encode(edition)))
