"""The real clock, and waiting for a time of day on any clock."""

import asyncio
import time

from acc.kernel import Clock

# Timers stand still while a laptop sleeps, so a long wait looks at the clock now and then.
LONGEST_SLEEP = 60


class SystemClock:
    def now(self) -> float:
        return time.time()

    def uptime(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


async def until(clock: Clock, moment: float) -> None:
    while (left := moment - clock.now()) > 0:
        await clock.sleep(min(left, LONGEST_SLEEP))
