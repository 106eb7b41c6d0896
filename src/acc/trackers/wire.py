"""Requests to one service, held back for as long as it asks."""

from collections.abc import Awaitable, Callable, Mapping
from email.utils import parsedate_to_datetime

from acc.core.quoting import when
from acc.errors import Unavailable
from acc.kernel import Clock

# A shorter wait is no failure. A longer one must not pass in silence.
PATIENCE = 90
LONGEST_HOLD = 3700
MOST_TRIES = 4
# What fails one request for all issues alike is not tried by each of them.
SHARED_FAILURES = ("bad_token", "no_token", "unreachable")
SHARED_FOR = 1


class RateLimited(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Wire:
    def __init__(self, name: str, clock: Clock) -> None:
        self._name = name
        self._clock = clock
        self._held_until = 0.0
        self._failure: tuple[float, Unavailable] | None = None

    def hold(self, seconds: float) -> None:
        until = self._clock.now() + min(max(seconds, 1), LONGEST_HOLD)
        self._held_until = max(self._held_until, until)

    async def call[T](self, attempt: Callable[[], Awaitable[T]]) -> T:
        """`attempt` raises RateLimited only if the service has done nothing."""
        for _ in range(MOST_TRIES):
            await self._wait()
            try:
                return await attempt()
            except RateLimited as limit:
                self.hold(limit.seconds)
            except Unavailable as failure:
                if failure.code in SHARED_FAILURES:
                    self._failure = self._clock.uptime(), failure
                raise
        raise self._limited()

    async def _wait(self) -> None:
        while (left := self._held_until - self._clock.now()) > 0:
            if left > PATIENCE:
                raise self._limited()
            await self._clock.sleep(left)
        if self._failure and self._clock.uptime() < self._failure[0] + SHARED_FOR:
            raise Unavailable(*self._failure[1].args)

    def _limited(self) -> Unavailable:
        cause = f"{self._name}'s rate limit holds us until {when(self._held_until)}."
        return Unavailable("rate_limited", cause, "It goes on by itself then.")


def server_time(headers: Mapping[str, str], clock: Clock) -> float:
    """Resets and update times go by the service's clock, which may not be ours."""
    try:
        return parsedate_to_datetime(headers["date"]).timestamp()
    except KeyError, ValueError:
        return clock.now()
