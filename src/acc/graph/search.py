"""From a name or a question to symbols, with what they are linked to."""

import re
from collections.abc import Callable, Iterator
from sqlite3 import Connection

from acc.graph import index
from acc.graph.answers import LINKS_SHOWN, GraphFinds, GraphPlace, GraphRelation, GraphSymbol
from acc.graph.index import Symbol

MOST_NAMED, MOST_NEAR = 30, 6
# Those of a question about code that say nothing of which code.
FILLER = frozenset(
    """
    a an and are by call called callee callees caller callers calls can class code define defined
    definition do does file find for from function get how i import imported imports in is it me
    method of on or show that the this to use used uses we what when where which who why with
    """.split()  # noqa: SIM905
)
IS_TEST = "(symbols.file LIKE '%test%' OR symbols.file LIKE '%.spec.%')"

# What points at a symbol is shown where it does so; what it points at, where that is defined.
INWARD = f"""
    SELECT name, file, links.line, inferred, count(*) OVER ()
    FROM links JOIN symbols ON id = source
    WHERE target = ? AND relation = ? ORDER BY inferred, {IS_TEST}, file, links.line LIMIT ?
"""
OUTWARD = """
    SELECT name, file, symbols.line, inferred, count(*) OVER ()
    FROM links JOIN symbols ON id = target
    WHERE source = ? AND relation = ? ORDER BY file = '', inferred, links.line, name LIMIT ?
"""
RELATIONS = (
    ("defines", OUTWARD, "defines"),
    ("extends", OUTWARD, "extends"),
    ("extended by", INWARD, "extends"),
    ("called by", INWARD, "calls"),
    ("calls", OUTWARD, "calls"),
    ("imported by", INWARD, "imports"),
    ("imports", OUTWARD, "imports"),
    ("mentioned by", INWARD, "mentions"),
)


def find(db: Connection, query: str, redact: Callable[[str], str]) -> GraphFinds:
    terms = [term.rstrip(".:") for term in re.findall(r"[\w$][\w$./:-]*", query)]
    terms = [term for term in terms if term.lower() not in FILLER] or terms
    # In a sentence, a plain word that happens to be some function's name is not meant as one.
    names = [
        term
        for term in terms
        if len(terms) == 1
        or index.words(term) != [term]
        or f"`{term}" in query
        or f"{term}(" in query
    ]
    named = list(dict.fromkeys(symbol for name in names for symbol in _named(db, name)))
    symbols = named or _near(db, terms)
    described = [_describe(db, symbol, redact) for symbol in symbols[:MOST_NAMED]]
    return GraphFinds(described, len(symbols), exact=bool(named))


def _named(db: Connection, name: str) -> list[Symbol]:
    """By `path/file.py`, `name`, `Class.name`, `module.name` or `file.py:name`."""
    if files := [
        s
        for s in _called(db, name.rpartition("/")[2])
        if f"/{s.name}".endswith(f"/{name}") and s.kind == "file"
    ]:
        return files
    *around, short = re.split(r"[./:]+", name)
    found = [
        s for s in _called(db, short) if {*around} <= {*re.split(r"[./:]+", f"{s.file}/{s.name}")}
    ]
    return [symbol for symbol in found if symbol.short == short] or found


def _called(db: Connection, short: str) -> list[Symbol]:
    rows = db.execute(
        f"""
        SELECT * FROM symbols WHERE short = ? ORDER BY file = '', {IS_TEST},
        (SELECT count(*) FROM links WHERE target = id) DESC, file, line
        """,
        (short,),
    )
    return [Symbol(*row) for row in rows]


def _near(db: Connection, terms: list[str]) -> list[Symbol]:
    # Only letters and digits, in quotes: nothing in a query is syntax.
    match = " OR ".join(f'"{word}"' for term in terms for word in index.words(term))
    rows = db.execute(
        f"""
        SELECT symbols.* FROM words JOIN symbols ON id = words.rowid WHERE words MATCH ?
        ORDER BY bm25(words, 4, 1, 2) * iif({IS_TEST}, 0.5, 1) LIMIT ?
        """,
        (match or '""', MOST_NEAR),
    )
    return [Symbol(*row) for row in rows]


def _describe(db: Connection, symbol: Symbol, redact: Callable[[str], str]) -> GraphSymbol:
    def relations() -> Iterator[GraphRelation]:
        for title, sql, relation in RELATIONS:
            if rows := db.execute(sql, (symbol.id, relation, LINKS_SHOWN[0])).fetchall():
                places = [
                    GraphPlace(redact(name), redact(file), line, bool(inferred))
                    for name, file, line, inferred, _ in rows
                ]
                yield GraphRelation(title, rows[0][-1], places)

    name, file, doc = map(redact, (symbol.name, symbol.file, symbol.doc))
    return GraphSymbol(name, symbol.kind, file, symbol.line, doc, list(relations()))
