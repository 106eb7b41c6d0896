"""An agent's request for a Docker action, the owner's word on it, and telling the agent."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, cast

from msgspec.structs import replace

from acc.core import checks, decisions, rework, runs, stacks
from acc.core.assignments import FeedbackGiven, Recalled
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.decisions import Decision
from acc.core.quoting import fenced, one_line
from acc.core.runs import Run
from acc.core.stacks import VERBS, Stack, StackOrder, StackOrdered, StackSettled
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

Asked = Literal["up", "rebuild", "restart", "down"]


class StackAsked(Event, frozen=True):
    """With no run, the request is over."""

    stack: str
    run: str
    awaited: bool = False

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.stacks[self.stack], asked_by=self.run, awaited=self.awaited)


class RequestDocker(Command, frozen=True):
    action: Asked
    code: str
    definition: str
    detail: str
    reason: str = ""

    def decide(self, ctx: Context) -> Events:
        run = runs.live(ctx.state, ctx.actor.run)
        stack = stacks.find(ctx.state, run.issue)
        stacks.require_possible(ctx.state, stack, self.action)
        if self.action == "down" and stack.status == "down":
            raise Refusal("stack_down", "Your stack is down already.")
        bound_to = checks.digest([stack.id, self.action, self.code, self.definition])
        pending = decisions.pending(ctx.state, _subject(stack))
        order = StackOrder(self.action, self.code, self.definition)
        if stack.asked_by and not pending and stack.order != order:
            raise Refusal("busy", "Your last request is being carried out.", "Wait for its result.")
        if stack.asked_by and all(each.bound_to == bound_to for each in pending):
            yield from [StackAsked(stack.id, run.id)] * (stack.asked_by != run.id)
            return
        yield runs.count_errand(run)
        yield from decisions.void(ctx, _subject(stack), "a newer request took its place")
        yield StackAsked(stack.id, run.id)
        why = f". Its reason: {one_line(ctx.redact(self.reason))}" if self.reason.strip() else ""
        yield from decisions.ask(
            ctx,
            "docker_action",
            issue=stack.issue,
            subject=_subject(stack),
            bound_to=bound_to,
            title=f"{run.agent} asks to {VERBS[self.action]} its stack{why}",
            detail=self.detail,
            terms={"action": self.action, "code": self.code, "definition": self.definition},
        )


class SettleStack(Command, frozen=True):
    ordered_at: int
    result: StackSettled

    def decide(self, ctx: Context) -> Events:
        if ctx.state.stacks[self.result.stack].ordered_at != self.ordered_at:
            return
        yield from stacks.settle(ctx, self.result)
        stack = ctx.state.stacks[self.result.stack]
        if not stack.live:
            yield from decisions.void(ctx, _subject(stack), "the stack was removed")
        if not decisions.pending(ctx.state, _subject(stack)):
            yield from _tell(ctx, stack, standing(stack))


@decisions.executor("docker_action", on_expiry="execute")
def _answer(ctx: Context, decision: Decision) -> Events:
    stack, terms = ctx.state.stacks[decision.issue or ""], decision.terms
    action = cast(Asked, terms["action"])
    if decision.status == "approved":
        stacks.require_possible(ctx.state, stack, action)
        yield StackOrdered(stack.id, StackOrder(action, terms["code"], terms["definition"]))
    else:
        lead = f"Your request to {VERBS[action]} your stack was declined."
        if decision.status == "expired":
            yield from _tell(ctx, stack, f"{lead} {decision.reason}")
        else:
            yield from _tell(ctx, stack, rework.from_owner(lead, decision.reason))


def unanswered(state: State, run: Run) -> Stack | None:
    stack = state.stacks.exactly(run.issue)
    return stack if stack and stack.asked_by in state.assignments[run.assignment].runs else None


def wait_for(ctx: Context, run: Run) -> Events:
    """Its work goes back in the queue, and starts when there is a result."""
    assignment = ctx.state.assignments[run.assignment]
    yield StackAsked(run.issue, run.id, awaited=True)
    yield from rework.resume(ctx, assignment, "", rounds=assignment.rounds)


def standing(stack: Stack) -> str:
    if stack.status != "failed":
        return f"Your stack is {stack.status}. {stack.problem}".strip()
    return "Your stack has failed:\n" + fenced(f"{stack.problem}\n\n{stack.log_end}".strip())


def _tell(ctx: Context, stack: Stack, news: str) -> Events:
    if not stack.asked_by:
        return
    assignment = ctx.state.assignments[ctx.state.runs[stack.asked_by].assignment]
    run = ctx.state.runs[assignment.runs[-1]]
    yield StackAsked(stack.id, "")
    if not assignment.live:
        return
    if run.listening:
        yield runs.say(ctx, run, news)
    elif run.live:
        yield Recalled(assignment.id, news)
    else:
        yield FeedbackGiven(
            assignment.id, rework.after_unheard(assignment, news), assignment.rounds
        )


def _subject(stack: Stack) -> str:
    return f"stack {stack.id}"
