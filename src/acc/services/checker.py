"""Runs the checks that a commit still lacks, and records each one."""

import asyncio
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from acc import compose
from acc.core import checks
from acc.core.checks import Check, CheckEnded, EndCheck, StartCheck
from acc.core.config import CheckSpec
from acc.errors import Refusal
from acc.files import end_of
from acc.git.export import Source
from acc.git.repository import Repository
from acc.kernel import Log
from acc.layout import DataFolder, write_private
from acc.reading.junit import Status
from acc.runtimes import lease
from acc.runtimes.workshop import PrepareFailed, Workshop, tests_file
from acc.services.slots import Slots

LOG_SHOWN = 6000


class Checker:
    def __init__(self, log: Log, data: DataFolder, repository: Repository, namespace: str) -> None:
        self._log = log
        self._data = data
        self._repository = repository
        self._namespace = namespace
        self._workshop = Workshop(
            data.checks,
            namespace,
            log.redactor,
            lambda names: compose.for_check(repository, log.state.config.stack, names),
        )
        self._recovery: asyncio.Future[None] | None = None
        self._slots = Slots(lambda: log.state.config.checks.parallel)

    async def recover(self) -> None:
        """Clear away what a killed daemon left running, once, before any check."""
        if self._recovery is None:
            self._recovery = asyncio.ensure_future(self._recover())
        await asyncio.wait([self._recovery])

    async def _recover(self) -> None:
        # Kept until we exit. `acc baseline` has it only if it began before we did.
        while lease.take(self._data.path) is None:
            await asyncio.sleep(0.2)
        for runtime in self._runtimes_used():
            await self._workshop.recover(runtime)

    def _runtimes_used(self) -> list[str]:
        path = self._data.runtimes_used
        return path.read_text().split()[1:] if path.exists() else []

    def _note_runtime(self, runtime: str) -> None:
        """In a file, so that `acc kill-all` can find a dead daemon's checks too."""
        if runtime not in (used := self._runtimes_used()):
            self._data.checks.mkdir(exist_ok=True)
            write_private(self._data.runtimes_used, " ".join([self._namespace, *used, runtime]))

    async def run(
        self, subject: str, sha: str, specs: Sequence[CheckSpec], *, new_inputs: bool = False
    ) -> dict[str, str]:
        """Returns the end of each failed check's log.

        With `new_inputs`, a prepare step that fails is the commit's fault. Otherwise it is ours,
        like a missing runtime, and is raised so that the work waits.
        """
        await self.recover()
        source = Source(self._repository, sha)
        runs = (self._check(subject, source, spec, new_inputs) for spec in specs)
        results = await asyncio.gather(*runs, return_exceptions=True)
        failed = {}
        for result in results:
            if isinstance(result, BaseException):
                raise result
            if result.status == "failed":
                failed[result.id] = end_of(self.log_of(result), LOG_SHOWN)
        return failed

    async def probe(
        self, subject: str, sha: str, spec: CheckSpec, purpose: str, *, after: Check | None = None
    ) -> Check:
        """A run that only informs. Asked again for the same purpose, it gives the same answer.

        With `after`, only a run that began later than that one will do.
        """
        await self.recover()
        return await self._check(subject, Source(self._repository, sha), spec, True, purpose, after)

    async def on_base(self, subject: str, sha: str, spec: CheckSpec) -> Check:
        """Most bases are merge commits that we have checked already."""
        return self.on_record(sha, spec) or await self.probe(subject, sha, spec, "base")

    def on_record(self, sha: str, spec: CheckSpec) -> Check | None:
        found = checks.on_record(self._log.state, sha, checks.digest(spec))
        return next((check for check in found if self.log_of(check).exists()), None)

    async def tests_of(self, check: Check) -> dict[str, Status] | None:
        """Each test's status by its id, or None with no report. A flake's are from its pass."""
        check = self._log.state.checks[check.passed_in] if check.passed_in else check
        path = tests_file(self.log_of(check))
        if not path.exists():
            return None
        return msgspec.json.decode(await asyncio.to_thread(path.read_bytes), type=dict[str, Status])

    def log_of(self, check: Check) -> Path:
        submission = self._log.state.submissions.get(check.subject)
        folder = self._data.runs / (submission.run if submission else check.subject)
        return folder / "checks" / f"{check.id}-{check.name}.log"

    async def _check(
        self,
        subject: str,
        source: Source,
        spec: CheckSpec,
        new_inputs: bool,
        purpose: str = "",
        after: Check | None = None,
    ) -> Check:
        state = self._log.state
        if after:
            known = checks.first_since(state, after, source.sha, purpose)
        else:
            known = checks.find(state, subject, source.sha, spec, purpose)
        if known and known.conclusive:
            return known
        if known and known.status == "error":
            # Asked first, so that a long outage does not fill the log with attempts.
            await self._workshop.require_ready(spec)
        async with self._slots.take(can_wait=purpose == checks.TRIAL):
            check = self._log.execute(StartCheck(subject, source.sha, spec, purpose)).changed(Check)
            try:
                ended = await self._perform(check, spec, source)
            except Refusal as refusal:
                theirs = refusal.code == "unsafe_path" or (
                    new_inputs and isinstance(refusal, PrepareFailed)
                )
                ended = CheckEnded(check.id, "failed" if theirs else "error", refusal.cause)
                if not theirs:
                    self._log.execute(EndCheck(ended))
                    raise
            self._log.execute(EndCheck(ended))
        return state.checks[check.id]

    async def _perform(self, check: Check, spec: CheckSpec, source: Source) -> CheckEnded:
        path = self.log_of(check)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._note_runtime(spec.runtime)
        outcome = await self._workshop.run(check.id, spec, source, path)
        status: Literal["passed", "failed"] = "passed" if outcome.passed else "failed"
        return CheckEnded(
            check.id,
            status,
            outcome.detail,
            outcome.seconds,
            outcome.environment,
            outcome.prepared,
            outcome.known,
            log_digest=await asyncio.to_thread(_digest, path),
            itemised=outcome.complete and not outcome.passed,
            timed_out=outcome.timed_out,
        )


def _digest(log: Path) -> str:
    return hashlib.sha256(log.read_bytes()).hexdigest()
