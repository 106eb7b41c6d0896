"""Proves each handoff: runs its checks, and holds its claims against them."""

from collections.abc import Iterator
from functools import partial

from acc.core import checks, decisions, proof
from acc.core.names import printable
from acc.core.state import State
from acc.core.submissions import Submission, Submitted
from acc.git import secrets
from acc.git.export import Source
from acc.git.repository import Repository
from acc.kernel import Job, Log
from acc.reading import claims
from acc.services.checker import Checker


class Prover:
    def __init__(self, log: Log, repository: Repository, checker: Checker) -> None:
        self._log = log
        self._repository = repository
        self._checker = checker

    def owed(self, state: State) -> Iterator[Job]:
        if state.project.kill_switch:
            return
        for submission in state.submissions.live():
            if submission.stage == "checking" and not decisions.pending(state, submission.id):
                yield Job(
                    "check", submission.id, submission.issue, partial(self._prove, submission.id)
                )

    async def _prove(self, id: str) -> None:
        submission = self._log.state.submissions[id]
        changed = await self._repository.changed_paths(submission.base, submission.sha)
        specs = proof.required(self._log.state, submission, changed)
        inputs = proof.changed_inputs(specs, changed)
        if (own := await self._own(submission, inputs)) and not submission.prepare_allowed:
            await self._ask_to_prepare(submission, own)
            return
        log_ends = await self._checker.run(id, submission.sha, specs, new_inputs=bool(inputs))
        judged = self._log.event(submission.handoff_at, Submitted).claims
        for check in checks.results(self._log.state, id, submission.sha, specs) or ():
            passed, excused = check.status == "passed", bool(check.known)
            judged = tuple(claims.recheck(each, check.command, passed, excused) for each in judged)
        base = self._log.state.issues[submission.issue].brings or submission.base
        found = await secrets.added(self._repository, self._log.redactor, base, submission.sha)
        self._log.execute(proof.ConcludeChecks(id, changed, judged, log_ends, tuple(found)))

    async def _own(self, submission: Submission, inputs: list[str]) -> list[str]:
        """Without those that are as the upstream branch has them."""
        if inputs and (brings := self._log.state.issues[submission.issue].brings):
            differing = set(await self._repository.changed_paths(brings, submission.sha))
            return [path for path in inputs if path in differing]
        return inputs

    async def _ask_to_prepare(self, submission: Submission, inputs: list[str]) -> None:
        files = await Source(self._repository, submission.sha).files()
        versions = {printable(path): files.get(path, "") for path in inputs}
        self._log.execute(proof.AskToPrepare(submission.id, versions))
