"""The agents: which are paused or cannot run, and what work each is fit for."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from acc.core import quality
from acc.core.assignments import STUDIES, Kind
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.config import AgentConfig, Role
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

HELD = "held_after_failure"
IMPLEMENTERS = ("engineer", "lead")
# Who does each kind of work first. An engineer can stand in for any of them.
ROLES: dict[Kind, Role] = {
    "implement": "engineer",
    "review": "reviewer",
    "plan": "lead",
    "research": "researcher",
    "qa": "qa",
}


class Problem(Struct, frozen=True):
    code: str
    cause: str
    remedy: str

    @classmethod
    def of(cls, refusal: Refusal) -> Problem:
        return cls(refusal.code, refusal.cause, refusal.remedy)


class Agent(Record, frozen=True, kw_only=True):
    table = "agents"
    paused: bool = False
    problems: tuple[Problem, ...] = ()
    """Why it cannot run on this machine."""


class AgentPaused(Event, frozen=True):
    agent: str
    paused: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(standing(state, self.agent), paused=self.paused)


class AgentExamined(Event, frozen=True):
    agent: str
    problems: tuple[Problem, ...]

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(standing(state, self.agent), problems=self.problems)


class ReportAgent(Command, frozen=True):
    agent: str
    problems: tuple[Problem, ...]

    def decide(self, ctx: Context) -> Events:
        if self.problems != standing(ctx.state, self.agent).problems:
            yield AgentExamined(self.agent, self.problems)


def standing(state: State, name: str) -> Agent:
    return state.agents.exactly(name) or Agent(id=name)


def find(state: State, name: str) -> AgentConfig:
    agents = state.config.agents
    if name in agents:
        return agents[name]
    near = difflib.get_close_matches(name.lower(), agents, n=1)
    known = f"Did you mean {near[0]}?" if near else f"acc.toml has: {', '.join(agents)}."
    remedy = known if agents else "Run `acc init`, then `acc reload`."
    raise Refusal("not_found", f"There is no agent {name[:60]!r}.", remedy)


def objections(state: State, name: str, key: str, kind: Kind) -> Iterator[Problem]:
    """Why that agent may not do that work, however long it waits."""
    yield from misfits(state, name, key, kind)
    yield from standing(state, name).problems


def misfits(state: State, name: str, key: str, kind: Kind) -> Iterator[Problem]:
    """Those objections that follow from the settings."""
    issue = state.issues[key]
    if kind == "review" and name in issue.authors and name in state.config.agents:
        yield Problem("author", f"{name} wrote part of it.", "Add a reviewer.")
    else:
        yield from unfit_for(state, name, kind, issue.labels)


def unfit_for(state: State, name: str, kind: Kind, labels: Sequence[str]) -> Iterator[Problem]:
    agent = state.config.agents.get(name)
    if agent is None:
        yield Problem("not_found", f"{name} is no longer in acc.toml.", "Put it back.")
        return
    if not agent.enabled:
        remedy = "Set `enabled = true`, and run `acc reload`."
        yield Problem("disabled", f"{name} is disabled.", remedy)
    if why := _wrong_role(state, agent, kind):
        yield Problem("wrong_role", f"{name} {why}.", "Assign an engineer.")
    category, floor = quality.floor(state.config, labels)
    if quality.is_below(level := quality.of_agent(agent), floor):
        cause = f"{name}'s model is of {level} quality, and {category} issues need {floor}."
        yield Problem("below_floor", cause, "Assign a stronger agent, or set its `quality`.")


def kind_of_work(state: State, key: str, name: str) -> Kind:
    """What an issue is assigned for, if the owner has not said: by the agent's role, or a label."""
    labels = {label.casefold() for label in state.issues[key].labels}
    agent, agents = state.config.agents.get(name), state.config.agents.values()
    roles = {agent.role} if agent else {each.role for each in agents if each.enabled}
    for kind in STUDIES:
        is_all_it_does = agent and agent.role not in IMPLEMENTERS
        if ROLES[kind] in roles and (is_all_it_does or kind in labels):
            return kind
    return "implement"


def refusal(problems: Iterable[Problem]) -> Refusal:
    """Names every problem at once."""
    found = list(dict.fromkeys(problems))
    causes, remedies = (
        " ".join(dict.fromkeys(texts))
        for texts in ([each.cause for each in found], [each.remedy for each in found])
    )
    return Refusal(found[0].code, causes, remedies)


def _wrong_role(state: State, agent: AgentConfig, kind: Kind) -> str | None:
    if kind == "review":
        is_peer = state.config.policies.peer_review and not _wrong_role(state, agent, "implement")
        return None if agent.role == "reviewer" or is_peer else "is not a reviewer"
    if kind in STUDIES:
        is_fit = agent.role in (ROLES[kind], *IMPLEMENTERS)
        return None if is_fit else f"has the role {agent.role}, and does no {kind} work"
    if agent.mode == "coordinator-only":
        return "is coordinator-only, and writes no code"
    if agent.role not in IMPLEMENTERS:
        return f"has the role {agent.role}, which writes no code"
    return None
