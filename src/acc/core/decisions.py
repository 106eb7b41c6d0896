"""Decisions: one exact action that waits for the owner, expires, and is answered once."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from msgspec import Meta
from msgspec.structs import replace

from acc.core import allowances
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

Status = Literal["pending", "approved", "rejected", "expired", "void"]
Reason = Annotated[str, Meta(max_length=100_000)]


class Decision(Record, frozen=True, kw_only=True):
    table = "decisions"
    kind: str
    issue: str | None
    subject: str
    """The record that it is about."""
    bound_to: str
    """What exactly is allowed: a SHA, a digest or a tool request."""
    title: str
    detail: str
    irreversible: bool
    expires: float | None
    terms: dict[str, str] = {}
    """Whatever else its executor needs."""
    status: Status = "pending"
    reason: str = ""
    closed_by: str = ""
    closed_at: float | None = None
    channel: str = ""

    @property
    def live(self) -> bool:
        return self.status == "pending"


class DecisionOpened(Event, frozen=True):
    decision: Decision

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield self.decision


class DecisionClosed(Event, frozen=True):
    decision: str
    status: Status
    reason: str = ""
    channel: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(
            state.decisions[self.decision],
            status=self.status,
            reason=self.reason,
            channel=self.channel,
            closed_by=stamp.actor,
            closed_at=stamp.time,
            detail="",
        )


Executor = Callable[[Context, Decision], Events]


class Kind(NamedTuple):
    execute: Executor
    on_expiry: Literal["never", "reissue", "execute"]


KINDS: dict[str, Kind] = {}


def executor(
    kind: str, *, on_expiry: Literal["never", "reissue", "execute"]
) -> Callable[[Executor], Executor]:
    """Register what an answer does. The feature that asks owns its executor."""

    def register(execute: Executor) -> Executor:
        KINDS[kind] = Kind(execute, on_expiry)
        return execute

    return register


def ask(
    ctx: Context,
    kind: str,
    *,
    issue: str | None,
    subject: str,
    title: str,
    bound_to: str = "",
    detail: str = "",
    irreversible: bool = False,
    terms: dict[str, str] | None = None,
) -> Events:
    yield DecisionOpened(
        Decision(
            id=ctx.state.decisions.next_id(),
            kind=kind,
            issue=issue,
            subject=subject,
            bound_to=bound_to,
            title=title,
            detail=detail,
            irreversible=irreversible,
            expires=_expiry(ctx, kind),
            terms=terms or {},
        )
    )


def pending(state: State, subject: str) -> list[Decision]:
    return [decision for decision in state.decisions.live() if decision.subject == subject]


def void(ctx: Context, subject: str, reason: str) -> Events:
    for decision in pending(ctx.state, subject):
        yield DecisionClosed(decision.id, "void", reason)


class Decide(Command, frozen=True):
    id: str
    approve: bool
    reason: Reason = ""
    confirmed: bool = False
    always: bool = False
    """Allow the same request from now on, in the whole project."""

    def decide(self, ctx: Context) -> Events:
        decision = ctx.state.decisions[self.id]
        if not decision.live or _is_overdue(ctx, decision):
            status = "expired" if decision.live else decision.status
            why = f": {decision.reason}" if status == "void" else ""
            cause = f"{decision.id} is already {status}{why}."
            raise Refusal("decision_closed", cause, "See `acc inbox` for what waits now.")
        if self.always and not (self.approve and "rule" in decision.terms):
            cause = f"{decision.id} can be answered only for this once."
            raise Refusal("only_once", cause, "Leave out --always.")
        if self.approve and decision.irreversible and not self.confirmed:
            cause = f"{decision.id} cannot be undone: {decision.title}."
            raise Refusal("confirmation_needed", cause, "Add --yes to confirm it.")
        status = "approved" if self.approve else "rejected"
        yield DecisionClosed(decision.id, status, self.reason, ctx.actor.door)
        if self.always:
            yield from allowances.grant(ctx, decision.terms["rule"])
        yield from KINDS[decision.kind].execute(ctx, ctx.state.decisions[decision.id])


class Expire(Command, frozen=True):
    id: str

    def decide(self, ctx: Context) -> Events:
        decision = ctx.state.decisions[self.id]
        if not (decision.live and _is_overdue(ctx, decision)):
            return
        yield DecisionClosed(decision.id, "expired", "The owner did not answer in time.")
        if KINDS[decision.kind].on_expiry == "reissue":
            id, expires = ctx.state.decisions.next_id(), _expiry(ctx, decision.kind)
            yield DecisionOpened(replace(decision, id=id, expires=expires))
        else:
            yield from KINDS[decision.kind].execute(ctx, ctx.state.decisions[decision.id])


def _expiry(ctx: Context, kind: str) -> float | None:
    if KINDS[kind].on_expiry == "never":
        return None
    return ctx.now + ctx.state.config.policies.decision_ttl


def _is_overdue(ctx: Context, decision: Decision) -> bool:
    return decision.expires is not None and decision.expires <= ctx.now
