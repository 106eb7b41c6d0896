"""Trials: the required checks on an author's worktree, before its handoff. Never evidence."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from acc.core import checks, rework, runs
from acc.core.assignments import Assignment, FeedbackGiven
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

MOST = 10

Status = Literal["running", "ready", "heard", "dropped"]


class Trial(Record, frozen=True, kw_only=True):
    table = "trials"
    issue: str
    run: str
    """The subject of its checks."""
    sha: str
    """A commit of the worktree's files, on no branch. The same files give the same one."""
    base: str
    only: tuple[str, ...] = ()
    """The checks that were asked for; none for all that apply."""
    since: str = ""
    """The issue's last submission. Trials are counted from there."""
    status: Status = "running"
    awaited: bool = False
    """The agent ended its turn to wait for it."""
    reported_at: int = 0
    """The event that holds the result."""

    @property
    def live(self) -> bool:
        return self.status in ("running", "ready")


class TrialStarted(Event, frozen=True):
    trial: Trial

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield self.trial


class TrialAwaited(Event, frozen=True):
    trial: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.trials[self.trial], awaited=True)


class TrialAdvanced(Event, frozen=True):
    trial: str
    status: Status
    report: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        trial = replace(state.trials[self.trial], status=self.status)
        yield replace(trial, reported_at=stamp.seq) if self.report else trial


class RequestTrial(Command, frozen=True):
    sha: str
    base: str
    only: tuple[str, ...] = ()

    def decide(self, ctx: Context) -> Events:
        state, run = ctx.state, runs.live(ctx.state, ctx.actor.run)
        assignment = state.assignments[run.assignment]
        if assignment.kind != "implement" or not _is_at_work(state, assignment) or run.stopping:
            raise Refusal("not_assigned", "This run can try no checks now.", "End your turn.")
        names = [spec.name for spec in checks.defined(state, assignment.terms.extra_checks)]
        if not names:
            raise Refusal("no_checks", "No checks are set.", "Run the project's tests yourself.")
        if unknown := [name for name in self.only if name not in names]:
            cause = f"There is no check {unknown[0][:60]!r}."
            raise Refusal("not_found", cause, f"The checks are: {', '.join(names)}.")
        if self.answered_by(state, run.id):
            return
        # Not by run alone, or an agent that waits by ending its turn could go on for ever.
        since = state.issues[run.issue].submission or ""
        if sum(t.run in assignment.runs and t.since == since for t in state.trials) >= MOST:
            cause = f"You may try the checks {MOST} times before each handoff."
            raise Refusal("too_many", cause, "Run the tests yourself, commit, and hand off.")
        if earlier := unheard(state, run.id):
            yield from _drop(ctx, earlier, "a newer trial took its place")
        yield TrialStarted(
            Trial(
                id=state.trials.next_id(),
                issue=run.issue,
                run=run.id,
                sha=self.sha,
                base=self.base,
                only=self.only,
                since=since,
            )
        )

    def answered_by(self, state: State, run: str) -> Trial | None:
        """The run's last trial, if this only repeats the call for it."""
        last = next((each for each in state.trials.newest_first() if each.run == run), None)
        is_same = (
            last and last.status != "dropped" and (last.sha, last.only) == (self.sha, self.only)
        )
        return last if is_same else None


class HearTrial(Command, frozen=True):
    trial: str

    def decide(self, ctx: Context) -> Events:
        trial = ctx.state.trials[self.trial]
        if (trial.run, trial.status) == (ctx.actor.run, "ready"):
            yield TrialAdvanced(trial.id, "heard")


class ReportTrial(Command, frozen=True):
    trial: str
    report: str

    def decide(self, ctx: Context) -> Events:
        trial = ctx.state.trials[self.trial]
        if trial.status == "running" and is_wanted(ctx.state, trial):
            yield TrialAdvanced(trial.id, "ready", self.report)


class CloseTrial(Command, frozen=True):
    """An agent that ended its turn to wait is resumed with the result, or with the lack of one."""

    trial: str
    report: str = ""

    def decide(self, ctx: Context) -> Events:
        state, trial = ctx.state, ctx.state.trials[self.trial]
        if not is_over(state, trial):
            return
        if trial.status == "ready" and trial.awaited:
            yield TrialAdvanced(trial.id, "heard")
        else:
            yield from _drop(ctx, trial, "nobody waits for it")
        assignment = _assignment(state, trial)
        if trial.awaited and assignment.live and assignment.runs[-1] == trial.run:
            result = self.report or "Your trial of the checks was stopped, and has no result."
            news = f"{result}\n\nCarry on, and hand off when you are done."
            yield FeedbackGiven(
                assignment.id, rework.after_unheard(assignment, news), assignment.rounds
            )


def unheard(state: State, run: str) -> Trial | None:
    return next((trial for trial in state.trials.live() if trial.run == run), None)


def wait_for(ctx: Context, trial: Trial) -> Events:
    """Its work goes back in the queue, and starts when the trial is over."""
    assignment = _assignment(ctx.state, trial)
    yield TrialAwaited(trial.id)
    yield from rework.resume(ctx, assignment, "", rounds=assignment.rounds)


def is_wanted(state: State, trial: Trial) -> bool:
    run, assignment = state.runs[trial.run], _assignment(state, trial)
    waits = assignment.status == "queued" if trial.awaited else run.live and not run.stopping
    return waits and _is_at_work(state, assignment)


def is_over(state: State, trial: Trial) -> bool:
    is_due = trial.status == "ready" and trial.awaited
    return trial.live and (is_due or not is_wanted(state, trial))


def _is_at_work(state: State, assignment: Assignment) -> bool:
    return assignment.live and not (assignment.taken or state.project.kill_switch)


def _assignment(state: State, trial: Trial) -> Assignment:
    return state.assignments[state.runs[trial.run].assignment]


def _drop(ctx: Context, trial: Trial, reason: str) -> Events:
    yield TrialAdvanced(trial.id, "dropped")
    yield from checks.abandon(ctx, trial.run, reason)
