"""Pre-flight: all that would keep an assignment from starting, or its work from merging."""

import asyncio
import os
import subprocess
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from acc import compose, plugins, preflight
from acc.core import (
    assignments,
    consent,
    context,
    dispatch,
    logins,
    picking,
    team,
    waiting,
)
from acc.core.assignments import Assignment, Kind
from acc.core.config import SUBSCRIPTION, AgentConfig
from acc.core.state import State
from acc.core.team import Problem, ReportAgent
from acc.errors import Refusal
from acc.git.repository import Repository
from acc.kernel import Job, Log
from acc.services.context.freezer import Freezer
from acc.services.outfitter import Outfitter


class Report(Struct):
    issue: str
    agent: str | None
    why: str
    """Why that agent, if we picked it."""
    problems: list[Problem]
    """It cannot be assigned, or started, while there is one."""
    waits_for: list[str]
    notes: list[Problem]
    """What will hold it up after its run."""
    gates: list[str]
    """Issues before it whose merge Decisions it will wait on."""


class Readiness:
    def __init__(
        self, log: Log, repository: Repository, outfitter: Outfitter, freezer: Freezer
    ) -> None:
        self._freezer = freezer
        self._log = log
        self._repository = repository
        self._outfitter = outfitter
        self._logins: dict[str, asyncio.Task[Refusal | None]] = {}
        self._unprobed = False

    def start_over(self) -> None:
        """With new settings. A login takes a process to probe, so none is waited for here."""
        self._logins = {}
        self._unprobed = True
        for name in self._log.state.config.agents:
            self._log.execute(ReportAgent(name, self._at_a_glance(name)))

    def owed(self, state: State) -> Iterator[Job]:
        if self._unprobed:
            yield Job("probe", "logins", None, self._probe_logins)

    async def _probe_logins(self) -> None:
        probed = self._logins
        await asyncio.gather(*map(self._examine, self._log.state.config.agents))
        self._unprobed = probed is not self._logins

    async def recheck(self, name: str) -> None:
        """The owner has turned to that agent, so they may have mended what held it."""
        state = self._log.state
        if name in state.config.agents and team.standing(state, name).problems:
            self._logins.pop(logins.name_of(state.config, name), None)
            await self._examine(name)

    async def require(self, assign: dispatch.Assign) -> None:
        await self.recheck(assign.agent)
        kind = assign.kind or team.kind_of_work(self._log.state, assign.issue, assign.agent)
        if problems := await self._problems(assign.issue, assign.agent, kind, assign.extra_checks):
            raise team.refusal(problems)

    def require_someone(self, agent: str, kind: Kind, labels: Sequence[str]) -> None:
        """Before there is an issue, so that a slip leaves none behind."""
        state = self._log.state
        if agent:
            team.find(state, agent)
        names = [agent] if agent else state.config.agents
        found = [list(team.unfit_for(state, name, kind, labels)) for name in names]
        if all(found):
            nobody = Problem("no_agent", "There is no agent.", "Run `acc init`, then `acc reload`.")
            raise team.refusal([problem for each in found for problem in each] or [nobody])

    async def report(self, key: str, agent: str) -> Report:
        state = self._log.state
        key, why = state.issues[key].id, ""
        assignment = assignments.latest(state, key)
        if assignment and assignment.live and agent in ("", assignment.agent):
            agent, why = assignment.agent, assignment.why
            problems = [*waiting.dead_ends(state, assignment), *await self._of_project()]
            problems += await self._freezer.problems(assignment)
        else:
            kind = team.kind_of_work(state, key, agent)
            problems = await self._problems(key, agent, kind, {})
            try:
                agent, why = (agent, "") if agent else picking.pick(state, key, kind)
            except Refusal as refusal:
                problems += _of_each_author(state, key, kind) or [Problem.of(refusal)]
            assignment = Assignment(id="", kind=kind, issue=key, agent=agent, worktree="")
        waits = waiting.passing(state, assignment) if assignment.status == "queued" else ()
        texts = [wait.text for wait in waits]
        gates = consent.gates(state, key)
        return Report(key, agent or None, why, problems, texts, await self._notes(), gates)

    async def _problems(
        self, key: str, agent: str, kind: Kind, extra_checks: dict[str, str]
    ) -> list[Problem]:
        state = self._log.state
        key = state.issues[key].id
        names = (name for name in state.config.agents if agent in ("", name))
        sound = (name for name in names if not team.standing(state, name).problems)
        await asyncio.gather(*map(self._examine, sound))
        await self._freezer.look()
        of_project = [*await self._of_project(), *context.problems(state)]
        return [*dispatch.objections(state, key, agent, kind, extra_checks), *of_project]

    async def _of_project(self) -> list[Problem]:
        problems = list(map(Problem.of, await self._outfitter.problems()))
        for spec in self._log.state.config.checks.specs():
            if spec.runtime == "docker" and not spec.image:
                cause = f"The check {spec.name} has no image to run in."
                remedy = 'Under [checks], set `image`, or `runtime = "bubblewrap"`; `acc reload`.'
                problems.append(Problem("no_image", cause, remedy))
        if self._log.state.config.stack.per_assignment:
            problems += map(Problem.of, await self._outfitter.stacks.door.problems())
        return problems

    async def _notes(self) -> list[Problem]:
        state, notes = self._log.state, []
        branch = state.config.project.integration_branch
        if state.project.stray:
            cause = f"Merging is paused, since somebody else has moved {branch}."
            notes.append(Problem("stray", cause, "See `acc inbox`."))
        looks: list[Awaitable[object]] = [self._repository.require_unused(branch)]
        for names in {spec.services for spec in state.config.checks.specs() if spec.services}:
            looks.append(compose.for_check(self._repository, state.config.stack, names))
        if state.config.checks.required:
            looks.append(plugins.load("runtimes", state.config.checks.runtime)().probe())
        else:
            cause = "No check is configured, so the work will be unproved."
            notes.append(Problem("no_checks", cause, "Add one under [checks.required]."))
        for result in await asyncio.gather(*looks, return_exceptions=True):
            if isinstance(result, Refusal):
                notes.append(Problem.of(result))
            elif isinstance(result, BaseException):
                raise result
        return notes

    def _at_a_glance(self, name: str) -> tuple[Problem, ...]:
        config = self._log.state.config
        agent = config.agents[name]
        found = preflight.problems(config, agent, os.environ) if agent.enabled else []
        return tuple(map(Problem.of, found))

    async def _examine(self, name: str) -> None:
        config, problems = self._log.state.config, self._at_a_glance(name)
        agent, login = config.agents[name], logins.name_of(config, name)
        if agent.enabled and agent.provider == SUBSCRIPTION and not problems:
            if login not in self._logins:
                self._logins[login] = asyncio.create_task(_probe(agent))
            if refusal := await asyncio.shield(self._logins[login]):
                problems = (Problem.of(refusal),)
        if config == self._log.state.config:
            self._log.execute(ReportAgent(name, problems))


def _of_each_author(state: State, key: str, kind: Kind) -> list[Problem]:
    """Why those that are meant for it cannot take it."""
    names = (n for n in state.config.agents if not any(team.misfits(state, n, key, kind)))
    return list(dict.fromkeys(p for n in names for p in team.objections(state, n, key, kind)))


async def _probe(agent: AgentConfig) -> Refusal | None:
    # A probe that gives no answer proves nothing; the run will tell.
    with suppress(OSError, subprocess.TimeoutExpired):
        env = preflight.agent_env(agent, os.environ)
        return await preflight.harness(agent.harness).probe_login(agent, env)
    return None
