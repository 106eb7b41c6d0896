"""Runs one check at one commit, in the runtime that its settings name and nowhere else."""

import asyncio
import hashlib
import json
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path
from typing import Literal

import msgspec

from acc import plugins
from acc.core.config import CheckSpec
from acc.core.scope import matching
from acc.errors import Refusal, Unavailable
from acc.git.export import Source
from acc.layout import write_private
from acc.reading import go_test
from acc.redaction import Redactor
from acc.runtimes import folders, script
from acc.runtimes.cache import Cache
from acc.runtimes.channel import GO_OUTPUT, Channel
from acc.runtimes.log import Log
from acc.runtimes.protocol import Base, Job, Runtime, Sidecar
from acc.runtimes.verdict import Verdict, judge

Prepared = Literal["none", "cached", "fresh"]
Services = Callable[[Sequence[str]], Awaitable[list[Sidecar]]]


class Outcome(Verdict, frozen=True, kw_only=True):
    seconds: float  # All told: fetching the image and preparing count too.
    environment: str
    prepared: Prepared


class PrepareFailed(Refusal):
    """The `prepare` command itself failed or timed out. Its output is in the log."""


def tests_file(log: Path) -> Path:
    """Beside a check's log: each test's status by its id, as JSON."""
    return log.with_suffix(".tests.json")


