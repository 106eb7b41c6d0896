"""Examines what a submission whose checks passed has done to the tests."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Sequence

from acc.core import scrutiny
from acc.core.checks import Check
from acc.core.config import CheckSpec
from acc.core.names import printable
from acc.core.quoting import listed, one_line
from acc.core.submissions import Flag, Submission
from acc.git.repository import Repository
from acc.git.threads import in_thread
from acc.kernel import Log
from acc.reading.suites import commands
from acc.reading.suites.change import Finding
from acc.reading.suites.results import Results, Trial
from acc.reading.suites.runs import Run
from acc.services.checker import Checker
from acc.services.suite_diff import SuiteDiff


class Examiner:
    def __init__(self, log: Log, repository: Repository, checker: Checker) -> None:
        self._log = log
        self._repository = repository
        self._checker = checker

    async def examine(
        self, submission: Submission, specs: Sequence[CheckSpec], passed: Sequence[Check]
    ) -> None:
        issue = self._log.state.issues[submission.issue]
        needs_proof = scrutiny.needs_proof(self._log.state, issue)
        diff = await SuiteDiff.read(self._repository, submission.base, submission.sha)
        trials = []
        if diff.change.paths:
            trials = [
                Trial(spec.name, bool(commands.RUNNER.search(spec.command)), await self._run(check))
                for spec, check in zip(specs, passed, strict=True)
            ]
        if trials and not issue.brings:
            await self._probe(submission, diff, list(zip(specs, trials, strict=True)), needs_proof)
        results = await self._judge(diff, specs, trials)
        if issue.brings:
            await self._spare_teammates(results, submission, issue.brings, specs)
        elif diff.touches_tests and not any(trial.base for trial in trials):
            results.notes.append("No check runs tests, so only the diff was read.")
        found = await in_thread(lambda: list(flags_of(results.findings)))
        flags = tuple(Flag(flag.kind, self._tidy(flag.detail, 3000)) for flag in found)
        report = await in_thread(results.report, self._tidy)
        proof = (results.is_proved, results.tests_something_new)
        self._log.execute(scrutiny.RecordTests(submission.id, report, flags, *proof))

    async def _judge(
        self, diff: SuiteDiff, specs: Sequence[CheckSpec], trials: list[Trial]
    ) -> Results:
        results = await in_thread(Results, diff.change, trials)
        if diff.change.paths:
            results.findings += await diff.setup_findings(specs)
        return results

    async def _probe(
        self,
        submission: Submission,
        diff: SuiteDiff,
        trials: list[tuple[CheckSpec, Trial]],
        needs_proof: bool,
    ) -> None:
        testing = [(spec, trial) for spec, trial in trials if _may_run_tests(spec, trial)]
        testing = testing or (trials if needs_proof else [])
        mixes = {}
        if testing and diff.touches_tests and diff.touches_code:
            mixes = {"old_tests": await diff.old_tests(), "new_tests": await diff.new_tests()}

        async def complete(spec: CheckSpec, trial: Trial) -> None:
            is_odd = trial.head.failures or (trial.is_runner and trial.head.executed is None)
            if not (diff.touches_tests or spec.reports or is_odd or needs_proof):
                return
            checks = await _all(
                self._on_base(submission, spec),
                *(self._checker.probe(submission.id, sha, spec, p) for p, sha in mixes.items()),
            )
            trial.known = spec.known_failures
            trial.base, *mixed = [await self._run(check) for check in checks]
            # With only one side changed, each mix is a commit that has run already.
            if mixed:
                trial.old_tests, trial.new_tests = mixed
            elif diff.touches_tests:
                trial.old_tests, trial.new_tests = trial.base, trial.head
            elif trial.head.tests or not trial.base.passed:
                trial.new_tests = trial.base

        await _all(*(complete(spec, trial) for spec, trial in testing))

    async def _on_base(self, submission: Submission, spec: CheckSpec) -> Check:
        """A failure must repeat, or one chance failure would prove every change after it."""
        id, base = submission.id, submission.base
        first = await self._checker.on_base(id, base, spec)
        if first.status == "passed" or first.timed_out:
            return first
        return await self._checker.probe(id, base, spec, "base", after=first)

    async def _spare_teammates(
        self, results: Results, submission: Submission, brings: str, specs: Sequence[CheckSpec]
    ) -> None:
        """Keep what the merge does to either side, less what the other side had done already."""

        async def between(old: str, new: str) -> set[Finding]:
            diff = await SuiteDiff.read(self._repository, old, new)
            return set((await self._judge(diff, specs, [])).findings)

        fork = await self._repository.merge_base(submission.base, brings)
        to_ours = set(results.findings) - await between(fork, brings)
        to_theirs = await between(brings, submission.sha) - await between(fork, submission.base)
        results.findings = sorted(to_ours | to_theirs)
        results.notes.append("It merges upstream work, so only the diff was read.")

    def _tidy(self, text: str, limit: int = 1000) -> str:
        """Redacted before the cut, which would disguise a secret."""
        return one_line(self._log.redactor.text(printable(text)), limit)

    async def _run(self, check: Check) -> Run:
        """A flaky check is known by the run in which it passed."""
        check = self._log.state.checks[check.passed_in or check.id]
        path = self._checker.log_of(check)
        log = await in_thread(lambda: path.read_text(errors="replace") if path.exists() else "")
        return Run(check.status == "passed", await self._checker.tests_of(check), log)


def flags_of(findings: Iterable[Finding]) -> Iterable[Flag]:
    """One of each kind."""
    grouped: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for kind, what, subject in sorted(set(findings)):
        grouped[kind][what].append(subject)
    for name, groups in grouped.items():
        parts = [f"{what}: {listed(subjects)}" for what, subjects in groups.items()]
        yield Flag(name, ". ".join(parts))


def _may_run_tests(spec: CheckSpec, trial: Trial) -> bool:
    is_named_so = re.search(r"test|spec", f"{spec.name} {spec.command}")
    return bool(spec.reports or trial.is_runner or trial.head.executed or is_named_so)


async def _all[T](*jobs: Awaitable[T]) -> list[T]:
    """Each ends before a failure is raised, so that a retry never runs beside one."""
    found = []
    for result in await asyncio.gather(*jobs, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        found.append(result)
    return found
