"""Actions that an agent may propose, and only the engine performs, once the owner agrees."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from acc.core import checks, decisions, runs
from acc.core.alerts import RaiseAlert
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.decisions import Decision
from acc.core.quoting import fenced, one_line
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

Status = Literal["proposed", "approved", "started", "done", "failed", "declined"]


class SettingsChange(Struct, frozen=True, tag="settings_change"):
    key: tuple[str, ...]
    old: str
    new: str
    """Both as JSON. `null` is a key that is not there."""


class OutboundMessage(Struct, frozen=True, tag="outbound_message"):
    channel: str
    url_env: str
    text: str


Action = SettingsChange | OutboundMessage


class Proposal(Record, frozen=True, kw_only=True):
    table = "proposals"
    run: str
    issue: str
    action: Action
    status: Status = "proposed"

    @property
    def live(self) -> bool:
        return self.status in ("proposed", "approved", "started")


class Proposed(Event, frozen=True):
    proposal: Proposal

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield self.proposal


class ProposalAdvanced(Event, frozen=True):
    proposal: str
    status: Status
    detail: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.proposals[self.proposal], status=self.status)


class Propose(Command, frozen=True):
    action: Action
    reason: str = ""

    def decide(self, ctx: Context) -> Events:
        run, action = runs.live(ctx.state, ctx.actor.run), self.action
        if ctx.looks_secret(action):
            raise Refusal("secret", "That holds what looks like a secret.", "Leave it out.")
        for earlier in ctx.state.proposals:
            if (earlier.run, earlier.action) == (run.id, action):
                if earlier.live:
                    return
                if earlier.status == "done":
                    raise Refusal("done_already", "That was approved, and has been done.")
        id = ctx.state.proposals.next_id()
        yield runs.count_errand(run)
        yield Proposed(Proposal(id=id, run=run.id, issue=run.issue, action=action))
        is_message = isinstance(action, OutboundMessage)
        why = f". Its reason: {one_line(ctx.redact(self.reason))}" if self.reason.strip() else ""
        yield from decisions.ask(
            ctx,
            "outbound_message" if is_message else "settings_change",
            issue=run.issue,
            subject=id,
            bound_to=checks.digest(action),
            title=f"{run.agent} proposes to {_summary(action)}{why}",
            detail=_exactly(action),
            irreversible=is_message,
        )


class Advance(Command, frozen=True):
    proposal: str
    status: Literal["started", "done", "failed"]
    detail: str = ""

    def decide(self, ctx: Context) -> Events:
        proposal = ctx.state.proposals[self.proposal]
        if proposal.status not in ("approved", "started"):
            raise Refusal("not_approved", f"{proposal.id} is {proposal.status}.")
        yield ProposalAdvanced(proposal.id, self.status, self.detail)
        if self.status == "failed":
            title = f"We could not {_summary(proposal.action)}"
            yield from RaiseAlert(
                "proposal", proposal.id, proposal.issue, title, self.detail
            ).decide(ctx)
        if self.status != "started":
            yield from _report(ctx, proposal, self.status, self.detail)


@decisions.executor("settings_change", on_expiry="execute")
@decisions.executor("outbound_message", on_expiry="execute")
def _answer(ctx: Context, decision: Decision) -> Events:
    proposal = ctx.state.proposals[decision.subject]
    if decision.status == "approved":
        yield ProposalAdvanced(proposal.id, "approved")
    else:
        yield ProposalAdvanced(proposal.id, "declined")
        yield from _report(ctx, proposal, "declined", decision.reason)


def drop_for_issue(ctx: Context, key: str, reason: str) -> Events:
    for proposal in ctx.state.proposals.live():
        if (proposal.issue, proposal.status) == (key, "proposed"):
            yield from decisions.void(ctx, proposal.id, reason)
            yield ProposalAdvanced(proposal.id, "declined")


def _report(ctx: Context, proposal: Proposal, outcome: str, detail: str) -> Events:
    run = ctx.state.runs[proposal.run]
    if run.listening:
        more = f"\n{fenced(detail)}" if detail else ""
        yield runs.say(ctx, run, f"Your proposal to {_summary(proposal.action)}: {outcome}.{more}")


def _summary(action: Action) -> str:
    if isinstance(action, OutboundMessage):
        return f"send a message to {action.channel}"
    return f"change {one_line('.'.join(action.key))} in acc.toml"


def _exactly(action: Action) -> str:
    if isinstance(action, OutboundMessage):
        return action.text
    sides = (("-", action.old), ("+", action.new))
    return "\n".join(f"{sign} {'.'.join(action.key)} = {v}" for sign, v in sides if v != "null")
