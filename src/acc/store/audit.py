"""Searching the log backwards by actor, issue and type. Give it a reader of its own."""

import sqlite3
from collections.abc import Iterator, Sequence

from acc.store.database import EVENT_TYPE
from acc.store.events import Row

# One step through the index for each actor, where DISTINCT would read all of it.
_ACTORS = """
    WITH RECURSIVE found(name) AS (
        SELECT min(actor) FROM events
        UNION ALL
        SELECT (SELECT min(actor) FROM events WHERE actor > name) FROM found WHERE name NOT NULL
    )
    SELECT name FROM found WHERE name NOT NULL
"""
BATCH = 500


def actors(reader: sqlite3.Connection) -> list[str]:
    return [name for (name,) in reader.execute(_ACTORS)]


def newest_first(
    reader: sqlite3.Connection,
    *,
    before: int,
    after: int,
    actors: Sequence[str],
    types: Sequence[str],
    issue: str,
) -> Iterator[Row]:
    """Name every actor and type that is wanted: the index needs both."""
    # An issue has few events, so its own index is better, and `+` rules out the other.
    where = "issue = ? AND +actor" if issue else "actor"
    query = f"""
        SELECT * FROM events WHERE seq IN (
            SELECT seq FROM events
            WHERE {where} IN ({_marks(actors)}) AND {EVENT_TYPE} IN ({_marks(types)})
            AND seq < ? AND seq > ? ORDER BY seq DESC LIMIT {BATCH}
        ) ORDER BY seq DESC
    """
    wanted = [*([issue] if issue else []), *actors, *types]
    while rows := reader.execute(query, [*wanted, before, after]).fetchall():
        yield from map(Row._make, rows)
        before = rows[-1][0]


def _marks(values: Sequence[str]) -> str:
    return ",".join("?" * len(values))
