"""WebSockets: the state, live activity, and one for each console, which gets only its own run."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import msgspec
from litestar import WebSocket, websocket
from litestar.exceptions import WebSocketDisconnect

from acc.daemon import Daemon

NOT_FOUND = 4404


def routes(daemon: Daemon) -> list[Any]:
    @websocket("/socket")
    async def changes(socket: WebSocket[Any, Any, Any], since: int | None = None) -> None:
        await _send_all(socket, daemon.feed.follow(since))

    @websocket("/runs/{id:str}/socket")
    async def console(socket: WebSocket[Any, Any, Any], id: str) -> None:
        if run := daemon.engine.state.runs.get(id):
            await _send_all(socket, daemon.transcripts.read(run, follow=True))
        else:
            await socket.close(NOT_FOUND)

    @websocket("/activity/socket")
    async def activity(socket: WebSocket[Any, Any, Any]) -> None:
        await _send_all(socket, daemon.activities.follow())

    return [changes, console, activity]


async def _send_all(socket: WebSocket[Any, Any, Any], messages: AsyncIterator[object]) -> None:
    async def send() -> None:
        with suppress(WebSocketDisconnect, OSError):
            async for message in messages:
                await socket.send_text(msgspec.json.encode(message))
            await socket.close()

    await socket.accept()
    sending = asyncio.create_task(send())
    try:
        # Clients say nothing here; this only hears them leave.
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass
    finally:
        sending.cancel()
