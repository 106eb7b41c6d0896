"""The owner's comments on lines of a diff, and how they reach the author from each state."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct

from acc.core import assignments, questions, rework, runs, submissions
from acc.core.assignments import Assignment, FeedbackGiven, Recalled
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.decisions import Reason
from acc.core.quoting import fenced
from acc.core.runs import StopRequested
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

LEAD = "The owner has commented on your work"
# Enough to find a line by, where a minified one would fill the prompt.
LONGEST_QUOTE = 500


class LineComment(Struct, frozen=True, forbid_unknown_fields=True):
    path: Annotated[str, Meta(min_length=1, max_length=4096)]
    line: Annotated[int, Meta(ge=1, le=2**31)]
    side: Literal["old", "new"]
    code: Annotated[str, Meta(max_length=100_000)]
    """The line's text, which finds it after it has moved."""
    text: Annotated[str, Meta(min_length=1, max_length=20_000)]


class Commented(Event, frozen=True):
    issue: str
    head: str
    message: str
    comments: tuple[LineComment, ...]

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield state.issues[self.issue]  # unchanged, but it files the event under its issue


class Comment(Command, frozen=True, kw_only=True):
    issue: str
    head: Annotated[str, Meta(pattern=r"^[0-9a-f]{7,64}$")]
    """Of the diff that the owner read. The work may have moved on since."""
    message: Reason = ""
    comments: Annotated[list[LineComment], Meta(max_length=200)] = []

    def decide(self, ctx: Context) -> Events:
        assignment = _author(ctx.state, self.issue)
        if not (self.message.strip() or any(each.text.strip() for each in self.comments)):
            raise Refusal("empty_message", "There are no comments.", "Say something.")
        event = Commented(assignment.issue, self.head, self.message, tuple(self.comments))
        yield event
        deliver = _to_run if assignment.status == "running" else _to_next_run
        yield from deliver(ctx, assignment, _news(event))


def _author(state: State, key: str) -> Assignment:
    issue, submission = state.issues[key], submissions.open_for(state, key)
    if issue.landed or (submission and submission.stage == "landing"):
        how = "already merged" if issue.landed else "being merged at this moment"
        remedy = f"Add an issue with your comments, or `acc revert {issue.id}`."
        raise Refusal("issue_done", f"{issue.id} is {how}, so its author is done with it.", remedy)
    assignment = assignments.latest(state, key)
    if assignment and assignment.live:
        return assignment
    cause = f"{issue.id} is {issue.state}, so nobody is there to read comments."
    verb = "retry" if issue.state == "canceled" else "assign"
    raise Refusal("not_assigned", cause, f"Run `acc {verb} {issue.id}`, then send them again.")


def _to_run(ctx: Context, assignment: Assignment, news: str) -> Events:
    run = ctx.state.runs[assignment.runs[-1]]
    stalled = ctx.state.issues[run.issue].state == "stalled"
    if run.listening and not stalled:
        yield runs.say(ctx, run, news)
        return
    acted = run.finished or run.commands or run.edits or run.denials or run.errands
    if not (acted or assignment.recalled):
        # A recall takes the run's opening as heard, and this run may never have got that far.
        news = rework.after_unheard(assignment, news)
    yield Recalled(assignment.id, news)
    if (stalled or run.stopping) and not (run.interrupted or assignment.taken):
        yield StopRequested(run.id, "The owner has commented")  # so that another run follows


def _to_next_run(ctx: Context, assignment: Assignment, news: str) -> Events:
    state, key, why = ctx.state, assignment.issue, "the owner has commented"
    if assignment.status == "queued" or assignment.taken or questions.pending(state, assignment):
        # It keeps its place, or goes on waiting: comments neither answer it nor give it back.
        yield FeedbackGiven(
            assignment.id, rework.after_unheard(assignment, news), assignment.rounds
        )
    elif state.issues[key].state in ("blocked", "stalled", "failed"):
        yield from submissions.close_open(ctx, key, "returned", why)
        yield from rework.resume(ctx, assignment, news)
    else:
        yield from rework.send_back(ctx, key, why, news, counts=False)


def _news(event: Commented) -> str:
    parts = [
        f"{LEAD} as it was at {event.head}, which is a commit, or a tree with uncommitted edits. "
        "If lines have moved since, find them by the code that is quoted after `>`."
    ]
    if event.message.strip():
        parts.append(f"On the whole:\n{fenced(event.message)}")
    parts += map(_quoted, event.comments)
    return "\n\n".join([*parts, "Deal with each, commit, and hand off."])


def _quoted(comment: LineComment) -> str:
    side = "before" if comment.side == "old" else "after"
    code = comment.code[:LONGEST_QUOTE] + "…" * (len(comment.code) > LONGEST_QUOTE)
    place = f"{comment.path}, line {comment.line} {side} your change"
    return fenced(f"{place}\n> {code}\n\n{comment.text}")
