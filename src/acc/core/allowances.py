"""Tool requests that the owner has allowed for the whole project. Each is matched exactly."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core.base import Command, Context, Event, Events, Record, Stamp

if TYPE_CHECKING:
    from acc.core.state import State


class Allowance(Record, frozen=True, kw_only=True):
    table = "allowances"
    rule: str
    revoked: bool = False

    @property
    def live(self) -> bool:
        return not self.revoked


class Allowed(Event, frozen=True):
    allowance: Allowance

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield self.allowance


class Revoked(Event, frozen=True):
    allowance: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.allowances[self.allowance], revoked=True)


class Revoke(Command, frozen=True):
    id: str

    def decide(self, ctx: Context) -> Events:
        allowance = ctx.state.allowances[self.id]
        if allowance.live:
            yield Revoked(allowance.id)


def grant(ctx: Context, rule: str) -> Events:
    if not covers(ctx.state, rule):
        yield Allowed(Allowance(id=ctx.state.allowances.next_id(), rule=rule))


def covers(state: State, rule: str) -> bool:
    return any(allowance.rule == rule for allowance in state.allowances.live())
