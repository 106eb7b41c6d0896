"""Running a small helper program, which ends when we stop waiting for it."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from acc.git.threads import POOL, in_thread


class Ended(NamedTuple):
    code: int
    output: str


async def run(
    argv: Sequence[str],
    stdin: bytes | None = b"",
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Ended:
    """With `stdin` None, its input stays open until we go, however we go."""
    # uvloop's own spawn forks the whole daemon on the loop; `subprocess` does neither.
    spawn = POOL.submit(_spawn, argv, env, cwd)
    try:
        process = await asyncio.shield(asyncio.wrap_future(spawn))
        return await asyncio.wrap_future(POOL.submit(_wait, process, stdin))
    except asyncio.CancelledError:
        await in_thread(_end, spawn)
        raise


def _spawn(
    argv: Sequence[str], env: Mapping[str, str] | None, cwd: Path | None
) -> subprocess.Popen[bytes]:
    # In a session of its own it has no terminal on which to ask for a password.
    pipe = subprocess.PIPE
    return subprocess.Popen(
        argv,
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        env=env,
        cwd=cwd,
    )


def _wait(process: subprocess.Popen[bytes], stdin: bytes | None) -> Ended:
    assert process.stdout
    with process:
        output = process.stdout.read() if stdin is None else process.communicate(stdin)[0]
    return Ended(process.returncode, output.decode(errors="replace").strip())


def _end(spawn: Future[subprocess.Popen[bytes]]) -> None:
    if not spawn.exception() and (process := spawn.result()).returncode is None:
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of zombies
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
