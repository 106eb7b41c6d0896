"""GraphQL calls to Linear."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

import msgspec

from acc.errors import Unavailable
from acc.kernel import Reply
from acc.trackers.linear import limits
from acc.trackers.linear.errors import AGAIN, Error, bad_token, refusal
from acc.trackers.linear.shapes import Nodes, Outcome
from acc.trackers.protocol import Site
from acc.trackers.wire import RateLimited, Wire, server_time

URL = "https://api.linear.app/graphql"


class Answer(msgspec.Struct):
    data: dict[str, Any] | None = None
    errors: list[Error] | None = None


class Api:
    def __init__(self, site: Site, variable: str) -> None:
        url = (site.config.api_url or URL).rstrip("/")
        self.url = url if urlsplit(url).path else f"{url}/graphql"
        self.variable = variable
        self.time = 0.0
        """Linear's own, at its last good reply."""
        self._site = site
        self._wire = Wire("Linear", site.clock)

    async def ask[T](self, query: str, shape: type[T], **variables: object) -> T:
        """The shape leaves out the fields that only lead to what is asked for."""

        async def attempt() -> T:
            token = self._token()
            headers = {"Authorization": f"Bearer {token}" if _is_oauth(token) else token}
            body = {"query": query, "variables": variables}
            reply = await self._site.egress.request("POST", self.url, headers, body)
            return self._read(reply, shape, token)

        return await self._wire.call(attempt)

    async def all[T](self, query: str, shape: type[Nodes[T]], **variables: object) -> list[T]:
        page = await self.ask(query, shape, **variables)
        found = page.nodes
        while page.after:
            page = await self.ask(query, shape, **variables | {"after": page.after})
            found += page.nodes
        return found

    async def write(self, mutation: str, **variables: object) -> None:
        if not (await self.ask(mutation, Outcome, **variables)).success:
            raise Unavailable("tracker_error", "Linear did not make the change.", AGAIN)

    def _token(self) -> str:
        token = os.environ.get(self.variable, "").strip()
        if not token:
            raise bad_token(f"{self.variable} is not set.", self.variable, "no_token")
        self._site.hide(token)
        if not re.fullmatch(r"[!-~]+", token):
            cause = f"{self.variable} holds a space or another character that no key has."
            raise bad_token(cause, self.variable)
        return token

    def _read[T](self, reply: Reply, shape: type[T], token: str) -> T:
        now = server_time(reply.headers, self._site.clock)
        answer = _decode(reply.body)
        failures = answer.errors or []
        limited = any(each.is_any("ratelimited", "RATELIMITED") for each in failures)
        if limited or (reply.status == 429 and not failures):
            raise RateLimited(limits.wait_after_refusal(reply.headers, now))
        if wait := limits.wait_after_success(reply.headers, now):
            self._wire.hold(wait)
        if failures:
            hidden = _decode(reply.body.replace(token.encode(), b"...")).errors or failures
            raise refusal(hidden[0], self.variable)
        if reply.status != 200:
            raise _unreadable(f"Linear answered with HTTP {reply.status}.")
        try:
            found = msgspec.convert(_inside(answer.data), shape)
        except msgspec.ValidationError:
            raise _unreadable("Linear's reply is not what we asked for.") from None
        self.time = now
        return found


def _is_oauth(token: str) -> bool:
    return token.startswith("lin_oauth_")


def _decode(body: bytes) -> Answer:
    try:
        return msgspec.json.decode(body, type=Answer)
    except msgspec.DecodeError, UnicodeError:
        return Answer()


def _inside(data: object) -> object:
    """Without the wrappers that only lead to it, such as `{"issue": {"labels": ...}}`."""
    match list(data.values()) if isinstance(data, dict) else []:
        case [dict() as only]:
            return _inside(only)
    return data


def _unreadable(cause: str) -> Unavailable:
    return Unavailable("tracker_error", cause, "It is tried again. If it lasts, check `api_url`.")
