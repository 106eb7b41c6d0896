"""What the owner and the agents can ask of stacks, and what they are told of them."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from acc.compose import powers
from acc.compose.definition import Definition
from acc.core import stack_requests, stacks
from acc.core.base import OWNER, Actor
from acc.core.quoting import fenced
from acc.core.runs import Run
from acc.core.stack_requests import Asked, RequestDocker
from acc.core.stacks import ENDINGS, WELL, Action, OrderStack, Stack, StackOrder, StackPlaces
from acc.errors import Refusal
from acc.kernel import Log
from acc.redaction import Redactor
from acc.runtimes.docker import Docker
from acc.services.stack_keeper import StackKeeper
from acc.services.stacks import ServiceView, StackView, Standing
from acc.signals import Signal

# The kinds of assignment that run the project.
USERS: tuple[str, ...] = ("implement", "review", "qa")
LONGEST_FOR_AGENTS = 20_000
MEANINGS = {
    "up": "Build and start",
    "rebuild": "Build again, and replace the containers of",
    "restart": "Stop and start",
    "down": "Stop, and remove the containers of",
}


class Directions(NamedTuple):
    env: dict[str, str]
    notes: list[str]
    secrets: set[str]


class StackDoor:
    def __init__(self, log: Log, keeper: StackKeeper, changed: Signal) -> None:
        self._log = log
        self._keeper = keeper
        self._changed = changed

    async def problems(self) -> list[Refusal]:
        """What would keep any stack from starting."""
        try:
            await self._require_ready()
        except Refusal as refusal:
            return [refusal]
        return []

    async def order(self, id: str, action: Action) -> StackView:
        stack = stacks.find(self._log.state, id)
        stacks.require_possible(self._log.state, stack, action)
        if action not in ENDINGS:
            await self._keeper.place(stack, await self._require_ready())
        elif stack.ordered_at:
            await Docker().probe()
        self._log.execute(OrderStack(stack.id, StackOrder(action)), OWNER)
        return await self.view(id)

    async def settled(self, id: str) -> Stack:
        """Or as it is, if the engine fails us: its job goes on trying, under an alert."""
        state = self._log.state
        while (stack := stacks.find(state, id)).busy and not self._snag(stack):
            if stack.status == "starting" and state.project.kill_switch:
                break
            await self._changed.next().wait()
        return stack

    async def view(self, id: str) -> StackView:
        """With each service as the engine has it now."""
        stack = stacks.find(self._log.state, id)
        problem, health = stack.problem or self._snag(stack), {}
        try:
            found = await self._keeper.deployment(stack).look() if stack.status != "down" else []
            # Of a service's replicas, the worst shows.
            health = {
                c.service: c.health for c in sorted(found, key=lambda c: c.health not in WELL)
            }
        except Refusal as refusal:
            problem = problem or str(refusal)
        services = [
            ServiceView(
                name, health.get(name), [p for p in stack.places.ports if p.service == name]
            )
            for name in stack.places.services
        ]
        status: Standing = stack.status
        if status in ("up", "starting") and self._log.state.project.kill_switch:
            status = "halted"
        elif status == "up" and not (health and set(health.values()) <= set(WELL)):
            status = "degraded"
        preview = stack.places.preview
        return StackView(
            stack.id, stack.issue, status, stack.code, preview, services, problem, stack.log_end
        )

    async def views(self) -> list[StackView]:
        ids = [stack.id for stack in self._log.state.stacks.live() if stack.issue]
        return list(await asyncio.gather(*map(self.view, [stacks.PROJECT, *ids])))

    async def logs(self, id: str, service: str, lines: int) -> str:
        stack = stacks.find(self._log.state, id)
        if service and service not in stack.places.services:
            remedy = f"Its services are: {', '.join(stack.places.services) or 'none yet'}."
            raise Refusal("not_found", f"The stack has no service {service[:60]!r}.", remedy)
        text = await self._keeper.logs(stack, service, lines) if stack.status != "down" else ""
        if stack.status in ("starting", "failed") and not service:
            own = self._log.redactor.text(self._keeper.deployment(stack).compose_log())
            return f"{own}\n{text}".strip()
        return text

    async def for_run(self, run: Run) -> Directions:
        """Its ports are fixed now, even if the stack comes up later or never."""
        state = self._log.state
        assignment, is_due = state.assignments[run.assignment], state.config.stack.per_assignment
        stack = stacks.find(state, run.issue)
        if assignment.kind not in USERS or stacks.is_left_over(state, stack):
            return Directions({}, [], set())
        secrets: set[str] = set()
        with suppress(Refusal):  # whoever starts the stack meets it again
            await self._keeper.place(stack, found := await self._keeper.read())
            secrets = found.private
        if is_due:
            stack = await self._bring_up(stack.id, is_author=assignment.kind == "implement")
            # Once an agent has been here, its code may be the cause, and only a run can mend that.
            if stack.status == "failed" and not any(
                r.pid for r in state.runs if r.issue == run.issue
            ):
                end = f" The log ends: {stack.log_end[-300:]}" if stack.log_end else ""
                raise Refusal("stack_failed", stack.problem + end)
        stack = stacks.find(state, run.issue)
        if not stack.places.services:
            return Directions({}, [], secrets)
        note = _note(stack, may_ask=assignment.kind == "implement")
        return Directions(_variables(stack.places), [note], secrets)

    async def request(self, actor: Actor, action: Asked, reason: str) -> str:
        stack = stacks.find(self._log.state, self._log.state.runs[actor.run].issue)
        code = digest = ""
        lines = list(stack.places.services)
        if action != "down":
            places = await self._keeper.place(stack, found := await self._require_ready())
            code, digest = await self._keeper.code(stack), found.digest
            lines = [Redactor(found.secrets).text(line) for line in _described(found, places)]
        detail = [f"{MEANINGS[action]} these services, for {stack.id}:", *lines]
        if code:
            tip = self._log.state.project.tip
            detail += [
                f"Definition: the Compose files in your checkout ({digest[:12]})",
                f"Code: its worktree, as in `git diff {tip[:12]} {code[:12]}`",
                "The containers have network, and their mounts follow the agent's later edits.",
            ]
        self._log.execute(RequestDocker(action, code, digest, "\n".join(detail), reason), actor)
        return (
            "The owner has been asked. The result will come as a message. If you cannot go on "
            "without it, end your turn with no handoff; you will be resumed."
        )

    async def report(self, actor: Actor, service: str, lines: int) -> str:
        stack = stacks.find(self._log.state, self._log.state.runs[actor.run].issue)
        if stack.status == "up":
            await self._keeper.follow(stack)
        view, logs = await self.view(stack.id), await self.logs(stack.id, service, lines)
        parts = [f"Your stack is {view.status}. {view.problem}".strip()]
        parts += [
            f"{each.name}: {each.health or 'not started'}"
            + "".join(f", {p.target} at 127.0.0.1:{p.port}" for p in each.ports)
            for each in view.services
        ]
        return "\n".join(parts + [fenced(logs[-LONGEST_FOR_AGENTS:])] * bool(logs))

    async def _require_ready(self) -> Definition:
        found = await self._keeper.read_allowed()
        await Docker().probe()
        return found

    async def _bring_up(self, id: str, *, is_author: bool) -> Stack:
        """An author asks for its rebuilds. Whoever judges the work must see it built."""
        stack = await self.settled(id)
        is_stale = not is_author and stack.code != await self._keeper.code(stack)
        is_well = (await self.view(id)).status == "up"
        if (is_stale or not is_well) and not self._log.state.project.kill_switch:
            self._log.execute(OrderStack(id, StackOrder("up")))
        return await self.settled(id)

    def _snag(self, stack: Stack) -> str:
        job = ("job", f"stack {stack.id} {stack.ordered_at}")
        alerts = self._log.state.alerts.live()
        return next((each.title for each in alerts if (each.topic, each.subject) == job), "")


def _described(found: Definition, places: StackPlaces) -> Iterator[str]:
    for name, service in found.services.items():
        parts = ["built from the code" if "build" in service else service["image"]]
        parts += [f"{p.target} at 127.0.0.1:{p.port}" for p in places.ports if p.service == name]
        parts += [f"trusted with {each}" for each in powers.of(found, name)]
        yield f"  {name}: {', '.join(parts)}"
    if found.config.env or found.config.share:
        yield f"Of yours, it may read: {', '.join([*found.config.env, *found.config.share])}"


def _variable(service: str) -> str:
    return f"ACC_STACK_{re.sub('[^A-Z0-9]', '_', service.upper())}"


def _variables(places: StackPlaces) -> dict[str, str]:
    env = {"ACC_STACK_PORTS": " ".join(str(p.port) for p in places.ports if p.protocol == "tcp")}
    for each in places.ports:
        env.setdefault(f"{_variable(each.service)}_PORT", str(each.port))
        env.setdefault(f"{_variable(each.service)}_{each.target}", str(each.port))
    return env | ({"ACC_STACK_URL": places.preview} if places.preview else {})


def _note(stack: Stack, *, may_ask: bool) -> str:
    lines = [
        "This issue has its own stack of the project's Compose services. Never run Docker "
        "yourself. `read_stack` gives its health and logs."
        + (" `request_docker` asks the owner to bring it up or rebuild it." if may_ask else ""),
        *(
            f"- {p.service}:{p.target} is 127.0.0.1:{p.port} (`${_variable(p.service)}_{p.target}`)"
            for p in stack.places.ports
        ),
        "It is defined by the owner's Compose files, not by those in the worktree. Its mounts are "
        "copies that follow the author's edits within moments, without the files that git ignores, "
        "and nothing is copied back. Its images change only with a rebuild.",
        stack_requests.standing(stack),
    ]
    return "\n".join(lines)
