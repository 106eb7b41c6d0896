"""The engine's one way out to the network."""

import asyncio

from acc.errors import Refusal

TIMEOUT = 30


class HttpEgress:
    async def post(self, url: str, body: object) -> None:
        await asyncio.to_thread(_post, url, body)


def _post(url: str, body: object) -> None:
    import httpx  # Most days nothing is sent, and it would add to every start.

    try:
        reply = httpx.post(url, json=body, timeout=TIMEOUT)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Refusal("egress", f"The request failed ({type(error).__name__}).") from None
    if not reply.is_success:
        raise Refusal("egress", f"The server answered {reply.status_code}.")
