"""What the team has written to each other, and the owner to them."""

import asyncio
from itertools import groupby, islice
from typing import Annotated, Any

from litestar import get
from litestar.params import Parameter
from msgspec import Struct

from acc.core.messages import MessageSent, OwnerWrote
from acc.daemon import Daemon
from acc.store.lookup import events_at


class Addressee(Struct):
    agent: str
    read: bool


class ShownMessage(Struct):
    seq: int
    time: float
    sender: str | None
    """None for the owner."""
    issue: str | None
    to: list[Addressee]
    text: str


class MessagePage(Struct):
    messages: list[ShownMessage]
    next: int | None
    """The `before` of the next page, if there is one."""


def routes(daemon: Daemon) -> list[Any]:
    @get("/messages")
    async def list_messages(
        before: int | None = None, limit: Annotated[int, Parameter(ge=1, le=500)] = 50
    ) -> MessagePage:
        """Newest first. One to everybody is stored for each of them, and shown once."""
        records = daemon.engine.state.messages.newest_first()
        older = (each for each in records if before is None or each.sent_at < before)
        groups = groupby(older, lambda each: each.digest)
        copies = [list(group)[::-1] for _, group in islice(groups, limit + 1)]
        seqs = [group[0].sent_at for group in copies[:limit]]
        events = await asyncio.to_thread(events_at, daemon.data.database, seqs)
        shown = []
        for group in copies[:limit]:
            first, to = group[0], [Addressee(each.to, each.read) for each in group]
            time, event = events[first.sent_at]
            assert isinstance(event, MessageSent | OwnerWrote)
            shown.append(
                ShownMessage(first.sent_at, time, first.sender, first.issue, to, event.text)
            )
        return MessagePage(shown, seqs[-1] if copies[limit:] else None)

    return [list_messages]
