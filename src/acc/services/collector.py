"""What a finished run leaves: its outcome, its commits, its handoff and its claims."""

import asyncio
from pathlib import Path

from acc.core import transcript
from acc.core.assignments import Assignment
from acc.core.base import Event
from acc.core.handoff import Evidence, Handoff
from acc.core.outcomes import FinishRun, Resubmit, Work
from acc.core.quoting import one_line
from acc.core.runs import HandoffPosted, Run, RunObserved
from acc.core.submissions import HandoffSource, Submission, Submitted
from acc.core.transcript import CommandRan, FileEdited, Finished
from acc.errors import Refusal
from acc.files import end_of
from acc.git.repository import Commit
from acc.git.worktrees import Worktrees
from acc.kernel import Log
from acc.reading import claims
from acc.reading import handoff as handoffs
from acc.runner.handle import Runner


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
        if run.stopping:
            return FinishRun(id, "stopped")
        if finished and finished.failure:
            return FinishRun(id, "failed", finished.failure, finished.message)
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
        if assignment.kind != "implement" or not assignment.live:
            return FinishRun(id, "succeeded")
        try:
            return FinishRun(id, "succeeded", work=await self._work(run, events, finished.message))
        except Refusal as refusal:
            return FinishRun(id, "failed", "git_failed", str(refusal))

    async def notice_new_commits(self, submission: Submission) -> None:
        """Void what is bound to a commit that is no longer the head of the author's branch."""
        assignment = self._log.state.assignments[submission.assignment]
        assert assignment.branch
        head = await self._repository.branch_tip(assignment.branch)
        if head and head != submission.sha:
            base, changed = await self._change(head)
            done = self._log.event(submission.handoff_at, Submitted).handoff.done
            work = Work(
                head=head, base=base, changed=changed, handoff=Handoff(done), source="commit"
            )
            self._log.execute(Resubmit(submission.id, work))

    async def _work(self, run: Run, events: list[Event], final_message: str) -> Work:
        state = self._log.state
        assignment = state.assignments[run.assignment]
        worktree = self._worktrees_folder / assignment.worktree
        assert assignment.branch
        head = await self._repository.branch_tip(assignment.branch)
        if head is None:
            raise Refusal("no_branch", f"The branch {assignment.branch} is gone.")
        (base, changed), uncommitted = await asyncio.gather(
            self._change(head), self._worktrees.uncommitted(worktree)
        )
        seen = self._seen(assignment)
        source: HandoffSource
        if posted := [event.handoff for event in events if isinstance(event, HandoffPosted)]:
            handoff, source = posted[-1], "tool"
        elif parsed := handoffs.parse(final_message, state.config.agents):
            handoff, source = parsed, "final_message"
        else:
            # An earlier run's commits hold an earlier run's handoff.
            commits = await self._repository.commits(head, excluding=[base, run.first_head])
            found = (handoffs.parse(commit.message, state.config.agents) for commit in commits)
            parsed = next(filter(None, found), None)
            handoff = parsed or _skeleton(head, commits, seen)
            source = "commit" if parsed else "skeleton"
        judged = await asyncio.to_thread(claims.judge, handoff.evidence, seen, str(worktree))
        return Work(
            head=head,
            base=base,
            changed=changed,
            uncommitted=uncommitted,
            handoff=handoff,
            source=source,
            claims=tuple(judged),
        )

    async def _change(self, head: str) -> tuple[str, list[str]]:
        base = await self._repository.merge_base(self._log.state.project.tip, head)
        return base, await self._repository.changed_paths(base, head)

    def _seen(self, assignment: Assignment) -> list[CommandRan | FileEdited]:
        facts = (fact for id in assignment.runs for fact in _facts(self._log.events_of_run(id)))
        return [fact for fact in facts if isinstance(fact, CommandRan | FileEdited)]


def _facts(events: list[Event]) -> list[transcript.Fact]:
    return [event.fact for event in events if isinstance(event, RunObserved)]


def _skeleton(head: str, commits: list[Commit], seen: list[CommandRan | FileEdited]) -> Handoff:
    subjects = [commit.message.partition("\n")[0] for commit in reversed(commits)]
    codes = {fact.command: fact.exit_code for fact in seen if isinstance(fact, CommandRan)}
    evidence = [Evidence(command, "exit code 0") for command, code in codes.items() if code == 0]
    done = one_line("; ".join(subjects)) or "No new commit"
    return Handoff(done, tuple(evidence[-3:]), commit=head)
