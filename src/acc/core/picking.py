"""Choosing an agent, where the owner has named none."""

from typing import TYPE_CHECKING

from acc.core import logins, quality, team
from acc.core.assignments import Assignment, Kind
from acc.core.team import Problem
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

SCARCE_PERCENT = 10


def suitable(state: State, key: str, kind: Kind, without: tuple[str, ...] = ()) -> list[str]:
    """The agents that suit it equally well."""
    agents = state.config.agents
    meant = [name for name in agents if not any(team.misfits(state, name, key, kind))]
    able = [
        name
        for name in _without_surprise_bills(state, key, kind, meant)
        if name not in without and not team.standing(state, name).problems
    ]
    tiers = {name: (is_away(state, name), agents[name].role != team.ROLES[kind]) for name in able}
    return [name for name in able if tiers[name] == min(tiers.values())]


def shortlist(state: State, key: str, kind: Kind, without: tuple[str, ...] = ()) -> list[str]:
    """With the one that can spare the most first."""

    def burden(name: str) -> tuple[bool, float, float]:
        left, slots = logins.percent_left(state, name), state.config.agents[name].concurrency
        left = 100 if left is None else left
        return left < SCARCE_PERCENT, _load(state, name) / slots, -left

    return sorted(suitable(state, key, kind, without), key=burden)


def pick(state: State, key: str, kind: Kind, without: tuple[str, ...] = ()) -> tuple[str, str]:
    """An author, and the reasons."""
    config, found = state.config, shortlist(state, key, kind, without)
    if not found:
        problems = [p for n in config.agents for p in team.objections(state, n, key, kind)]
        nobody = Problem("no_agent", "", "Name one, or add one to acc.toml.")
        refusal = team.refusal(problems or [nobody])
        raise Refusal(
            "no_agent", f"No agent can take {key}. {refusal.cause}".strip(), refusal.remedy
        )
    name, agent = found[0], config.agents[found[0]]
    category, floor = quality.floor(config, state.issues[key].labels)
    left, load = logins.percent_left(state, name), _load(state, name)
    reasons = [
        agent.role,
        category and f"{quality.of_agent(agent)} quality, where {category} needs {floor}",
        "bills, and no agent on a subscription fits" if config.bills(name) else "",
        "" if left is None else f"{left:.0f}% of its quota left",
        "paused or at a limit, as are all that fit" if is_away(state, name) else "",
        f"{load} in hand" if load else "idle",
        f"the least burdened of {len(found)} that fit" if found[1:] else "the best fit",
    ]
    return name, "; ".join(filter(None, reasons))


def stand_ins(state: State, assignment: Assignment) -> list[str]:
    """Who may take queued work that its own agent cannot start now."""
    found = []
    if assignment.kind == "review":
        if not assignment.runs or is_away(state, assignment.agent):
            found = suitable(state, assignment.issue, "review", without=assignment.passed_over)
    elif assignment.picked and not assignment.runs:
        found = suitable(state, assignment.issue, assignment.kind)
    bills = state.config.bills
    found = [name for name in found if bills(assignment.agent) or not bills(name)]
    return [*filter(None, [fallback(state, assignment)]), *found]


def fallback(state: State, assignment: Assignment) -> str | None:
    """The agent that the owner named for when this one is at its limit."""
    agent = state.config.agents.get(assignment.agent)
    if not (agent and agent.fallback and state.config.policies.rules.limits):
        return None
    if not logins.wait(state, assignment.agent) or is_away(state, agent.fallback):
        return None
    unfit = any(team.objections(state, agent.fallback, assignment.issue, assignment.kind))
    return None if unfit else agent.fallback


def is_away(state: State, name: str) -> bool:
    return team.standing(state, name).paused or logins.wait(state, name) is not None


def _without_surprise_bills(state: State, key: str, kind: Kind, fit: list[str]) -> list[str]:
    """One that bills is never a way round a subscription that is busy, spent or logged out."""
    config = state.config
    if kind != "review":
        return [name for name in fit if not config.bills(name)] or fit
    reviewers = [name for name in fit if config.agents[name].role == "reviewer"]
    already_billed = all(map(config.bills, state.issues[key].authors))
    peers = [n for n in fit if n not in reviewers and (already_billed or not config.bills(n))]
    return ([name for name in reviewers if not config.bills(name)] or reviewers) + peers


def _load(state: State, name: str) -> int:
    return sum(a.agent == name and a.status != "resting" for a in state.assignments.live())
