"""The log itself, as the audit trail."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

import msgspec
from litestar import get
from litestar.params import Parameter
from litestar.response import Stream

from acc.core import narration
from acc.core.transaction import decode_event
from acc.daemon import Daemon
from acc.server.streams import json_lines
from acc.store.events import Row

PAGE = 500


def routes(daemon: Daemon) -> list[Any]:
    engine = daemon.engine

    def shown(row: Row) -> dict[str, object]:
        text = narration.describe(decode_event(row.data), engine.state, row.actor)
        return row._asdict() | {"data": msgspec.Raw(row.data), "text": text}

    async def pages(after: int, issue: str | None, follow: bool) -> AsyncIterator[list[object]]:
        while True:
            more = daemon.feed.next_commit()
            if rows := engine.events.page(after, PAGE, issue):
                after = rows[-1].seq
                yield [shown(row) for row in rows]
                await asyncio.sleep(0)
            elif follow:
                await more.wait()
            else:
                return

    @get("/events")
    async def events(
        after: Annotated[int, Parameter(ge=0, le=2**53)] = 0,
        issue: str | None = None,
        follow: bool = False,
    ) -> Stream:
        return json_lines(pages(after, engine.state.issues[issue].id if issue else None, follow))

    return [events]
