"""Blocking work, kept off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

# Our own and roomy, as its threads mostly wait for git and would starve the loop's small pool.
POOL = ThreadPoolExecutor(max_workers=256, thread_name_prefix="git")


async def in_thread[**P, T](function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """A cancelled caller waits for the function to end, so that a retry never runs beside it."""
    work = asyncio.wrap_future(POOL.submit(function, *args, **kwargs))
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        while not work.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([work])
        raise
