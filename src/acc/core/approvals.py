"""What a run is seen to do, and the tool requests among it that wait for the owner."""

from msgspec import Struct
from msgspec.structs import replace

from acc.core import allowances, decisions, logins, models, scope, spending, stalls
from acc.core.assignments import TermsEdited
from acc.core.base import Command, Context, Events
from acc.core.decisions import Decision, DecisionClosed
from acc.core.quoting import one_line
from acc.core.runs import Answer, MailQueued, MailSent, Run, RunObserved, interrupt
from acc.core.transcript import (
    Fact,
    ModelServed,
    PermissionAsked,
    PermissionWithdrawn,
    QuotaReported,
    SessionOpened,
    Usage,
)


class Concern(Struct, frozen=True):
    """Why a request is not allowed unasked."""

    reason: str
    irreversible: bool = False
    rule: str = ""
    """What allowing it for the whole project would allow; empty if that cannot be."""
    widens_scope: tuple[str, ...] = ()
    """Paths that a yes adds to the scope. Without that, the edit could never be merged."""


class Observe(Command, frozen=True):
    run: str
    facts: list[Fact]
    concerns: dict[str, Concern] = {}
    """By request; one that has none is allowed."""
    sent: tuple[str, ...] = ()
    spoke: bool = False
    """Whether the agent itself did anything, as against its tool echoing us."""

    def decide(self, ctx: Context) -> Events:
        run = ctx.state.runs[self.run]
        if self.sent:
            yield MailSent(run.id, self.sent)
        if self.spoke:
            yield from stalls.revive(ctx, run)
        for fact in self.facts:
            if isinstance(fact, QuotaReported):
                yield from _record_quota(ctx, run, fact)
                continue
            # What an edit writes is for its Decision alone, or the log would grow with every file.
            is_request = isinstance(fact, PermissionAsked)
            yield RunObserved(run.id, replace(fact, detail="") if is_request else fact)
            match fact:
                case PermissionAsked():
                    yield from _judge(ctx, run, fact, self.concerns.get(fact.request))
                case PermissionWithdrawn():
                    for decision in decisions.pending(ctx.state, run.id):
                        if decision.bound_to == fact.request:
                            yield DecisionClosed(decision.id, "void", "the agent withdrew it")
                case SessionOpened() | ModelServed():
                    yield from models.watch(ctx, ctx.state.runs[run.id])
                case Usage():
                    yield from spending.charge(ctx.state.runs[run.id], fact)
        if any(isinstance(fact, Usage | QuotaReported) for fact in self.facts):
            yield from _stop_overspending(ctx)


def _record_quota(ctx: Context, run: Run, reported: QuotaReported) -> Events:
    if run.agent in ctx.state.config.agents:
        login = logins.of(ctx.state, run.agent)
        current = (w for w in reported.windows if w.resets_at is None or w.resets_at > ctx.now)
        if news := tuple(window for window in current if window not in login.windows):
            yield logins.QuotaRecorded(login.id, news)


def _stop_overspending(ctx: Context) -> Events:
    """Runs share the day's budget and their login's quota, so one's use may stop another."""
    state = ctx.state
    for run in state.runs.live():
        if run.listening and run.billing and spending.exhausted(state, run.issue):
            yield from interrupt(run, "A budget is spent")
        elif (
            run.listening
            and run.agent in state.config.agents
            and logins.reserved_until(state, run.agent)
        ):
            yield from interrupt(run, "Only your reserve is left of the quota")


def _judge(ctx: Context, run: Run, asked: PermissionAsked, concern: Concern | None) -> Events:
    if asked.leaves_sandbox:
        concern = Concern("asks to leave the sandbox", irreversible=True)
    elif asked.altered or ctx.looks_secret(asked.subject):
        concern = Concern("holds a secret or is too long, so we cannot show all of it", True)
    if concern is None or allowances.covers(ctx.state, concern.rule):
        yield _reply(run.id, asked.request, allow=True)
        return
    terms = {"rule": concern.rule, "paths": "\n".join(concern.widens_scope)}
    yield from decisions.ask(
        ctx,
        "approval",
        issue=run.issue,
        subject=run.id,
        bound_to=asked.request,
        title=f"{run.agent} asks to use {one_line(asked.tool)}, which {concern.reason}",
        detail=f"{asked.subject}\n{asked.detail}" if asked.detail else asked.subject,
        irreversible=concern.irreversible,
        terms={name: value for name, value in terms.items() if value},
    )


@decisions.executor("approval", on_expiry="execute")
def _answer(ctx: Context, decision: Decision) -> Events:
    run, allow = ctx.state.runs[decision.subject], decision.status == "approved"
    if allow and "paths" in decision.terms:
        terms = ctx.state.assignments[run.assignment].terms
        wider = (*terms.scope, *map(scope.literal, decision.terms["paths"].split("\n")))
        yield TermsEdited(run.assignment, replace(terms, scope=wider))
    yield _reply(run.id, decision.bound_to, allow, decision.reason or "The owner said no.")


def _reply(run: str, request: str, allow: bool, reason: str = "") -> MailQueued:
    return MailQueued(run, Answer(f"answer-{request}", request, allow, "" if allow else reason))
