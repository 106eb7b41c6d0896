"""The comments that the owner has sent on an issue's diff."""

import asyncio
from typing import Any

from litestar import get
from msgspec import Struct

from acc.core.comments import Commented, LineComment
from acc.daemon import Daemon
from acc.store import history


class SentComments(Struct):
    time: float
    head: str
    message: str
    comments: tuple[LineComment, ...]


def routes(daemon: Daemon) -> list[Any]:
    @get("/issues/{key:str}/comments")
    async def list_comments(key: str) -> list[SentComments]:
        key = daemon.engine.state.issues[key].id
        found = await asyncio.to_thread(history.of_issue, daemon.data.database, key, Commented)
        return [SentComments(time, each.head, each.message, each.comments) for time, each in found]

    return [list_comments]
