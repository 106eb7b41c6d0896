"""The engine's one way out to the network."""

import asyncio
import json
import sys

from acc import apprise_sender, helpers
from acc.errors import Refusal
from acc.kernel import Notification

TIMEOUT = 30

_RESTART = "then run `acc down` and `acc up`."
_RETRY = "Check the URL and the network. `acc notify` sends a test."
_APPRISE_FAILURES = {
    apprise_sender.BAD_URL: ("Apprise does not accept the URL.", f"Correct it, {_RESTART}"),
    apprise_sender.SEVERAL_URLS: ("It holds several URLs.", f"Give each a variable, {_RESTART}"),
    apprise_sender.UNDELIVERED: ("The service is unreachable, or refused the message.", _RETRY),
}
_APPRISE_BROKE = ("Apprise itself failed.", "Run `pip install --upgrade apprise`.")


class HttpEgress:
    async def post(self, url: str, body: object) -> None:
        await asyncio.to_thread(_post, url, body)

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


def _post(url: str, body: object) -> None:
    import httpx  # Most days nothing is sent, and it would add to every start.

    try:
        reply = httpx.post(url, json=body, timeout=TIMEOUT)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Refusal("egress", f"The request failed ({type(error).__name__}).") from None
    if not reply.is_success:
        raise Refusal("egress", f"The server answered {reply.status_code}.")
