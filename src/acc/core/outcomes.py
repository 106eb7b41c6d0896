"""What the end of a run means for its issue."""

from msgspec import Struct

from acc.core import (
    alerts,
    blocking,
    decisions,
    failures,
    issues,
    models,
    questions,
    reviews,
    rework,
    scope,
    setbacks,
    stack_requests,
    studies,
    submissions,
    trials,
)
from acc.core.alerts import AlertCleared, ClearAlert, RaiseAlert
from acc.core.assignments import Assignment, Requeued
from acc.core.base import Command, Context, Events
from acc.core.decisions import Reason
from acc.core.handoff import Blocker, Claim, Handoff, render
from acc.core.quoting import fenced, listed, one_line
from acc.core.runs import Ending, Run, RunEnded
from acc.core.submissions import (
    TAMPERED,
    Flag,
    Flagged,
    HandoffSource,
    StageReached,
    Submission,
    Submitted,
)
from acc.errors import Refusal


class Work(Struct, frozen=True, kw_only=True):
    """What we found on the author's branch."""

    head: str
    base: str
    changed: list[str]
    touched: list[str] = []
    """By any of its commits. They all reach the integration branch's history."""
    brought: bool = False
    """It holds the upstream commit that its issue is to bring in."""
    private: list[str] = []
    """The owner's copied files among those."""
    unsigned: list[str] = []
    """Commits without the signature that the owner's git asks for."""
    unknown_submodules: list[str] = []
    """Those that it points at a commit that the owner lacks."""
    handoff: Handoff
    source: HandoffSource
    claims: tuple[Claim, ...] = ()
    uncommitted: list[str] = []
    last_words: str = ""


class Study(Struct, frozen=True):
    """What a run that needs no commit has left."""

    last_words: str = ""
    blocked: Blocker | None = None
    draft: str = ""
    """The text of its report so far."""


class FinishRun(Command, frozen=True):
    run: str
    status: Ending
    failure: str | None = None
    detail: str = ""
    work: Work | None = None
    resets_at: float | None = None
    study: Study = Study()

    def decide(self, ctx: Context) -> Events:
        run = ctx.state.runs[self.run]
        assignment = ctx.state.assignments[run.assignment]
        status, failure, detail = self.status, self.failure, self.detail
        # Its work is not done, however it looks: it has asked something, and has yet to hear.
        awaits_answer = assignment.recalled or questions.pending(ctx.state, assignment)
        trial = _awaited(ctx, run, self.work)
        docker = _is_unfinished(self.work) and stack_requests.unanswered(ctx.state, run)
        waits = awaits_answer or trial or docker or self.study.blocked
        if self.work and not waits and (emptiness := _emptiness(ctx, run, self.work)):
            status, failure = "failed", emptiness
            left = self.work.uncommitted
            detail = f"Left uncommitted: {listed(left)}. " * bool(left) + _last_words(
                self.work.last_words
            )
        is_reported = (
            status == "succeeded" and assignment.is_study and assignment.live and not waits
        )
        if is_reported and (
            emptiness := studies.failure(ctx.state, assignment, self.study.last_words)
        ):
            status, failure, detail = "failed", emptiness, _last_words(self.study.last_words)
        yield RunEnded(run.id, status, failure, one_line(detail, 500))
        yield from decisions.void(ctx, run.id, f"{run.id} has ended")
        run = ctx.state.runs[run.id]
        yield from setbacks.hold_the_others(ctx, run, self.resets_at)
        if not assignment.live or assignment.taken:
            return
        if failure == "conversation_lost" and assignment.session:
            yield Requeued(assignment.id, fresh_conversation=True, retries=assignment.retries)
            if assignment.kind != "review":
                yield from issues.move(ctx, run.issue, "next")
        elif run.interrupted and status != "succeeded":
            yield from setbacks.carry_on(ctx, assignment, run.interrupted)
        elif failure and setbacks.will_pass(ctx.state, run):
            yield from setbacks.try_again(ctx, run)
        elif assignment.kind == "review":
            yield from reviews.pass_on(ctx, run)
        elif status == "stopped" and ctx.state.issues[run.issue].state == "stalled":
            return  # Its alert says how to go on.
        elif status == "stopped" and questions.pending(ctx.state, assignment):
            return  # It is blocked on the owner already, and their answer resumes it.
        elif status == "stopped":
            yield from issues.block_on_owner(run.issue, f"Stopped; `acc retry {run.issue}` resumes")
        elif failure or not (self.work or assignment.is_study):
            yield from _fail(ctx, run)
        elif awaits_answer:
            yield from questions.resume_if_answered(ctx, ctx.state.assignments[assignment.id])
        elif self.study.blocked:
            yield from blocking.block(ctx, assignment, self.study.blocked)
        elif self.work is None:
            yield from studies.offer(ctx, run, self.study.last_words, self.study.draft)
        elif trial:
            yield from trials.wait_for(ctx, trial)
        elif docker:
            yield from stack_requests.wait_for(ctx, run)
        elif self.work.handoff.blocked:
            yield from blocking.block(ctx, assignment, self.work.handoff.blocked)
        else:
            yield from submit(ctx, assignment, self.work)


