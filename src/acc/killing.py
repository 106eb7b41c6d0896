"""Ends a project's runs and checks from outside the daemon, by what the data folder says."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from acc.errors import Unavailable
from acc.layout import DataFolder
from acc.runner.handle import Runner

# A runner ends its own processes within this. One that has not is stuck, and is ended with them.
RUNNER_PATIENCE = 1.2


def end_everything(data: DataFolder, tell_daemon: Callable[[], bool]) -> list[str]:
    """Returns the runs that were live."""

    async def end_checks() -> None:
        if not await asyncio.to_thread(tell_daemon):
            _end_hung_daemons_sandboxes(data)
            await _remove_containers(data)
        await _halt_stacks(data)

    async def end_run(folder: Path) -> bool:
        return any([await end(Runner(each)) for each in (folder, data.setup_of(folder.name))])

    async def end_all() -> list[str]:
        # A thread for each, or the last would wait for the first.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(256))
        runs = list(data.runs.glob("R*"))
        _, *live = await asyncio.gather(end_checks(), *map(end_run, runs))
        return sorted(run.name for run, was_live in zip(runs, live, strict=True) if was_live)

    return asyncio.run(end_all())


async def end(runner: Runner) -> bool:
    """Ends it with all its processes, and says whether it was live."""
    if runner.exit() or not runner.folder.exists():
        return False
    was_live = runner.attach(listen=False) is not None
    runner.stop()
    with suppress(TimeoutError):
        async with asyncio.timeout(RUNNER_PATIENCE):
            while runner.alive:
                await runner.changed()
    if runner.exit() is None:
        await runner.sweep()
        runner.kill()
    return was_live


def _end_hung_daemons_sandboxes(data: DataFolder) -> None:
    """While the lock is held, the pid on file is the daemon's own."""
    if address := data.is_served() and data.address():
        with suppress(psutil.Error):
            for child in psutil.Process(address.pid).children(recursive=True):
                with suppress(psutil.Error):
                    if child.name() == "bwrap":
                        child.kill()


async def _remove_containers(data: DataFolder) -> None:
    """Bubblewrap's checks die with the daemon; containers do not."""
    from acc.redaction import Redactor
    from acc.runtimes.workshop import Workshop

    if data.runtimes_used.exists():
        namespace, *runtimes = data.runtimes_used.read_text().split()
        for runtime in runtimes:
            await Workshop(data.checks, namespace, Redactor()).end_checks(runtime)


async def _halt_stacks(data: DataFolder) -> None:
    """The daemon does so too, but they must have stopped by the time that we say so."""
    if data.stacks_used.exists():
        from acc.compose import containers

        with suppress(Unavailable):  # with no engine, none is running
            await containers.halt(data.stacks_used.read_text())
