"""The audit trail: the log in pages, newest first, in words."""

import asyncio
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from litestar import get
from litestar.params import Parameter
from msgspec import Struct

from acc.core import narration
from acc.core.event_kinds import KIND_OF, TYPES, EventKind
from acc.core.state import State
from acc.core.transaction import decode_event
from acc.daemon import Daemon
from acc.store import audit
from acc.store.database import open_reader
from acc.store.events import Row

LAST = 2**53


class AuditEntry(Struct):
    seq: int
    time: float
    actor: str
    issue: str | None
    run: str | None
    kind: EventKind
    type: str
    text: str
    """Empty for bookkeeping."""
    data: Any
    hash: str


class AuditPage(Struct):
    entries: list[AuditEntry]
    next: int | None
    """The `before` of the next page, if there is one."""
    actors: list[str]
    """All in the log, whatever the filter."""


class Search(NamedTuple):
    before: int = LAST
    after: int = 0
    actor: str = ""
    issue: str = ""
    kind: EventKind | Literal[""] = ""
    everything: bool = False
    limit: int = 100


def read_page(database: Path, state: State, search: Search) -> AuditPage:
    """Safe in a thread, since narration takes from the state only what never changes."""
    with closing(open_reader(database)) as reader:
        actors = audit.actors(reader)
        rows = audit.newest_first(
            reader,
            before=search.before,
            after=search.after,
            actors=[search.actor] if search.actor else actors,
            types=TYPES[search.kind] if search.kind else list(KIND_OF),
            issue=search.issue,
        )
        entries = (_entry(row, state) for row in rows)
        found = list(islice((e for e in entries if e.text or search.everything), search.limit + 1))
    page = found[: search.limit]
    return AuditPage(page, page[-1].seq if len(found) > len(page) else None, actors)


def _entry(row: Row, state: State) -> AuditEntry:
    event = decode_event(row.data)
    type = str(event.__struct_config__.tag)
    return AuditEntry(
        seq=row.seq,
        time=row.time,
        actor=row.actor,
        issue=row.issue,
        run=row.run,
        kind=KIND_OF[type],
        type=type,
        text=narration.describe(event, state, row.actor),
        data=msgspec.Raw(row.data),
        hash=row.hash,
    )


def routes(daemon: Daemon) -> list[Any]:
    state = daemon.engine.state

    @get("/audit")
    async def audit_page(
        before: Annotated[int, Parameter(ge=0, le=LAST)] = LAST,
        after: Annotated[int, Parameter(ge=0, le=LAST)] = 0,
        actor: str = "",
        issue: str = "",
        kind: Literal[EventKind, ""] = "",
        everything: bool = False,
        limit: Annotated[int, Parameter(ge=1, le=1000)] = 100,
    ) -> AuditPage:
        key = state.issues[issue].id if issue else ""
        search = Search(before, after, actor, key, kind, everything, limit)
        return await asyncio.to_thread(read_page, daemon.data.database, state, search)

    return [audit_page]
