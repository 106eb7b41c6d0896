"""Holds `/mcp` until the SDK has loaded, which would more than double our start-up time."""

import asyncio
import importlib
from typing import Any

from acc.daemon import Daemon


class ToolDoor:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon

    async def serve(self) -> None:
        module = await asyncio.to_thread(importlib.import_module, "acc.server.mcp")
        self._sessions = module.sessions(self._daemon)
        async with self._sessions.run():
            self._daemon.tools_ready.set()
            await asyncio.Event().wait()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self._daemon.tools_ready.wait()
        await self._sessions.handle_request(scope, receive, send)
