"""The egress, for callers that may be cancelled while a write of theirs is on its way."""

import asyncio
from collections.abc import Mapping

from acc.kernel import Reply, Requests


class Outlet:
    """A second try looks for what the first has done, so the first must have ended by then."""

    def __init__(self, egress: Requests) -> None:
        self._egress = egress
        self._abandoned: set[asyncio.Task[Reply]] = set()

    async def request(
        self, method: str, url: str, headers: Mapping[str, str], body: object = None
    ) -> Reply:
        await self._settle()
        if method == "GET":
            return await self._egress.request(method, url, headers, body)
        task = asyncio.create_task(self._egress.request(method, url, headers, body))
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            self._abandoned.add(task)
            raise

    async def _settle(self) -> None:
        await asyncio.sleep(0)  # The job that we replace is cancelled in the same turn.
        if tasks := set(self._abandoned):
            await asyncio.shield(asyncio.gather(*tasks, return_exceptions=True))
            self._abandoned -= tasks