class Resubmit(Command, frozen=True):
    """The author's branch moved after its handoff, so all that was proved of it is void."""

    submission: str
    work: Work

    def decide(self, ctx: Context) -> Events:
        old = ctx.state.submissions[self.submission]
        if old.stage not in ("reviewing", "deciding", "merging") or old.sha == self.work.head:
            return
        reason = f"the branch moved to {self.work.head[:8]}"
        yield from submissions.close_open(ctx, old.issue, "void", reason)
        flag = Flag("changed_after_handoff", f"The branch was at {old.sha[:8]} when handed off")
        yield from submit(ctx, ctx.state.assignments[old.assignment], self.work, flag)


class AnswerAlert(Command, frozen=True):
    """Dismiss an alert. The one for a missing handoff takes a yes or a no."""

    id: str
    approve: bool
    reason: Reason = ""

    def decide(self, ctx: Context) -> Events:
        alert = ctx.state.alerts[self.id]
        if not alert.live:
            raise Refusal("decision_closed", f"{alert.id} has already cleared.", "See `acc inbox`.")
        yield AlertCleared(alert.id)
        if alert.topic != "handoff":
            return
        submission = ctx.state.submissions[alert.subject]
        yield from issues.move(ctx, submission.issue, "handoff_received")
        if self.approve:
            yield StageReached(submission.id, "checking")
        else:
            news = rework.from_owner("You gave no handoff. Finish, and post one.", self.reason)
            yield from rework.send_back(ctx, submission.issue, "no handoff", news, counts=False)


def _awaited(ctx: Context, run: Run, work: Work | None) -> trials.Trial | None:
    """The trial whose result the agent ended its turn to wait for."""
    return trials.unheard(ctx.state, run.id) if _is_unfinished(work) else None


def _is_unfinished(work: Work | None) -> bool:
    return bool(work and (work.source == "skeleton" or not (work.changed or work.handoff.blocked)))


def _emptiness(ctx: Context, run: Run, work: Work) -> str | None:
    """The failure of a run that ended well and yet did nothing."""
    if work.handoff.blocked or work.brought:
        return None
    before = ctx.state.issues[run.issue].submission
    stood_still = not work.changed or (before and ctx.state.submissions[before].sha == work.head)
    if stood_still and run.denials and not (run.commands or run.edits):
        return "tools_denied"
    return None if work.changed else "no_commits"


def _last_words(words: str) -> str:
    return f"It said: {one_line(words, 400)}" if words.strip() else ""


def _fail(ctx: Context, run: Run) -> Events:
    failure = failures.describe(run.failure or "")
    title = f"{failure.meaning} ({run.failure})"
    remedy = failure.remedy.format(key=run.issue, run=run.id)
    yield from ClearAlert("stall", run.id).decide(ctx)
    yield from issues.move(ctx, run.issue, "failed", title)
    yield from RaiseAlert("run", run.id, run.issue, title, remedy, run.detail).decide(ctx)


