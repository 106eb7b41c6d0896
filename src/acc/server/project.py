"""The project as a whole: its state, its status, and the engine's own switches."""

import os
from types import GenericAlias
from typing import Any

from litestar import get, post
from msgspec import Struct, defstruct

from acc.core import logins, merges, releases, spending, team, waiting
from acc.core.assignments import Assignment
from acc.core.config import AgentConfig
from acc.core.kill_switch import SetKillSwitch
from acc.core.logins import Login
from acc.core.runs import Run
from acc.core.state import State
from acc.core.submissions import Submission
from acc.core.updates import Update
from acc.daemon import Daemon
from acc.engine import Rebuilt
from acc.services.tracking.report import TrackerStanding
from acc.services.upstream import Distance


class Queued(Struct):
    issue: str
    kind: str
    waits_for: str | None
    in_turn: bool
    """Only the work ahead of it holds it up."""


class AgentStatus(Struct):
    name: str
    role: str
    harness: str
    now: list[Run]
    next: list[Queued]
    login: str
    paused: bool
    held: str | None
    """Why it starts nothing, whatever is queued."""


class Day(Struct):
    spent: float
    limit: float


class Team(Struct):
    agents: list[AgentStatus]
    day: Day | None


class InHand(Struct):
    issue: str
    title: str
    state: str
    reason: str


class Status(Struct):
    pid: int
    url: str
    kill_switch: bool
    repository: str
    data_folder: str
    integration_branch: str
    tip: str
    upstream: Distance | None
    tracker: TrackerStanding
    merge_queue: list[str]
    merging_waits_for: str | None
    seq: int
    agents: list[AgentStatus]
    logins: list[Login]
    day: Day | None
    """None if no agent bills."""
    in_hand: list[InHand]
    inbox: int
    unreleased: list[releases.Unreleased]


WholeState = defstruct(
    "WholeState",
    [("seq", int), *((name, GenericAlias(list, t.record)) for name, t in State().tables.items())],
    module=__name__,
)


def routes(daemon: Daemon) -> list[Any]:
    state = daemon.engine.state

    @get("/state")
    async def whole_state() -> WholeState:  # type: ignore[valid-type]
        return WholeState(seq=state.seq, **state.records())

    @get("/team")
    async def show_team() -> Team:
        """The part of the status that asks nothing of git."""
        return Team(_agents(state), _day(state))

    @get("/status")
    async def status() -> Status:
        upstream = await daemon.upstreams.distance()
        queue = sorted(merges.in_queue(state), key=lambda entry: entry.queued_at)
        issues = (state.issues[a.issue] for a in state.assignments.live() if a.kind != "review")
        return Status(
            pid=os.getpid(),
            url=daemon.url,
            kill_switch=state.project.kill_switch,
            repository=str(daemon.checkout.root),
            data_folder=str(daemon.data.path),
            integration_branch=state.config.project.integration_branch,
            tip=state.project.tip,
            upstream=upstream,
            tracker=daemon.tracking.standing(),
            merge_queue=[_in_words(entry) for entry in queue],
            merging_waits_for=merges.hold_up(state),
            seq=state.seq,
            agents=_agents(state),
            logins=list(dict.fromkeys(logins.of(state, name) for name in state.config.agents)),
            day=_day(state),
            in_hand=[InHand(each.id, each.title, each.state, each.reason) for each in issues],
            inbox=len(state.decisions.live()) + len(state.alerts.live()),
            unreleased=releases.unreleased(state),
        )

    @post("/reload", status_code=200)
    async def reload() -> dict[str, bool]:
        before = state.config
        await daemon.configure()
        return {"changed": state.config != before}

    @post("/rebuild", status_code=200)
    async def rebuild() -> Rebuilt:
        return await daemon.engine.rebuild()

    @post("/kill-switch", status_code=200)
    async def kill_switch(data: SetKillSwitch) -> dict[str, bool]:
        daemon.kill_switch.set(data.engaged)
        return {"kill_switch": state.project.kill_switch}

    @post("/down", status_code=200)
    async def down() -> dict[str, int]:
        daemon.stopping.set()
        return {"live_runs": len(state.runs.live())}

    return [whole_state, show_team, status, reload, rebuild, kill_switch, down]


def _in_words(entry: Submission | Update) -> str:
    return (
        f"{entry.kind} {entry.issue or entry.words}" if isinstance(entry, Update) else entry.issue
    )


def _agents(state: State) -> list[AgentStatus]:
    return [_agent(state, name, agent) for name, agent in state.config.agents.items()]


def _agent(state: State, name: str, agent: AgentConfig) -> AgentStatus:
    queue = (each for each in waiting.queued(state) if each.agent == name)
    return AgentStatus(
        name=name,
        role=agent.role,
        harness=agent.harness,
        now=[run for run in state.runs.live() if run.agent == name],
        next=[_queued(state, each) for each in queue],
        login=logins.name_of(state.config, name),
        paused=team.standing(state, name).paused,
        held=_held(state, name),
    )


def _queued(state: State, assignment: Assignment) -> Queued:
    first = next(waiting.waits(state, assignment), None)
    text = first.text if first else waiting.waits_for(state, assignment)
    return Queued(assignment.issue, assignment.kind, text, bool(first and first.kind == "slot"))


def _held(state: State, name: str) -> str | None:
    standing, wait = team.standing(state, name), logins.wait(state, name)
    if not state.config.agents[name].enabled:
        return "disabled"
    if standing.problems:
        return f"cannot run: {team.refusal(standing.problems)}"
    return "paused" if standing.paused else wait and f"waits for {wait}"


def _day(state: State) -> Day | None:
    if not any(map(state.config.bills, state.config.agents)):
        return None
    day = spending.budget(state, spending.DAY)
    return Day(day.spent, spending.limit(state, day.id))
