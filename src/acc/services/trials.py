"""Runs an author's trials of the checks, and words their results."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from acc.core import checks, proof, trials
from acc.core.base import Actor
from acc.core.checks import Check
from acc.core.config import CheckSpec
from acc.core.quoting import fenced, listed
from acc.core.state import State
from acc.core.trials import Trial, TrialAdvanced
from acc.errors import Refusal
from acc.files import end_of
from acc.git import edits
from acc.git.worktrees import Worktrees
from acc.kernel import Job, Log
from acc.services import prepare_inputs
from acc.services.checker import LOG_SHOWN, Checker
from acc.signals import Signal

# Claude Code gives up on a call after 60 s, and the snapshot takes some of those.
PATIENCE = 25
STILL_RUNNING = (
    "The checks are still running, or waiting for their turn. Call `run_checks` again to wait "
    "for them; if you have changed a file by then, they start over. Or end your turn with no "
    "handoff, and you will be resumed with the result."
)
NO_EVIDENCE = "A trial is no evidence. The checks run again on what you commit and hand off."
# The same files must give the same commit.
_NOBODY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "One Connect"), ("EMAIL", "acc@invalid"), ("DATE", "@0 +0000"))
}


class Trials:
    def __init__(self, log: Log, worktrees: Worktrees, folder: Path, checker: Checker) -> None:
        self._log = log
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self._folder = folder
        self._checker = checker
        self._changed = Signal()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def owed(self, state: State) -> Iterator[Job]:
        for trial in state.trials.live():
            if trials.is_over(state, trial):
                yield Job("close", trial.id, trial.issue, partial(self._close, trial.id))
            elif trial.status == "running":
                yield Job("check", trial.id, trial.issue, partial(self._try, trial))

    def notice(self, _: object) -> None:
        self._changed.ring()

    async def ask(self, actor: Actor, only: tuple[str, ...]) -> str:
        """The result, if it comes soon. The trial itself is a job, and outlasts this call."""
        state = self._log.state
        request = trials.RequestTrial(*await self._snapshot(actor.run), tuple(sorted(set(only))))
        self._log.execute(request, actor)
        asked = request.answered_by(state, actor.run)
        assert asked
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                while state.trials[asked.id].status == "running":
                    await self._changed.next().wait()
        trial = state.trials[asked.id]
        if trial.status == "running":
            return STILL_RUNNING
        self._log.execute(trials.HearTrial(trial.id), actor)
        return self._report(trial) or "The trial was stopped, and has no result."

    async def _snapshot(self, run: str) -> tuple[str, str]:
        state = self._log.state
        assignment = state.assignments[state.runs[run].assignment]
        head = assignment.branch and await self._repository.branch_tip(assignment.branch)
        if not head:
            raise Refusal("no_branch", f"The branch {assignment.branch} is gone.")
        files = await edits.tree(self._worktrees, self._folder / assignment.worktree, head)
        git = self._repository.git.using(None, **_NOBODY)
        sha = await git.line("commit-tree", "--no-gpg-sign", "-m", "Trial", f"{files}^{{tree}}")
        return sha, await self._repository.merge_base(state.project.tip, head)

    async def _try(self, trial: Trial) -> None:
        try:
            # The trial that this one replaces may still be ending the same check.
            async with self._turns.setdefault(trial.run, asyncio.Lock()):
                parts = await self._results(trial)
        except Refusal as refusal:
            parts = [f"The checks could not be tried: {refusal.cause}"]
        lead = "One Connect tried the checks on your worktree, uncommitted changes included."
        self._log.execute(trials.ReportTrial(trial.id, "\n\n".join([lead, *parts, NO_EVIDENCE])))

    async def _results(self, trial: Trial) -> list[str]:
        state = self._log.state
        extra = state.assignments[state.runs[trial.run].assignment].terms.extra_checks
        changed = await self._repository.changed_paths(trial.base, trial.sha)
        required = proof.called_for(state, trial.issue, changed, extra)
        named = [spec for spec in checks.defined(state, extra) if spec.name in trial.only]
        # Over all that are required, since that is what the owner's word is bound to.
        inputs, brings = proof.changed_inputs(required, changed), state.issues[trial.issue].brings
        own = await prepare_inputs.own(self._repository, trial.sha, inputs, brings)
        is_allowed = not own or proof.may_prepare(state, trial.issue, own)

        async def result(spec: CheckSpec) -> str:
            if not is_allowed and (paths := proof.changed_inputs([spec], changed)):
                return (
                    f"{spec.name}: not run. It would install from files that you changed "
                    f"({listed(paths)}). The owner is asked about that when you hand off."
                )
            return await self._result(trial, spec)

        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(result(spec)) for spec in named or required]
        return [task.result() for task in tasks] or ["No check applies to your changes."]

    async def _result(self, trial: Trial, spec: CheckSpec) -> str:
        try:
            check = await self._checker.probe(trial.run, trial.sha, spec, checks.TRIAL)
        except Refusal as refusal:
            return f"{spec.name}: could not run, through no fault of yours. {refusal.cause}"
        text = f"{spec.name}: {check.status} ({check.detail})"
        if check.status == "passed":
            return text
        log = end_of(self._checker.log_of(check), LOG_SHOWN)
        told = f"{text}\n" + fenced(f"$ {check.command}\n{log}") + proof.leave_alone(check)
        return told + await self._already_red(trial, spec, check)

    async def _already_red(self, trial: Trial, spec: CheckSpec, check: Check) -> str:
        """So that the author does not go after a failure that was there before."""
        try:
            base = await self._checker.on_base(trial.run, trial.base, spec)
        except Refusal:
            return ""
        if base.status == "passed":
            return ""
        before, now = [await self._checker.tests_of(each) or {} for each in (base, check)]
        both = [id for id, status in now.items() if status == before.get(id) == "failed"]
        if red := [id for id in both if id not in check.known]:
            return f"\nThese fail without your changes too:\n{fenced(listed(red, 50))}"
        return "" if now else "\nThis check fails without your changes too."

    async def _close(self, id: str) -> None:
        self._log.execute(trials.CloseTrial(id, self._report(self._log.state.trials[id])))

    def _report(self, trial: Trial) -> str:
        return self._log.event(trial.reported_at, TrialAdvanced).report if trial.reported_at else ""
