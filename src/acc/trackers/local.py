"""The built-in tracker: a SQLite file in the data folder."""

import asyncio
import json
import threading
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from acc.core.issues import Draft
from acc.core.lifecycle import Category
from acc.errors import Refusal
from acc.store.database import open_database
from acc.trackers.protocol import Page, Site, Ticket

FORMAT = 1
SCHEMA = """
CREATE TABLE issues (
    number INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    draft TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'backlog',
    revision INTEGER NOT NULL UNIQUE,
    once TEXT NOT NULL UNIQUE
);
CREATE TABLE comments (once TEXT PRIMARY KEY, key TEXT NOT NULL, text TEXT NOT NULL);
"""
NEXT_NUMBER = "(SELECT coalesce(max(number), 0) + 1 FROM issues)"
NEXT_REVISION = "(SELECT coalesce(max(revision), 0) + 1 FROM issues)"


class LocalTracker:
    name = "the local tracker"
    short = "LOCAL"
    token_env = ""
    source = "local"

    def __init__(self, site: Site) -> None:
        self._db = open_database(site.folder / "local-tracker.sqlite", SCHEMA, FORMAT)
        self._prefix = site.prefix
        self._lock = threading.Lock()

    async def probe(self) -> Refusal | None:
        return None

    async def changes(self, cursor: str) -> Page:
        return await self._select("revision > ?", int(cursor or 0), cursor)

    async def read(self, ids: Sequence[str]) -> list[Ticket]:
        wanted = "key IN (SELECT value FROM json_each(?))"
        return (await self._select(wanted, json.dumps(list(ids)))).tickets

    async def create(self, draft: Draft, once: str, since: float) -> Ticket:
        query = f"""
            INSERT INTO issues (key, draft, revision, once)
            VALUES (? || '-' || {NEXT_NUMBER}, ?, {NEXT_REVISION}, ?) ON CONFLICT (once) DO NOTHING
        """
        await self._query(query, self._prefix(), _encode(draft), once)
        return (await self._select("once = ?", once)).tickets[0]

    async def update(self, id: str, before: Draft, after: Draft) -> None:
        [ticket] = await self.read([id])
        changes = {name: new for name, new in asdict(after).items() if new != getattr(before, name)}
        for name in changes.keys() & {"labels", "blocked_by"}:
            theirs = (x for x in getattr(ticket.draft, name) if x not in getattr(before, name))
            changes[name] = tuple(dict.fromkeys((*changes[name], *theirs)))
        await self._save(ticket, replace(ticket.draft, **changes))

    async def rewrite(self, id: str, change: Callable[[str], str]) -> None:
        [ticket] = await self.read([id])
        await self._save(ticket, replace(ticket.draft, body=change(ticket.draft.body)))

    async def set_status(self, id: str, category: Category, if_open: bool = False) -> None:
        await self._query("UPDATE issues SET status = ? WHERE key = ?", category, id)

    async def comment(self, id: str, text: str, once: str) -> None:
        await self._query("INSERT OR IGNORE INTO comments VALUES (?,?,?)", once, id, text)

    async def _save(self, ticket: Ticket, draft: Draft) -> None:
        if draft != ticket.draft:
            query = f"UPDATE issues SET draft = ?, revision = {NEXT_REVISION} WHERE key = ?"
            await self._query(query, _encode(draft), ticket.id)

    async def _select(self, where: str, value: object, cursor: str = "") -> Page:
        query = f"SELECT key, draft, status, revision FROM issues WHERE {where} ORDER BY revision"
        rows = await self._query(query, value)
        tickets = [
            Ticket(id=key, key=key, draft=msgspec.json.decode(draft, type=Draft), status=status)
            for key, draft, status, _ in rows
        ]
        return Page(tickets, str(rows[-1][-1]) if rows else cursor)

    async def _query(self, sql: str, *parameters: object) -> list[Any]:
        def run() -> list[Any]:
            with self._lock:
                return self._db.execute(sql, parameters).fetchall()

        return await asyncio.to_thread(run)


def _encode(draft: Draft) -> str:
    return msgspec.json.encode(draft).decode()
