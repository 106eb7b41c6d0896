"""The built-in tracker: a SQLite file in the data folder."""

import asyncio
import threading
from pathlib import Path
from typing import Any

import msgspec

from acc.core.config import Config
from acc.core.issues import Draft
from acc.core.lifecycle import Category
from acc.store.database import open_database
from acc.trackers.protocol import Change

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
    def __init__(self, data_folder: Path) -> None:
        self._db = open_database(data_folder / "local-tracker.sqlite", SCHEMA, FORMAT)
        self._lock = threading.Lock()

    async def changes(self, cursor: str) -> list[Change]:
        query = "SELECT key, draft, revision FROM issues WHERE revision > ? ORDER BY revision"
        return [
            Change(key, msgspec.json.decode(draft, type=Draft), str(revision))
            for key, draft, revision in await self._query(query, int(cursor or 0))
        ]

    async def create(self, config: Config, draft: Draft, once: str) -> str:
        query = f"""
            INSERT INTO issues (key, draft, revision, once)
            VALUES (? || '-' || {NEXT_NUMBER}, ?, {NEXT_REVISION}, ?) ON CONFLICT (once) DO NOTHING
        """
        await self._query(query, config.project.key, _encode(draft), once)
        [(key,)] = await self._query("SELECT key FROM issues WHERE once = ?", once)
        return str(key)

    async def update(self, key: str, draft: Draft) -> None:
        query = f"UPDATE issues SET draft = ?, revision = {NEXT_REVISION} WHERE key = ?"
        await self._query(query, _encode(draft), key)

    async def set_status(self, key: str, category: Category) -> None:
        await self._query("UPDATE issues SET status = ? WHERE key = ?", category, key)

    async def comment(self, key: str, text: str, once: str) -> None:
        await self._query("INSERT OR IGNORE INTO comments VALUES (?,?,?)", once, key, text)

    async def _query(self, sql: str, *parameters: object) -> list[Any]:
        def run() -> list[Any]:
            with self._lock:
                return self._db.execute(sql, parameters).fetchall()

        return await asyncio.to_thread(run)


def _encode(draft: Draft) -> str:
    return msgspec.json.encode(draft).decode()