class Workshop:
    def __init__(
        self, folder: Path, namespace: str, redactor: Redactor, services: Services | None = None
    ) -> None:
        self._services = services
        self._scratch = folder.absolute() / "scratch"
        self._cache = Cache(folder.absolute() / "prepared", self._scratch)
        self._namespace = _slug(namespace, 20)
        self._redactor = redactor
        self._runtimes: dict[str, Runtime] = {}

    async def run(self, id: str, spec: CheckSpec, source: Source, log: Path) -> Outcome:
        try:
            with closing(Log(log, self._redactor)) as output:
                tests_file(log).unlink(missing_ok=True)
                outcome = await self._run(id, spec, source, output)
            if outcome.tests:
                text = await asyncio.to_thread(json.dumps, outcome.tests, indent=0)
                await asyncio.to_thread(write_private, tests_file(log), text)
            return outcome
        except OSError as error:
            raise Unavailable(
                "check_storage",
                f"The check could not be set up: {error}.",
                "Make sure that the data folder is writable and its disk is not full.",
            ) from error

    async def require_ready(self, spec: CheckSpec) -> None:
        runtime = await self._runtime(spec.runtime)
        await runtime.probe()
        await runtime.resolve(spec.image, spec.toolchain)
        await self._sidecars(runtime, spec)

    async def end_checks(self, runtime: str) -> None:
        with suppress(Unavailable):
            await (await self._runtime(runtime)).recover(self._namespace)

    async def recover(self, runtime: str) -> None:
        with suppress(Unavailable):
            found = await self._runtime(runtime)
            await found.recover(self._namespace)
            await found.prune(self._namespace, self._cache.keys())
        await folders.remove(self._scratch)

    async def _run(self, id: str, spec: CheckSpec, source: Source, log: Log) -> Outcome:
        started = time.monotonic()
        runtime = await self._runtime(spec.runtime)
        base = await runtime.resolve(spec.image, spec.toolchain)
        sidecars = await self._sidecars(runtime, spec)
        inputs = await _inputs(spec, source)
        recipe = (spec.prepare, spec.folder, spec.env, inputs) if spec.prepare else None
        environment = _digest(spec.runtime, base.id, recipe)

        async def prepare(result: Path) -> None:
            async with folders.temporary(self._scratch) as scratch:
                text = await asyncio.to_thread(script.for_prepare, spec)
                name = f"prepare-{environment[:16]}"
                job = self._job(name, base, text, spec.prepare_timeout, scratch, log)
                if inputs:
                    await source.export(job.source, list(inputs))
                log.note(f"prepare: {spec.prepare}")
                verdict = await self._verdict(runtime.prepare(job, result), job, log)
            if not verdict.passed:
                raise PrepareFailed(
                    "prepare_failed",
                    f"The prepare command of the check {spec.name} failed: {verdict.detail}.",
                    "Read the check's log, then correct `prepare` or `prepare_inputs` in acc.toml.",
                )

        async with AsyncExitStack() as stack:
            entry: Path | None = None
            prepared: Prepared = "none"
            if spec.prepare:
                entry, fresh = await stack.enter_async_context(
                    self._cache.use(environment, prepare)
                )
                prepared = "fresh" if fresh else "cached"
                if fresh:
                    await runtime.prune(self._namespace, self._cache.keys())
            scratch = await stack.enter_async_context(folders.temporary(self._scratch))
            name = f"{_slug(id, 28)}-{_digest(id, spec.name)[:8]}"
            job = self._job(name, base, script.for_check(spec), spec.timeout, scratch, log)
            job = msgspec.structs.replace(job, sidecars=sidecars)
            await source.export(job.source)
            log.note(f"{spec.name} at {source.sha[:12]} in {spec.runtime}: {spec.command}")
            verdict = await self._check(runtime, job, entry, log, spec)
        return Outcome(
            **msgspec.structs.asdict(verdict),
            seconds=time.monotonic() - started,
            environment=_digest(environment, *map(_essence, sidecars)) if sidecars else environment,
            prepared=prepared,
        )

    async def _sidecars(self, runtime: Runtime, spec: CheckSpec) -> tuple[Sidecar, ...]:
        if not spec.services:
            return ()
        if not (self._services and getattr(runtime, "runs_sidecars", False)):
            cause = f"The check {spec.name} has `services`, which {spec.runtime} cannot run."
            raise Refusal("bad_service", cause, 'Under [checks], set `runtime = "docker"`.')
        return tuple(
            [
                msgspec.structs.replace(each, image=(await runtime.resolve(each.image, ())).id)
                for each in await self._services(spec.services)
            ]
        )

    async def _check(
        self, runtime: Runtime, job: Job, prepared: Path | None, log: Log, spec: CheckSpec
    ) -> Verdict:
        if GO_OUTPUT not in spec.reports:
            return await self._verdict(runtime.check(job, prepared), job, log, spec)
        go = go_test.Stream()

        async def write(text: bytes) -> None:
            if text:
                await log.write(text)

        async def run() -> int:
            read = msgspec.structs.replace(job, output=lambda chunk: write(go.feed(chunk)))
            try:
                return await runtime.check(read, prepared)
            finally:
                await write(go.finish())

        return await self._verdict(run(), job, log, spec, go)

    async def _verdict(
        self,
        running: Awaitable[int],
        job: Job,
        log: Log,
        spec: CheckSpec | None = None,
        go: go_test.Stream | None = None,
    ) -> Verdict:
        try:
            code = await running
            verdict = Verdict(code == 0, f"exit code {code}")
            if spec and spec.reports:
                verdict = await asyncio.to_thread(
                    lambda: judge(spec, code, job.channel, log.text(), self._redactor, go)
                )
        except TimeoutError:
            verdict = Verdict(False, f"timed out after {job.timeout:g} s", timed_out=True)
        log.note(verdict.detail)
        return verdict

    def _job(
        self, name: str, base: Base, text: str, timeout: float, scratch: Path, log: Log
    ) -> Job:
        return Job(
            name=f"acc-{self._namespace}-{name}",
            namespace=self._namespace,
            base=base,
            script=text,
            timeout=timeout,
            source=folders.make(scratch / "source"),
            scratch=folders.make(scratch / "runtime"),
            output=log.write,
            channel=Channel(),
        )

    async def _runtime(self, name: str) -> Runtime:
        if name not in self._runtimes:
            self._runtimes.setdefault(name, await asyncio.to_thread(_load, name))
        return self._runtimes[name]


def _load(name: str) -> Runtime:
    known = plugins.installed("runtimes")
    if name not in known:
        raise Unavailable(
            "runtime_missing",
            f"There is no check runtime named {name!r}.",
            f"Under [checks] in acc.toml, set `runtime` to one of: {', '.join(sorted(known))}.",
        )
    runtime: Runtime = plugins.load("runtimes", name)()
    return runtime


async def _inputs(spec: CheckSpec, source: Source) -> dict[str, str]:
    if not (spec.prepare and spec.prepare_inputs):
        return {}
    files = await source.files()
    paths = await asyncio.to_thread(matching, spec.prepare_inputs, files)
    return {path: files[path] for path in paths}


def _essence(sidecar: Sidecar) -> str:
    return repr(msgspec.structs.replace(sidecar, timeout=0, secrets=()))


def _digest(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _slug(text: str, length: int) -> str:
    """Fit for the name of a container, an image or a pod, and as distinct as the text was."""
    if len(text) <= length and re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", text):
        return text
    return "-".join([*re.findall(r"[a-z0-9]+", text.lower()[: length - 9]), _digest(text)[:8]])
