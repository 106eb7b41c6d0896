"""The engine's one way out to the network."""

import asyncio
import json
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from acc import apprise_sender, helpers
from acc.errors import Refusal, Unavailable
from acc.kernel import Notification, Reply

if TYPE_CHECKING:
    import httpx

TIMEOUT = 30
LONGEST_REPLY = 64_000_000

_RESTART = "then run `acc down` and `acc up`."
_RETRY = "Check the URL and the network. `acc notify` sends a test."
_APPRISE_FAILURES = {
    apprise_sender.BAD_URL: ("Apprise does not accept the URL.", f"Correct it, {_RESTART}"),
    apprise_sender.SEVERAL_URLS: ("It holds several URLs.", f"Give each a variable, {_RESTART}"),
    apprise_sender.UNDELIVERED: ("The service is unreachable, or refused the message.", _RETRY),
}
_APPRISE_BROKE = ("Apprise itself failed.", "Run `pip install --upgrade apprise`.")


class HttpEgress:
    def __init__(self) -> None:
        self._client: httpx.AsyncClient | None = None

    async def request(
        self, method: str, url: str, headers: Mapping[str, str], body: object = None
    ) -> Reply:
        client = self._client or await asyncio.to_thread(_new_client)
        client = self._client = self._client or client
        import httpx

        # An error's own words may hold the URL or a header.
        try:
            async with asyncio.timeout(TIMEOUT):
                async with client.stream(method, url, headers=headers, json=body) as reply:
                    return Reply(reply.status_code, dict(reply.headers), await _content(reply))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = f"The server cannot be reached ({type(error).__name__})."
            raise Unavailable("unreachable", cause, "Check the network, and the URL.") from None
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, UnicodeError) as error:
            cause = f"The request failed ({type(error).__name__})."
            raise Unavailable("no_reply", cause, "It is tried again.") from None

    async def post(self, url: str, body: object) -> None:
        try:
            reply = await self.request("POST", url, {}, body)
        except Unavailable as failure:
            raise Refusal("egress", failure.cause) from None
        if not 200 <= reply.status < 300:
            raise Refusal("egress", f"The server answered {reply.status}.")

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def notify(self, url: str, notification: Notification) -> None:
        # Any user can read a command line, so the URL goes by pipe.
        request = json.dumps({"url": url, **notification._asdict()}).encode()
        command = [sys.executable, "-P", "-m", apprise_sender.__name__]
        try:
            async with asyncio.timeout(TIMEOUT):
                ended = await helpers.run(command, request)
        except TimeoutError:
            raise Refusal("egress", "The service did not answer in time.", _RETRY) from None
        if ended.code:
            raise Refusal("egress", *_APPRISE_FAILURES.get(ended.code, _APPRISE_BROKE))


def _new_client() -> httpx.AsyncClient:
    import httpx  # Most days nothing is sent, and it would add to every start.

    timeout = httpx.Timeout(TIMEOUT, connect=10)
    return httpx.AsyncClient(timeout=timeout, headers={"User-Agent": "one-connect"})


async def _content(reply: httpx.Response) -> bytes:
    content = bytearray()
    async for chunk in reply.aiter_bytes():
        content += chunk
        if len(content) > LONGEST_REPLY:
            raise Unavailable("no_reply", "The reply is over 64 MB.", "Check the URL.")
    return bytes(content)