def submit(ctx: Context, assignment: Assignment, work: Work, *flags: Flag) -> Events:
    key, id = assignment.issue, ctx.state.submissions.next_id()
    submission = Submission(
        id=id,
        issue=key,
        assignment=assignment.id,
        run=assignment.runs[-1],
        sha=work.head,
        base=work.base,
        done=one_line(work.handoff.done),
        stage="checking",
        flags=(
            *flags,
            *_flags(work),
            *models.flags(ctx.state, assignment),
            *[TAMPERED] * assignment.tampered,
        ),
    )
    yield from alerts.clear_for_issue(ctx, key)
    yield Submitted(submission, work.handoff, work.source, work.claims)
    brings = ctx.state.issues[key].brings
    # What comes from upstream is no doing of the agent's.
    own = sorted({*work.touched, *(() if work.brought else work.changed)})
    outside = scope.outside(assignment.terms.scope, own)
    if outside := sorted({*outside, *work.private}):
        yield from issues.move(ctx, key, "handoff_received")
        yield from return_out_of_scope(ctx, submission, outside, work.base)
    elif brings and not work.brought:
        yield from issues.move(ctx, key, "handoff_received")
        feedback = (
            f"Your branch does not hold {brings}. Merge as your assignment says, and hand off."
        )
        yield from rework.send_back(ctx, key, "it lacks the upstream commit", feedback)
    elif not (work.changed or work.brought):
        yield from issues.move(ctx, key, "handoff_received")
        feedback = "Your branch no longer changes anything. Do the work, commit, and hand off."
        yield from rework.send_back(ctx, key, "its branch changes nothing", feedback)
    elif work.source == "skeleton" and ctx.state.config.policies.rules.handoff:
        yield StageReached(id, "unsigned")
        title = f"{assignment.agent} left commits but no handoff"
        remedy = "Approve to accept this skeleton and run the checks, or reject to send it back."
        detail = f"{render(work.handoff)}\n{_last_words(work.last_words)}"
        yield from issues.block_on_owner(key, title)
        yield from RaiseAlert("handoff", id, key, title, remedy, detail).decide(ctx)
    else:
        yield from issues.move(ctx, key, "handoff_received")


def return_out_of_scope(
    ctx: Context, submission: Submission, paths: list[str], base: str
) -> Events:
    key, reason = submission.issue, f"changed files outside its scope: {listed(paths)}"
    yield Flagged(submission.id, Flag("out_of_scope", listed(paths)))
    feedback = (
        f"Your branch changes files outside your scope:\n{fenced(listed(paths, 100))}\n"
        f"No commit may touch them, so rewrite the branch: `git reset --soft {base}`, put those "
        "files back, commit, and hand off again. If the issue cannot be done without them, hand "
        "off as blocked on the human."
    )
    yield from rework.send_back(ctx, key, reason, feedback)
    if ctx.state.config.policies.rules.scope:
        remedy = "Nothing was merged; the author must undo it."
        yield from RaiseAlert("scope", key, key, f"The agent {reason}", remedy).decide(ctx)


def _flags(work: Work) -> list[Flag]:
    flags = []
    if work.uncommitted:
        flags.append(Flag("uncommitted_changes", f"Not in the commit: {listed(work.uncommitted)}"))
    if not work.head.startswith(work.handoff.commit.lower()):
        detail = f"The handoff names {work.handoff.commit}, but the branch is at {work.head[:8]}"
        flags.append(Flag("other_commit", detail))
    if work.unsigned:
        flags.append(Flag("unsigned_commits", listed([sha[:8] for sha in work.unsigned])))
    if work.unknown_submodules:
        detail = f"You lack its commit, so checks see it empty: {listed(work.unknown_submodules)}"
        flags.append(Flag("unknown_submodule", detail))
    if work.source == "skeleton":
        flags.append(Flag("no_handoff", "The handoff is our skeleton, not the agent's words"))
    return flags
