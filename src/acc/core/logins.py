"""Logins: what is left of each subscription, and whether the agents on it must wait."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.config import SUBSCRIPTION, Config
from acc.core.quoting import when
from acc.core.transcript import Window

if TYPE_CHECKING:
    from acc.core.state import State

NIGHT = 12 * 3600
LIMIT = "the usage limit to reset"
OUTAGE = "the provider to recover; the next try is"


class Login(Record, frozen=True, kw_only=True):
    table = "logins"
    windows: tuple[Window, ...] = ()
    paused_until: float | None = None
    waits_for: str = ""
    for_long: bool = False

    @property
    def next_change(self) -> float | None:
        moments = [self.paused_until, *(window.resets_at for window in self.windows)]
        return min(filter(None, moments), default=None)

    @property
    def live(self) -> bool:
        return self.next_change is not None


class QuotaRecorded(Event, frozen=True):
    login: str
    windows: tuple[Window, ...]

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        login = _named(state, self.login)
        windows = {window.name: window for window in (*login.windows, *self.windows)}
        yield replace(login, windows=tuple(windows.values()))


class LoginPaused(Event, frozen=True):
    login: str
    until: float
    waits_for: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        login, for_long = _named(state, self.login), self.until - stamp.time > NIGHT
        yield replace(login, paused_until=self.until, waits_for=self.waits_for, for_long=for_long)


class LoginRefreshed(Event, frozen=True):
    """What was to end by that time has ended."""

    login: str
    by: float

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        login = state.logins[self.login]
        windows = tuple(w for w in login.windows if w.resets_at is None or w.resets_at > self.by)
        paused = (login.paused_until or 0) > self.by
        yield replace(login, windows=windows) if paused else Login(id=login.id, windows=windows)


class Refresh(Command, frozen=True):
    login: str

    def decide(self, ctx: Context) -> Events:
        moment = ctx.state.logins[self.login].next_change
        if moment is not None and moment <= ctx.now:
            yield LoginRefreshed(self.login, ctx.now)


def name_of(config: Config, agent: str) -> str:
    """Agents share a login when they share a coding tool, or a provider."""
    found = config.agents[agent]
    if found.login or found.provider != SUBSCRIPTION:
        return found.login or found.provider
    tool = found.command[0].rpartition("/")[2] if found.harness == "acp" and found.command else ""
    return found.preset or tool or found.harness


def of(state: State, agent: str) -> Login:
    return _named(state, name_of(state.config, agent))


def pause(state: State, agent: str, until: float, waits_for: str) -> Events:
    login = of(state, agent)
    if until > (login.paused_until or 0):
        yield LoginPaused(login.id, until, waits_for)


def lift(state: State, agent: str) -> Events:
    """The owner knows better: they have bought more, or logged in as somebody else."""
    login = of(state, agent)
    if wait(state, agent):
        ends = [login.paused_until, *(window.resets_at for window in login.windows)]
        yield LoginRefreshed(login.id, max(filter(None, ends)))


def wait(state: State, agent: str) -> str | None:
    login = of(state, agent)
    if login.paused_until:
        return f"{login.waits_for} at {when(login.paused_until)}"
    if ends := reserved_until(state, agent):
        return f"a reset at {when(ends)}, since the rest of the quota is your reserve"
    return None


def reserved_until(state: State, agent: str) -> float | None:
    reserve = state.config.agents[agent].reserve
    if not (reserve and state.config.policies.rules.limits):
        return None
    spent = (w.resets_at for w in _windows(state, agent) if w.used_percent >= 100 - reserve)
    return max(filter(None, spent), default=None)


def percent_left(state: State, agent: str) -> float | None:
    """Of the window with the least to spare, less the reserve. None until the vendor has said."""
    used = max((window.used_percent for window in _windows(state, agent)), default=None)
    return None if used is None else max(0, 100 - used - state.config.agents[agent].reserve)


def _windows(state: State, agent: str) -> list[Window]:
    """One like `7d opus` binds that model alone."""
    model = state.config.agents[agent].model.lower()
    windows = of(state, agent).windows
    return [each for each in windows if not model or each.name.partition(" ")[2] in model]


def _named(state: State, name: str) -> Login:
    return state.logins.exactly(name) or Login(id=name)
