"""When GitHub lets us send the next request."""

import asyncio
from collections import Counter

from acc.kernel import Clock, Reply
from acc.trackers.github.failures import message
from acc.trackers.wire import LONGEST_HOLD, RateLimited, server_time

WRITE_GAP = 1
FIRST_BACKOFF = 60


class Limits:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._free_at = 0.0
        self._next_write = 0.0
        self._queue = asyncio.Lock()
        # By method, since reads go on working while it is the writes that are too many.
        self._strikes: Counter[str] = Counter()

    async def turn_to_write(self) -> None:
        """Spaces the starts of writes, so that one that hangs holds up no other."""
        async with self._queue:
            while (left := self._next_write - self._clock.uptime()) > 0:
                await self._clock.sleep(left)
            self._check()
            self._next_write = self._clock.uptime() + WRITE_GAP

    def before(self, method: str) -> None:
        self._check()
        if method != "GET":
            self._next_write = self._clock.uptime() + WRITE_GAP

    def after(self, method: str, reply: Reply) -> None:
        wait = self._wait_asked(reply)
        if reply.status < 400:
            self._strikes[method] = 0
        elif wait is None and _is_secondary(reply):
            if self._free_at <= self._clock.now():  # Requests in flight together count once.
                self._strikes[method] += 1
            wait = FIRST_BACKOFF * 2 ** max(self._strikes[method] - 1, 0)
        if wait is not None:
            until = self._clock.now() + min(max(wait, 1), LONGEST_HOLD)
            self._free_at = max(self._free_at, until)
            if reply.status in (403, 429):
                raise RateLimited(self._free_at - self._clock.now())

    def _check(self) -> None:
        """A limit may have begun since the wire let this request through."""
        if (left := self._free_at - self._clock.now()) > 0:
            raise RateLimited(left)

    def _wait_asked(self, reply: Reply) -> float | None:
        headers, waits = reply.headers, list[float]()
        if (seconds := headers.get("retry-after", "")).isdecimal():
            waits.append(int(seconds))
        if headers.get("x-ratelimit-remaining") == "0":
            reset, now = headers.get("x-ratelimit-reset", ""), server_time(headers, self._clock)
            # Both times are cut to the second.
            waits.append(int(reset) - now + 1 if reset.isdecimal() else FIRST_BACKOFF)
        return max(waits, default=None)


def _is_secondary(reply: Reply) -> bool:
    words = message(reply).lower()
    return reply.status == 429 or (
        reply.status == 403 and ("rate limit" in words or "abuse detection" in words)
    )
