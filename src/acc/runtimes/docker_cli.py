"""Calls to the `docker` or `podman` command."""

import asyncio
import shutil
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Mapping
from contextlib import suppress

from acc.errors import Unavailable
from acc.runtimes.process import Result, Stream, call, pour

QUICK, SLOW = 60, 1800
MOST_PRINTED = 2**20


async def do(
    *args: str,
    stdin: Stream = DEVNULL,
    stdout: Stream = PIPE,
    timeout: float = QUICK,
    env: Mapping[str, str] | None = None,
) -> str:
    result = await call(program(), *args, stdin=stdin, stdout=stdout, timeout=timeout, env=env)
    if not result.ok:
        raise Unavailable(
            "runtime_failed",
            f"The container engine failed at `{args[0]}`: {result.complaint}.",
            "Run `acc doctor`.",
        )
    return result.out


async def ask(*args: str, timeout: float = QUICK) -> Result:
    return await call(program(), *args, timeout=timeout)


async def printed(*args: str) -> str:
    """The last whole lines of both its streams."""
    end = bytearray()

    async def keep(chunk: bytes) -> None:
        end.extend(chunk)
        if len(end) > MOST_PRINTED:
            del end[: end.find(b"\n", -MOST_PRINTED) + 1 or len(end)]

    with suppress(TimeoutError):
        async with asyncio.timeout(QUICK):
            await pour([program(), *args], keep)
    return end.decode(errors="replace")


def program() -> str:
    found = shutil.which("docker") or shutil.which("podman")
    if found is None:
        raise Unavailable(
            "runtime_missing",
            "Neither docker nor podman is installed.",
            "Install Docker, OrbStack, Colima or Podman. On Linux, checks can instead have "
            '`runtime = "bubblewrap"` under [checks] in acc.toml.',
        )
    return found
