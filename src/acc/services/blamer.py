"""Finds out whether a check failed through the author, on the base too, or by chance."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from acc.core import checks, red_base
from acc.core.checks import BlameCheck, Check, CheckBlamed
from acc.core.config import CheckSpec
from acc.core.quoting import one_line
from acc.core.submissions import Submission
from acc.files import end_of
from acc.git.repository import Repository
from acc.kernel import Log
from acc.reading import failures
from acc.reading.junit import Status
from acc.services.checker import Checker

LOG_COMPARED = 500_000
MOST_FILES = 200
MOST_NAMED = 200
_TEST_FILE = re.compile(r"(?i)test|spec")


class _Run(NamedTuple):
    check: Check
    tests: dict[str, Status]

    @property
    def failing(self) -> set[str]:
        """Without the known failures."""
        bad = {id for id, status in self.tests.items() if status in ("failed", "broken")}
        return bad - set(self.check.known)


class _Case(NamedTuple):
    submission: Submission
    spec: CheckSpec
    base: str
    first: _Run

    @property
    def whole(self) -> tuple[str]:
        """The check's name stands for all that no report tells apart."""
        return (self.spec.name,)


class Blamer:
    def __init__(self, log: Log, repository: Repository, checker: Checker) -> None:
        self._log = log
        self._repository = repository
        self._checker = checker

    async def blame(
        self, submission: Submission, sha: str, base: str, specs: Sequence[CheckSpec]
    ) -> None:
        """For each check that failed at `sha`. Every run is on record, so none is repeated."""
        found = [(spec, checks.find(self._log.state, submission.id, sha, spec)) for spec in specs]
        work = [
            self._settle(submission, spec, base, check)
            for spec, check in found
            if check and check.status == "failed" and not check.blamed
        ]
        for result in await asyncio.gather(*work, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result

    async def _settle(
        self, submission: Submission, spec: CheckSpec, base: str, check: Check
    ) -> None:
        blamed = await self._judge(_Case(submission, spec, base, await self._read(check)))
        tip = self._log.state.project.tip
        if blamed.already_red and tip != base and not check.timed_out:
            # It may have been mended since the branch began.
            await self._checker.probe(submission.id, tip, spec, "base", after=check)
        self._log.execute(BlameCheck(blamed))

    async def _judge(self, case: _Case) -> CheckBlamed:
        first = case.first
        if not first.check.environment:  # It never began: the commit broke `prepare`, say.
            return CheckBlamed(first.check.id, own=case.whole)
        if first.check.timed_out:  # Another run would most likely cost the whole limit again.
            return await self._as_a_whole(case, first)
        if first.check.itemised and await self._all_new(case):
            return CheckBlamed(first.check.id, own=_ids(first.failing)[:MOST_NAMED])
        runs = [first, await self._again(case, first)]
        if _only_flakes(runs):  # Different tests failed, so a third run may well pass.
            runs.append(await self._again(case, runs[-1]))
        last = runs[-1]
        if all(run.check.itemised or run.check.status == "passed" for run in runs):
            return await self._by_test(case, runs)
        if last.check.status == "failed":
            return await self._as_a_whole(case, last)
        if own := await self._authors(case, first.failing or await self._named_in_log(first)):
            return CheckBlamed(first.check.id, own=_ids(own), unsteady=True)
        flaky = _ids(first.failing) or case.whole
        return CheckBlamed(first.check.id, flaky=flaky, passed_in=last.check.id)

    async def _by_test(self, case: _Case, runs: list[_Run]) -> CheckBlamed:
        failing = set().union(*(run.failing for run in runs))
        last = runs[-1].check
        passing = {id for id in failing if any(run.tests.get(id) == "passed" for run in runs)}
        flaky = failing if last.status == "passed" else passing
        own = await self._authors(case, failing)
        if steady := failing - flaky - own:
            base = await self._base_now(case)
        else:
            base = await self._read(
                await self._checker.on_base(case.submission.id, case.base, case.spec)
            )
        if base.check.itemised or (base.tests and base.check.status == "passed"):
            own |= failing - base.tests.keys()
        red = (steady - own) & base.failing
        own |= steady - red
        return CheckBlamed(
            case.first.check.id,
            own=_ids(own)[:MOST_NAMED],
            flaky=_ids(flaky - own),
            already_red=_ids(red),
            passed_in=last.id if last.status == "passed" and not own else "",
            unsteady=bool(own & flaky),
        )

    async def _as_a_whole(self, case: _Case, last: _Run) -> CheckBlamed:
        """Nothing lists all that is wrong, so the base must fail, and in the same way."""
        first, base = case.first, await self._base_now(case)
        id = first.check.id
        if base.check.status == "passed" or not base.check.environment:
            return CheckBlamed(id, own=case.whole)
        once = set(await self._new_lines(last, first))
        lines = failures.troubles(await self._new_lines(last, base))
        twice = {one_line(line) for line in lines if line not in once}
        named = (first.failing & last.failing) - base.failing
        named |= await self._authors(case, first.failing or await self._named_in_log(first))
        differs = first.check.detail.partition(";")[0] != base.check.detail.partition(";")[0]
        is_task = case.spec.name in red_base.given_to(self._log.state, case.submission, case.spec)
        own = _ids(named or twice or (case.whole if differs or is_task else ()))[:MOST_NAMED]
        return CheckBlamed(id, own=own, already_red=() if is_task else case.whole)

    async def _all_new(self, case: _Case) -> bool:
        """Tests that the base does not have are the author's, however other runs would go."""
        known = self._checker.on_record(case.base, case.spec)
        if known is None or not (known.itemised or known.status == "passed"):
            return False
        tests = await self._checker.tests_of(known)
        return bool(tests) and case.first.failing.isdisjoint(tests or ())

    async def _authors(self, case: _Case, tests: Iterable[str]) -> set[str]:
        """Those that the author is to fix, or has written or changed."""
        state = self._log.state
        issue = state.issues[case.submission.issue]
        words = "\n".join([issue.title, *issue.criteria])
        given = red_base.given_to(state, case.submission, case.spec)
        versions = await self._test_files(case.base, case.first.check.sha)

        def is_theirs(test: str) -> bool:
            changed = (
                failures.definitions(old, test) != failures.definitions(new, test)
                for path, old, new in versions
                if failures.may_hold(path, test)
            )
            return test in given or failures.is_about(words, test) or any(changed)

        return await asyncio.to_thread(lambda: set(filter(is_theirs, tests)))

    async def _test_files(self, base: str, head: str) -> list[tuple[str, str, str]]:
        async def text(sha: str, path: str) -> str:
            found = await self._repository.git("cat-file", "blob", f"{sha}:{path}", ok=(0, 128))
            return found.decode(errors="replace")

        paths = list(filter(_TEST_FILE.search, await self._repository.changed_paths(base, head)))
        return [
            (path, await text(base, path), await text(head, path)) for path in paths[:MOST_FILES]
        ]

    async def _again(self, case: _Case, earlier: _Run) -> _Run:
        return await self._probe(case, earlier.check.sha, "again", earlier)

    async def _base_now(self, case: _Case) -> _Run:
        """Not from the record: a base that passed last week may fail today."""
        return await self._probe(case, case.base, "base", case.first)

    async def _probe(self, case: _Case, sha: str, purpose: str, after: _Run) -> _Run:
        id = case.submission.id
        return await self._read(
            await self._checker.probe(id, sha, case.spec, purpose, after=after.check)
        )

    async def _read(self, check: Check) -> _Run:
        return _Run(check, await self._checker.tests_of(check) or {})

    async def _named_in_log(self, run: _Run) -> list[str]:
        log = await asyncio.to_thread(end_of, self._checker.log_of(run.check), LOG_COMPARED)
        return failures.tests_named(failures.troubles(log.splitlines()))

    async def _new_lines(self, run: _Run, other: _Run) -> list[str]:
        logs = [self._checker.log_of(each.check) for each in (run, other)]
        return await asyncio.to_thread(
            lambda: failures.new_lines(end_of(logs[0], LOG_COMPARED), end_of(logs[1], LOG_COMPARED))
        )


def _only_flakes(runs: list[_Run]) -> bool:
    first, second = runs
    return first.check.itemised and second.check.itemised and not first.failing & second.failing


def _ids(ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(ids))
