"""What changed.

A poll first lists only the ids and update times since the cursor, which costs little. If their
digest is the cursor's, nothing happened. If not, a pass reads those issues page by page. The next
cursor is made before the pass, so whatever changes during it shows in the next digest.
"""

import hashlib
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from acc.trackers.linear import queries
from acc.trackers.linear.api import Api
from acc.trackers.linear.errors import Invalid
from acc.trackers.linear.reader import Reader
from acc.trackers.linear.scope import Reach
from acc.trackers.linear.shapes import Stamp, Stamps
from acc.trackers.linear.states import States
from acc.trackers.protocol import Page

# A change may become visible later than the time that it carries.
OVERLAP = 60


class Pass(msgspec.Struct, frozen=True):
    since: float | None = None
    """None for the first."""
    left_team: list[str] = []
    after: str | None = None


class Cursor(msgspec.Struct, frozen=True):
    since: float
    digest: str
    unfinished: Pass | None = None

    def __str__(self) -> str:
        return msgspec.json.encode(self).decode()


class Survey(NamedTuple):
    stamps: list[Stamp]
    left_team: list[str]
    next: Cursor
    long: bool


class Poller:
    def __init__(self, api: Api, reach: Reach, reader: Reader, states: States) -> None:
        self._api = api
        self._reach = reach
        self._reader = reader
        self._states = states
        self._refused: str | None = None

    async def changes(self, text: str) -> Page:
        try:
            cursor = msgspec.json.decode(text, type=Cursor)
        except msgspec.DecodeError:  # None yet, or another tracker's.
            await self._reach.refresh()
            return await self._page((await self._survey(self._api.time - OVERLAP)).next, Pass())
        if cursor.unfinished:
            return await self._page(cursor, cursor.unfinished)
        survey = await self._survey(cursor.since)
        if _digest(survey.stamps) == cursor.digest:
            # After a bulk edit, or many in other teams, moving on makes the list short again.
            return Page([], str(survey.next) if survey.long else text)
        size = min(len(survey.stamps) + 10, queries.PAGE)
        return await self._page(survey.next, Pass(cursor.since, survey.left_team), size)

    async def _survey(self, since: float) -> Survey:
        scope = await self._reach.scope()
        asked = {"since": _iso(since), "team": scope.filter().get("team", {})}
        pages = [await self._api.ask(queries.STAMPS, Stamps, **asked)]
        next_since = max(since, self._api.time - OVERLAP)
        # To a key that has lost its access, all looks quiet.
        same_team = not scope.team or pages[0].teams.nodes == [scope.team]
        if pages[0].organization != scope.workspace or not same_team:
            scope = await self._reach.refresh()
        while after := pages[-1].issues.after:
            pages.append(await self._api.ask(queries.STAMPS, Stamps, after=after, **asked))

        prefix = f"{scope.team.key}-" if scope.team else ""
        stamps = [stamp for page in pages for stamp in page.issues.nodes if _had(stamp, prefix)]
        left_team = [stamp.id for stamp in stamps if not stamp.identifier.startswith(prefix)]
        recent = [stamp for stamp in stamps if stamp.updated_at.timestamp() >= next_since]
        return Survey(stamps, left_team, Cursor(next_since, _digest(recent)), len(pages) > 1)

    async def _page(self, cursor: Cursor, walk: Pass, size: int | None = None) -> Page:
        filter, size = await self._filter(walk), size or queries.PAGE
        try:
            page = await self._reader.page(filter, size, walk.after, walk.since is not None)
        except Invalid:
            if walk.after in (None, self._refused):
                raise
            # Linear no longer knows that place, as when the issue there is gone.
            self._refused = walk.after
            return await self._page(cursor, replace(walk, after=None))
        if not page.nodes:
            await self._reach.refresh()  # A key that loses its access also gets an empty page.
        rest = replace(walk, after=page.after) if page.after else None
        # `orderBy` gives the newest first, and Linear marks `sort` as internal.
        tickets = await self._reader.tickets(sorted(page.nodes, key=lambda i: i.created_at))
        return Page(tickets, str(replace(cursor, unfinished=rest)), bool(rest))

    async def _filter(self, walk: Pass) -> dict[str, object]:
        wanted = (await self._reach.scope()).filter()
        if walk.since is None:
            return wanted | {"state": self._states.open_filter()}
        changed: dict[str, object] = {"updatedAt": {"gte": _iso(walk.since)}}
        if team := wanted.get("team"):
            changed["or"] = [{"team": team}, {"id": {"in": walk.left_team}}]
        return changed


def _had(stamp: Stamp, prefix: str) -> bool:
    return any(key.startswith(prefix) for key in (stamp.identifier, *stamp.previous_identifiers))


def _digest(stamps: list[Stamp]) -> str:
    lines = sorted(f"{stamp.id} {stamp.updated_at}" for stamp in stamps)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:32]


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
