"""Each live run's place in its output. It commits with the events that were read up to there."""

import sqlite3

from acc.kernel import Cursor


class Cursors:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def get(self, run: str) -> Cursor | None:
        row = self._db.execute("SELECT * FROM cursors WHERE run = ?", (run,)).fetchone()
        return Cursor(*row) if row else None

    def put(self, cursor: Cursor) -> None:
        self._db.execute("INSERT OR REPLACE INTO cursors VALUES (?,?,?)", cursor)
