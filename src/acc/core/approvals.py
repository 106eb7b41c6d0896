"""What a run is seen to do, and the tool requests among it that wait for the owner."""

from msgspec import Struct

from acc.core import decisions
from acc.core.base import Command, Context, Events
from acc.core.decisions import Decision, DecisionClosed
from acc.core.quoting import one_line
from acc.core.runs import Answer, MailQueued, MailSent, Run, RunObserved
from acc.core.transcript import Fact, PermissionAsked, PermissionWithdrawn


class Concern(Struct, frozen=True):
    """Why a request is not allowed unasked."""

    reason: str
    irreversible: bool = False


class Observe(Command, frozen=True):
    run: str
    facts: list[Fact]
    concerns: dict[str, Concern] = {}
    """By request; one that has none is allowed."""
    sent: tuple[str, ...] = ()

    def decide(self, ctx: Context) -> Events:
        run = ctx.state.runs[self.run]
        if self.sent:
            yield MailSent(run.id, self.sent)
        for fact in self.facts:
            yield RunObserved(run.id, fact)
            if isinstance(fact, PermissionAsked):
                yield from _judge(ctx, run, fact, self.concerns.get(fact.request))
            elif isinstance(fact, PermissionWithdrawn):
                for decision in decisions.pending(ctx.state, run.id):
                    if decision.bound_to == fact.request:
                        yield DecisionClosed(decision.id, "void", "the agent withdrew it")


def _judge(ctx: Context, run: Run, asked: PermissionAsked, concern: Concern | None) -> Events:
    if asked.leaves_sandbox:
        concern = Concern("asks to leave the sandbox", irreversible=True)
    elif asked.altered:
        concern = Concern("holds a secret or is too long, so we cannot show all of it", True)
    if concern is None:
        yield _reply(run.id, asked.request, allow=True)
        return
    yield from decisions.ask(
        ctx,
        "approval",
        issue=run.issue,
        subject=run.id,
        bound_to=asked.request,
        title=f"{run.agent} asks to use {one_line(asked.tool)}, which {concern.reason}",
        detail=asked.subject,
        irreversible=concern.irreversible,
    )


@decisions.executor("approval", on_expiry="execute")
def _answer(ctx: Context, decision: Decision) -> Events:
    reason = decision.reason or "The owner said no."
    yield _reply(decision.subject, decision.bound_to, decision.status == "approved", reason)


def _reply(run: str, request: str, allow: bool, reason: str = "") -> MailQueued:
    return MailQueued(run, Answer(f"answer-{request}", request, allow, "" if allow else reason))
