"""The project as a whole: its state, its status, and the engine's own switches."""

import os
from typing import Any

from litestar import get, post
from msgspec import Struct

from acc.core import dispatch
from acc.core.config import AgentConfig
from acc.core.kill_switch import SetKillSwitch
from acc.core.runs import Run
from acc.core.state import State
from acc.daemon import Daemon


class Queued(Struct):
    issue: str
    kind: str
    waits_for: str | None


class AgentStatus(Struct):
    name: str
    role: str
    harness: str
    now: list[Run]
    next: list[Queued]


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
    agents: list[AgentStatus]
    in_hand: list[InHand]
    inbox: int


def routes(daemon: Daemon) -> list[Any]:
    state = daemon.engine.state

    @get("/state")
    async def whole_state() -> dict[str, Any]:
        return {"seq": state.seq, **state.records()}

    @get("/status")
    async def status() -> Status:
        issues = (state.issues[a.issue] for a in state.assignments.live() if a.kind == "implement")
        return Status(
            pid=os.getpid(),
            url=daemon.url,
            kill_switch=state.project.kill_switch,
            repository=str(daemon.checkout.root),
            data_folder=str(daemon.data.path),
            integration_branch=state.config.project.integration_branch,
            tip=state.project.tip,
            agents=[_agent(state, name, agent) for name, agent in state.config.agents.items()],
            in_hand=[InHand(each.id, each.title, each.state, each.reason) for each in issues],
            inbox=len(state.decisions.live()) + len(state.alerts.live()),
        )

    @post("/reload", status_code=200)
    async def reload() -> dict[str, bool]:
        before = state.config
        await daemon.configure()
        return {"changed": state.config != before}

    @post("/rebuild", status_code=200)
    async def rebuild() -> dict[str, Any]:
        return (await daemon.engine.rebuild())._asdict()

    @post("/kill-switch", status_code=200)
    async def kill_switch(data: SetKillSwitch) -> dict[str, bool]:
        daemon.kill_switch.set(data.engaged)
        return {"kill_switch": state.project.kill_switch}

    @post("/down", status_code=200)
    async def down() -> dict[str, int]:
        daemon.stopping.set()
        return {"live_runs": len(state.runs.live())}

    return [whole_state, status, reload, rebuild, kill_switch, down]


def _agent(state: State, name: str, agent: AgentConfig) -> AgentStatus:
    queue = (each for each in dispatch.queued(state) if each.agent == name)
    return AgentStatus(
        name=name,
        role=agent.role,
        harness=agent.harness,
        now=[run for run in state.runs.live() if run.agent == name],
        next=[Queued(each.issue, each.kind, dispatch.waits_for(state, each)) for each in queue],
    )
