"""What a finished run leaves: its outcome, its commits, its handoff and its claims."""

import asyncio
import re
from pathlib import Path
from typing import TypedDict

from msgspec.structs import replace

from acc import preflight
from acc.core import transcript
from acc.core.assignments import Assignment
from acc.core.base import Event
from acc.core.handoff import Claim, Evidence, Handoff
from acc.core.outcomes import FinishRun, Resubmit, Study, Work
from acc.core.quoting import one_line
from acc.core.reports import Reported
from acc.core.runs import HandoffPosted, Run, RunObserved
from acc.core.submissions import HandoffSource, Submission, Submitted
from acc.core.transcript import CommandRan, FileEdited, Finished
from acc.errors import Refusal
from acc.files import end_of
from acc.git import extras, signing
from acc.git.repository import Commit
from acc.git.submodules import Submodules
from acc.git.worktrees import Worktrees
from acc.kernel import Log
from acc.reading import claims
from acc.reading import handoff as handoffs
from acc.runner.handle import Runner


class _Change(TypedDict):
    head: str
    base: str
    changed: list[str]
    touched: list[str]
    brought: bool
    private: list[str]
    unsigned: list[str]
    unknown_submodules: list[str]


class Collector:
    def __init__(self, log: Log, worktrees: Worktrees, worktrees_folder: Path) -> None:
        self._log = log
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self._worktrees_folder = worktrees_folder

    async def outcome(self, id: str, runner: Runner) -> FinishRun:
        """From what the tool said in its own fields, never from its exit code alone."""
        run, exit, events = self._log.state.runs[id], runner.exit(), self._log.events_of_run(id)
        finished = next((fact for fact in _facts(events) if isinstance(fact, Finished)), None)
        if run.stopping and (finished is None or finished.failure):
            return FinishRun(id, "stopped")
        if finished and finished.failure:
            return FinishRun(
                id, "failed", finished.failure, finished.message, resets_at=finished.resets_at
            )
        if exit is None:
            return FinishRun(id, "orphaned", "orphaned")
        if exit.error:
            return FinishRun(id, "failed", "launch_failed", exit.error)
        if finished is None and exit.ended_by == "stop":
            return FinishRun(id, "stopped")
        if finished is None:
            detail = f"Exit code {exit.code}. {end_of(runner.stderr, 400)}"
            return FinishRun(id, "failed", "crashed", detail)
        assignment = self._log.state.assignments[run.assignment]
        if assignment.is_study:
            return FinishRun(id, "succeeded", study=self._study(assignment, finished.message))
        if assignment.kind != "implement" or not assignment.live:
            return FinishRun(id, "succeeded")
        try:
            work = await self._work(run, events, finished.message)
            return FinishRun(id, "succeeded", work=work)
        except Refusal as refusal:
            return FinishRun(id, "failed", "git_failed", str(refusal))

    def _study(self, assignment: Assignment, last_words: str) -> Study:
        state = self._log.state
        said = handoffs.parse(last_words, state.config.agents)
        report = state.reports.get(assignment.report or "")
        draft = self._log.event(report.written_at, Reported).text if report else ""
        return Study(last_words, said.blocked if said else None, draft)

    async def notice_new_commits(self, submission: Submission) -> None:
        """Void what is bound to a commit that is no longer the head of the author's branch."""
        assignment = self._log.state.assignments[submission.assignment]
        assert assignment.branch
        head = await self._repository.branch_tip(assignment.branch)
        if head and head != submission.sha:
            handoff = Handoff(self._log.event(submission.handoff_at, Submitted).handoff.done)
            work = Work(**await self.change(assignment, head), handoff=handoff, source="commit")
            self._log.execute(Resubmit(submission.id, work))

    async def _work(self, run: Run, events: list[Event], final_message: str) -> Work:
        state = self._log.state
        assignment = state.assignments[run.assignment]
        worktree = self._worktrees_folder / assignment.worktree
        assert assignment.branch
        head = await self._repository.branch_tip(assignment.branch)
        if head is None:
            raise Refusal("no_branch", f"The branch {assignment.branch} is gone.")
        change, uncommitted = await asyncio.gather(
            self.change(assignment, head), self._worktrees.uncommitted(worktree)
        )
        seen = self._seen(assignment)
        source: HandoffSource
        if posted := [event.handoff for event in events if isinstance(event, HandoffPosted)]:
            handoff, source = posted[-1], "tool"
        elif parsed := handoffs.parse(final_message, state.config.agents):
            handoff, source = parsed, "final_message"
        else:
            # An earlier run's commits hold an earlier run's handoff.
            commits = await self._repository.commits(
                head,
                excluding=[
                    change["base"],
                    run.first_head,
                    *filter(None, [state.issues[run.issue].brings]),
                ],
            )
            # Redacted now, since half of a secret would no longer look like one.
            commits = [Commit(sha, self._log.redactor.text(message)) for sha, message in commits]
            found = (handoffs.parse(commit.message, state.config.agents) for commit in commits)
            parsed = next(filter(None, found), None)
            handoff = parsed or await asyncio.to_thread(
                _skeleton, head, commits, seen, str(worktree)
            )
            source = "commit" if parsed else "skeleton"
        judged = await asyncio.to_thread(claims.judge, handoff.evidence, seen, str(worktree))
        return Work(
            **change,
            uncommitted=uncommitted,
            handoff=handoff,
            source=source,
            claims=tuple(self._with_blind_spot(run, claim) for claim in judged),
            last_words=final_message,
        )

    def _with_blind_spot(self, run: Run, claim: Claim) -> Claim:
        """A claim that we could not have verified is not held against the agent."""
        agent = self._log.state.config.agents.get(run.agent)
        spot = agent and preflight.harness(run.harness).blind_spot(agent)
        if claim.status != "claimed" or not spot:
            return claim
        return replace(claim, reason=f"{claim.reason}; with this tool we cannot see {spot}")

    async def change(self, assignment: Assignment, head: str) -> _Change:
        tip = self._log.state.project.tip
        brings = self._log.state.issues[assignment.issue].brings
        others = [tip, *filter(None, [brings])]
        base, touched, config = await asyncio.gather(
            self._repository.merge_base(tip, head),
            self._repository.touched_paths(head, excluding=others),
            self._repository.config(),
        )
        git, must_sign = self._repository.git, signing.is_on(config)
        ours = extras.read(self._worktrees.git_dir(self._worktrees_folder / assignment.worktree))
        changed, unknown_submodules = await asyncio.gather(
            self._repository.changed_paths(base, head),
            Submodules(self._repository).unknown(base, head),
        )
        return _Change(
            head=head,
            base=base,
            changed=changed,
            unknown_submodules=[path for path in unknown_submodules if path in touched],
            touched=touched,
            brought=bool(brings) and await self._repository.reaches(head, brings),
            private=[path for path in touched if path in ours.copied],
            unsigned=await signing.unsigned(git, head, excluding=others) if must_sign else [],
        )

    def _seen(self, assignment: Assignment) -> list[CommandRan | FileEdited]:
        facts = (fact for id in assignment.runs for fact in _facts(self._log.events_of_run(id)))
        return [fact for fact in facts if isinstance(fact, CommandRan | FileEdited)]


def _facts(events: list[Event]) -> list[transcript.Fact]:
    return [event.fact for event in events if isinstance(event, RunObserved)]


def _skeleton(
    head: str, commits: list[Commit], seen: list[CommandRan | FileEdited], worktree: str
) -> Handoff:
    subjects = [commit.message.partition("\n")[0] for commit in reversed(commits)]
    codes = {fact.command: fact.exit_code for fact in seen if isinstance(fact, CommandRan)}
    passed = [Evidence(command, "exit code 0") for command, code in codes.items() if code == 0]
    # Edits and commits are no evidence of anything.
    evidence = [
        Evidence(claim.command, claim.result)
        for claim in claims.judge(passed[-20:], seen, worktree)
        if claim.status == "verified" and not re.search(r"\bgit |>|\n", claim.command)
    ]
    done = one_line("; ".join(subjects)) or "No new commit"
    return Handoff(done, tuple(evidence[-3:]), commit=head)
