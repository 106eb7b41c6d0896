"""Runs the checks on the base commit with no daemon, to find the tests that already fail."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct

from acc import compose, environment, layout, settings, settings_edits
from acc.core.config import CONFIG_FILE, CheckSpec, Config
from acc.errors import Refusal
from acc.files import end_of
from acc.git.export import Source
from acc.git.repository import Repository
from acc.redaction import Redactor
from acc.runtimes import folders, lease
from acc.runtimes.log import uncoloured
from acc.runtimes.workshop import Workshop

LINES_SHOWN = 20
AGAIN = "Then try the baseline again (`acc baseline`)."

Progress = Callable[[str], None]


class Result(Struct, kw_only=True):
    name: str
    sha: str
    status: Literal["passed", "failed", "error"]
    detail: str
    log: str
    log_end: str = ""
    remedy: str = ""
    add: list[str] = []
    """What to change in its known failures."""
    drop: list[str] = []


def run(
    checkout: layout.Checkout, config: Config, branch: str | None, progress: Progress
) -> list[Result]:
    """On the tip of `branch` if there is one, and else on HEAD."""

    async def until_stopped() -> list[Result]:
        work = asyncio.create_task(_run(checkout, config, branch, progress))
        # Checks are in sessions of their own, so only cancelling ends them.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        return await work

    try:
        return asyncio.run(until_stopped())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def record(root: Path, config: Config, results: list[Result]) -> None:
    text = settings.read(root)
    if settings.parse(text).checks != config.checks:
        cause = f"The checks in {CONFIG_FILE} were edited while they ran."
        raise Refusal("changed", cause, "Run `acc baseline` again.")
    for each in results:
        if each.add or each.drop:
            text = settings_edits.with_known_failures(text, each.name, each.add, each.drop)
    settings.parse(text)  # Never leave a file that the daemon would refuse.
    path = root / CONFIG_FILE
    settings_edits.save(path, settings_edits.encoded(path.read_bytes(), text))


async def _run(
    checkout: layout.Checkout, config: Config, branch: str | None, progress: Progress
) -> list[Result]:
    data = layout.find_data(checkout)
    data.create(checkout)
    repository = Repository(*checkout)
    sha = (branch and await repository.branch_tip(branch)) or await repository.head()
    assert sha, "the commands have required a commit"
    source, slots = Source(repository, sha), asyncio.Semaphore(config.checks.parallel)
    logs = folders.make(data.checks / "baseline")

    async def check(workshop: Workshop, spec: CheckSpec) -> Result:
        log = logs / f"{spec.name}.log"
        async with slots:
            progress(f"Running {spec.name} at {sha[:8]} in {spec.runtime}. Its log: {log}")
            result = await _check(workshop, spec, source, log)
        progress(f"Finished {spec.name}: {result.status}")
        return result

    async with (
        _workshop(data, layout.project_id(checkout), config, logs, repository) as workshop,
        asyncio.TaskGroup() as group,
    ):
        tasks = [group.create_task(check(workshop, spec)) for spec in config.checks.specs()]
    return [task.result() for task in tasks]


@asynccontextmanager
async def _workshop(
    data: layout.DataFolder, namespace: str, config: Config, own: Path, repository: Repository
) -> AsyncIterator[Workshop]:
    """The daemon's, or while a daemon has that, one that shares nothing with it."""
    redactor = Redactor(environment.secret_values(config, os.environ))
    services = partial(compose.for_check, repository, config.stack)
    async with AsyncExitStack() as stack:
        if (alone := lease.take(own)) is None:
            raise Refusal("busy", "The checks are already running on the base.", "Wait for that.")
        stack.callback(os.close, alone)
        if (shared := lease.take(data.path)) is not None:
            stack.callback(os.close, shared)
            workshop = Workshop(data.checks, namespace, redactor, services)
        else:
            workshop = Workshop(own, f"{namespace}-base", redactor, services)
            # In reverse: once the cache is gone, recovery drops the engine's copies too.
            stack.push_async_callback(workshop.recover, config.checks.runtime)
            stack.push_async_callback(folders.remove, own / "prepared")
        await workshop.recover(config.checks.runtime)
        yield workshop


async def _check(workshop: Workshop, spec: CheckSpec, source: Source, log: Path) -> Result:
    result = Result(name=spec.name, sha=source.sha, status="error", detail="", log=str(log))
    try:
        outcome = await workshop.run("baseline", spec, source, log)
    except Refusal as refusal:
        result.detail, result.log_end = refusal.cause, _end(log)
        result.remedy = f"{refusal.remedy} {AGAIN}".strip()
        return result
    result.status, result.detail = "passed" if outcome.passed else "failed", outcome.detail
    if outcome.complete:
        result.add = [id for id in outcome.failures if id not in outcome.known]
        result.drop = [id for id in spec.known_failures if id not in outcome.known]
    elif not outcome.passed:
        result.log_end = _end(log)
        hint = "" if spec.reports else ", or have it write JUnit XML and name that in `reports`"
        result.remedy = (
            "No work can merge while it fails. Commit a fix or correct the check in acc.toml"
            f"{hint}. {AGAIN}"
        )
    return result


def _end(log: Path) -> str:
    return "\n".join(uncoloured(end_of(log, 4000)).splitlines()[-LINES_SHOWN:])
