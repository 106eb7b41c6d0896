"""Proves each handoff: runs its checks, and holds its claims against them."""

from collections.abc import Iterator
from functools import partial

from acc.core import checks, decisions, proof
from acc.core.state import State
from acc.core.submissions import Submitted
from acc.git import secrets
from acc.git.repository import Repository
from acc.kernel import Job, Log
from acc.reading import claims
from acc.services import prepare_inputs
from acc.services.blamer import Blamer
from acc.services.checker import Checker


class Prover:
    def __init__(self, log: Log, repository: Repository, checker: Checker) -> None:
        self._log = log
        self._repository = repository
        self._checker = checker
        self._blamer = Blamer(log, repository, checker)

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
        brings = self._log.state.issues[submission.issue].brings
        own = await prepare_inputs.own(self._repository, submission.sha, inputs, brings)
        if own and not submission.prepare_allowed:
            self._log.execute(proof.AskToPrepare(id, own))
            return
        log_ends = await self._checker.run(id, submission.sha, specs, new_inputs=bool(inputs))
        await self._blamer.blame(submission, submission.sha, submission.base, specs)
        judged = self._log.event(submission.handoff_at, Submitted).claims
        results = checks.results(self._log.state, id, submission.sha, specs)
        for check in results or ():
            judged = tuple(claims.against(each, check) for each in judged)
        failed = any(check.status == "failed" for check in results or ())
        goes_back = failed or any(claim.status == "contradicted" for claim in judged)
        if results is not None and not (goes_back or submission.tests_at):
            from acc.services.examiner import Examiner  # late, to keep start-up fast

            examiner = Examiner(self._log, self._repository, self._checker)
            await examiner.examine(submission, specs, results)
        base = self._log.state.issues[submission.issue].brings or submission.base
        found = await secrets.added(self._repository, self._log.redactor, base, submission.sha)
        self._log.execute(proof.ConcludeChecks(id, changed, judged, log_ends, tuple(found)))
