"""REST calls to one repository. A target is a path below it, or a link that GitHub gave."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import UTC, datetime
from typing import NamedTuple, cast
from urllib.parse import quote, urlencode, urljoin, urlsplit

import msgspec

from acc import gh
from acc.errors import Refusal
from acc.kernel import Reply
from acc.trackers.github import failures
from acc.trackers.github.credentials import Credentials
from acc.trackers.github.limits import Limits
from acc.trackers.github.recent import Recent
from acc.trackers.github.shapes import Issue
from acc.trackers.protocol import Site
from acc.trackers.wire import Wire, server_time

PAGE = 100
MOST_CACHED = 2000
MOST_REDIRECTS = 4
REDIRECTS = (301, 302, 307, 308)
ONE_ISSUE = "/issues?per_page=1"

Edit = Callable[[Issue], Awaitable[dict[str, str]]]
"""Gives the fields to change."""


class Listing[T](NamedTuple):
    items: list[T]
    next: str
    etag: str
    time: float
    """By the server's clock."""


def listing(path: str, **query: str) -> str:
    return f"{path}?{urlencode({**query, 'per_page': PAGE}, quote_via=quote)}"


def timestamp(time: float) -> str:
    return f"{datetime.fromtimestamp(max(time, 0), UTC):%Y-%m-%dT%H:%M:%SZ}"


class Api:
    def __init__(self, site: Site, url: str, variable: str) -> None:
        self._site = site
        self._url = url
        self._home = f"{url}/repos/{quote(site.config.repo)}"
        self._credentials = Credentials(url, variable, site.hide)
        self._wire = Wire("GitHub", site.clock)
        self._limits = Limits(site.clock)
        self._cache: Recent[str, tuple[str, object]] = Recent(MOST_CACHED)
        self._skew: float | None = None

    async def get[T](self, path: str, kind: type[T]) -> T:
        """Conditional, so that it costs nothing if nothing has changed."""
        etag, value = self._cache.get(path, ("", None))
        reply = await self._wire.call(lambda: self._send("GET", path, etag=etag))
        if not (etag and reply.status == 304):
            etag, value = reply.headers.get("etag", ""), _decode(reply, kind)
        self._cache[path] = etag, value
        return cast(T, value)

    async def page[T](self, target: str, kind: type[list[T]], etag: str = "") -> Listing[T]:
        """Empty if `etag` still holds."""
        reply = await self._wire.call(lambda: self._send("GET", target, etag=etag))
        time = server_time(reply.headers, self._site.clock)
        if etag and reply.status == 304:
            return Listing([], "", etag, time)
        link = re.search(r'<([^>]*)>\s*;\s*rel="next"', reply.headers.get("link", ""))
        next = self._checked(link[1]) if link else ""
        return Listing(_decode(reply, kind), next, reply.headers.get("etag", ""), time)

    async def each[T](self, target: str, kind: type[list[T]]) -> AsyncIterator[T]:
        while target:
            page = await self.page(target, kind)
            for item in page.items:
                yield item
            target = page.next

    async def write[T](self, method: str, path: str, body: object, kind: type[T]) -> T:
        return _decode(await self._in_turn(lambda: self._send(method, path, body)), kind)

    async def amend(self, path: str, edit: Edit) -> None:
        """GitHub has no conditional write, so only `edit` comes between the read and the write.
        After a rate limit, both are done again.
        """

        async def attempt() -> None:
            if fields := await edit(_decode(await self._send("GET", path), Issue)):
                _decode(await self._send("PATCH", path, fields), Issue)

        await self._in_turn(attempt)

    async def check_access(self) -> None:
        await self.page(ONE_ISSUE, list[Issue])

    async def skew(self) -> float:
        """How far the server's clock is ahead of ours."""
        if self._skew is None:
            await self.check_access()
        return self._skew or 0

    async def _in_turn[T](self, write: Callable[[], Awaitable[T]]) -> T:
        async def attempt() -> T:
            await self._limits.turn_to_write()
            return await write()

        return await self._wire.call(attempt)

    async def _send(self, method: str, target: str, body: object = None, etag: str = "") -> Reply:
        for _ in range(MOST_REDIRECTS):
            home = self._home
            url = target if urlsplit(target).scheme else home + target
            reply = await self._request(method, self._checked(url), body, etag)
            if reply.status not in REDIRECTS:
                return reply
            location = self._checked(reply.headers.get("location", ""))
            if target.startswith("/issues/"):
                # Either the issue has moved or the repository has. Its list moves only with it.
                await self._send("GET", ONE_ISSUE)
                if self._home == home:
                    raise failures.gone("was transferred to another repository")
                continue
            if target.startswith("/issues"):
                self._home = location.partition("?")[0].removesuffix("/issues")
            target = location
        raise failures.bad_reply("redirects without end")

    async def _request(self, method: str, url: str, body: object, etag: str) -> Reply:
        token = await self._credentials.token()
        headers = gh.HEADERS | {"Authorization": f"Bearer {token}"}
        headers |= {"If-None-Match": etag} if etag else {}
        self._limits.before(method)
        reply = await self._site.egress.request(method, url, headers, body)
        self._skew = server_time(reply.headers, self._site.clock) - self._site.clock.now()
        if reply.status == 401:
            raise self._credentials.refused()
        self._limits.after(method, reply)
        if reply.status >= 400:
            words = failures.message(reply).replace(token, "…")
            raise failures.failure(reply.status, words, self._site.config.repo, self._url)
        return reply

    def _checked(self, link: str) -> str:
        """The token goes with every request, so none may leave the server that it is for."""
        try:
            url = urljoin(self._url, link)
            if link and _origin(url) == _origin(self._url):
                return url
        except ValueError:
            pass
        cause = f"GitHub's reply points away from {self._url}, and the token goes nowhere else."
        raise Refusal("foreign_link", cause, "Set `api_url` to the address that the server uses.")


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _decode[T](reply: Reply, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(reply.body, type=kind)
    except msgspec.DecodeError, UnicodeError:
        raise failures.bad_reply("is not the JSON that its API describes") from None
