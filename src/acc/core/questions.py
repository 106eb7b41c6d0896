"""Questions to the owner. The issue is blocked until they answer, and the answer resumes it."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from acc.core import decisions, issues, rework, runs
from acc.core.assignments import Assignment, FeedbackGiven, Recalled
from acc.core.base import Command, Context, Events
from acc.core.decisions import Decision
from acc.core.quoting import fenced, one_line
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class AskHuman(Command, frozen=True):
    question: Annotated[str, Meta(max_length=20_000, description="One that can be answered alone.")]

    def decide(self, ctx: Context) -> Events:
        run = runs.live(ctx.state, ctx.actor.run)
        assignment = ctx.state.assignments[run.assignment]
        if assignment.taken or not assignment.live or assignment.kind == "review":
            raise Refusal("not_assigned", "This assignment takes no questions.", "End your turn.")
        if not self.question.strip():
            raise Refusal("empty_message", "The question is empty.", "Ask something.")
        if not any(
            asked.detail == ctx.redact(self.question) for asked in pending(ctx.state, assignment)
        ):
            yield runs.count_errand(run)
            yield from ask(ctx, assignment, self.question)


def ask(ctx: Context, assignment: Assignment, question: str) -> Events:
    yield from decisions.ask(
        ctx,
        "question",
        issue=assignment.issue,
        subject=assignment.id,
        title=f"{assignment.agent} asks: {one_line(ctx.redact(question))}",
        detail=question,
    )
    yield from issues.block_on_owner(assignment.issue, question)


def pending(state: State, assignment: Assignment) -> list[Decision]:
    return [each for each in decisions.pending(state, assignment.id) if each.kind == "question"]


def resume_if_answered(ctx: Context, assignment: Assignment) -> Events:
    if not pending(ctx.state, assignment):
        yield from rework.resume(ctx, assignment, "")


@decisions.executor("question", on_expiry="never")
def _answer(ctx: Context, decision: Decision) -> Events:
    state, assignment = ctx.state, ctx.state.assignments[decision.subject]
    answer = "yes" if decision.status == "approved" else "no"
    lead = f"The owner has answered this:\n{fenced(decision.title)}\n"
    # "Which port?" has no yes: there, approving only carries the words.
    lead += "" if answer == "yes" and decision.reason.strip() else f"Their answer is {answer}."
    news = rework.from_owner(lead, decision.reason)
    run = state.runs[assignment.runs[-1]]
    if run.listening:
        yield runs.say(ctx, run, news)
        if not pending(state, assignment):
            yield from issues.move(ctx, assignment.issue, "running")
    elif run.live:
        yield Recalled(assignment.id, news)
    else:
        yield FeedbackGiven(assignment.id, f"{assignment.feedback}\n\n{news}".strip(), 0)
        yield from resume_if_answered(ctx, state.assignments[assignment.id])
