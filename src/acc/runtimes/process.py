"""Child processes that end with the coroutine that started them."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

from acc.errors import Unavailable
from acc.runtimes.channel import Channel
from acc.runtimes.protocol import Job, Output

Argv = Sequence[str | Path]
Stream = IO[bytes] | int
CHUNK = 64 * 1024


class Result(Struct, frozen=True):
    ok: bool
    out: str
    complaint: str


async def uninterrupted[T](work: Awaitable[T]) -> T:
    """Finish the work, and only then pass on a cancellation that came meanwhile."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])
        if not task.cancelled():
            task.exception()  # Marks it as seen; the cancellation is what matters now.
        raise


def kill_group(pid: int) -> None:
    # macOS refuses to signal a group whose members have all just exited.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


@asynccontextmanager
async def _spawned(
    argv: Argv,
    stdin: Stream,
    stdout: Stream,
    env: Mapping[str, str] | None = None,
    kill: Callable[[int], None] = kill_group,
) -> AsyncIterator[Process]:
    # Never from a worker thread: a parent-death signal fires when the spawning thread ends.
    starting = asyncio.ensure_future(
        asyncio.create_subprocess_exec(
            *argv, stdin=stdin, stdout=stdout, stderr=PIPE, env=env, start_new_session=True
        )
    )

    async def end() -> None:
        process = await starting
        if process.returncode is None:
            kill(process.pid)
        # asyncio reports the exit only when the pipes are drained.
        await asyncio.gather(*(pipe.read() for pipe in (process.stdout, process.stderr) if pipe))
        await process.wait()

    try:
        yield await asyncio.shield(starting)
    finally:
        await uninterrupted(end())


async def call(
    *argv: str | Path,
    stdin: Stream = DEVNULL,
    stdout: Stream = PIPE,
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
) -> Result:
    try:
        async with _spawned(argv, stdin, stdout, env) as process, asyncio.timeout(timeout):
            out, err = await process.communicate()
    except TimeoutError:
        return Result(False, "", f"no answer within {timeout:g} s")
    return Result(process.returncode == 0, (out or b"").decode().strip(), _one_line(err))


async def pour(
    argv: Argv, output: Output, *, stdin: Stream = DEVNULL, env: Mapping[str, str] | None = None
) -> bool:
    """Pass on both its streams as one, and say whether it succeeded."""
    async with _spawned(
        ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", *argv], stdin, PIPE, env
    ) as process:
        assert process.stdout
        while chunk := await process.stdout.read(CHUNK):
            await output(chunk)
        return await process.wait() == 0


async def run_job(
    job: Job,
    argv: Argv,
    env: Mapping[str, str] | None = None,
    kill: Callable[[int], None] = kill_group,
) -> int:
    """Run a program that connects its standard streams to the job's shell."""
    # A true pipe: uvloop's own are sockets, on which a check could not open /dev/stdout.
    ends = os.pipe()
    with open(ends[0], "rb", 0) as outlet, open(ends[1], "wb", 0) as inlet:
        async with _spawned(argv, PIPE, inlet, env, kill) as process:
            inlet.close()
            async with asyncio.timeout(job.timeout):
                await _converse(process, job, outlet.fileno())
    code = job.channel.exit_code()
    if code is None:
        why = _one_line(job.channel.messages()) or "it was stopped from outside"
        raise Unavailable(
            "runtime_failed",
            f"{Path(argv[0]).name} did not run the command to its end: {why}.",
            "Run `acc doctor`.",
        )
    return code


async def _converse(process: Process, job: Job, stdout: int) -> None:
    assert process.stdin and process.stderr
    # A runtime that has already quit says why on standard error. uvloop raises RuntimeError.
    with suppress(ConnectionError, RuntimeError):
        process.stdin.write(os.fsencode(job.script))
    process.stdin.close()
    stderr = asyncio.create_task(_drain(process.stderr, job.channel))
    try:
        while chunk := await _read(stdout):
            await job.output(chunk)
        await process.wait()
        await stderr
    finally:
        stderr.cancel()
        await asyncio.wait([stderr])


async def _drain(reader: asyncio.StreamReader, channel: Channel) -> None:
    while chunk := await reader.read(CHUNK):
        channel.feed(chunk)


async def _read(pipe: int) -> bytes:
    # Not `connect_read_pipe`: uvloop closes that descriptor twice, by then maybe someone else's.
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(pipe, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(pipe)
    return os.read(pipe, CHUNK)


def _one_line(text: bytes) -> str:
    return " ".join(text.decode(errors="replace").split())[-600:].rstrip(".")
