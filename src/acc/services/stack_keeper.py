"""Makes each stack what its record says that it should be."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from acc.compose import containers, definition, powers, rewriting
from acc.compose.definition import Definition
from acc.compose.deployment import Deployment
from acc.core import assignments, stacks
from acc.core.stack_requests import SettleStack
from acc.core.stacks import (
    WELL,
    OrderStack,
    PlaceStack,
    Stack,
    StackOrder,
    StackPlaces,
    StackPort,
    StackSettled,
)
from acc.errors import Refusal
from acc.git import edits
from acc.git.export import Source
from acc.git.files import on_disk, remove
from acc.git.threads import in_thread
from acc.git.worktrees import Worktrees
from acc.kernel import Log
from acc.layout import DataFolder, write_private
from acc.services import ports

LINES_SHOWN = 20
FRONTS = ("web", "frontend", "app", "ui", "proxy", "nginx")
# Databases, caches, queues and mail.
NOT_WEB = (25, 1025, 1433, 1521, 2181, 3306, 4222, 5432, 5672, 6379, 9042, 9092, 11211, 27017)


class StackKeeper:
    def __init__(
        self, log: Log, data: DataFolder, worktrees: Worktrees, folder: Path, namespace: str
    ) -> None:
        self._log = log
        self._data = data
        self._worktrees = worktrees
        self._repository = worktrees.repository
        self._folder = folder
        self._namespace = namespace
        # A job that is cancelled may still be ending when the next begins.
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def deployment(self, stack: Stack) -> Deployment:
        return Deployment(self._data.stacks.resolve() / stack.id, self._namespace)

    async def read(self) -> Definition:
        return await definition.load(self._repository, self._log.state.config.stack)

    async def read_allowed(self) -> Definition:
        powers.require_granted(found := await self.read(), self._data.path)
        return found

    async def place(self, stack: Stack, found: Definition) -> StackPlaces:
        """Each port has a number of its own, which it keeps whatever else the files gain."""
        folder = self.deployment(stack).folder / "ports"

        def reserve(service: str, target: int, protocol: str) -> StackPort:
            (claim := folder / f"{service}-{target}-{protocol}").touch()
            return StackPort(service, target, protocol, ports.reserve(self._data, claim, 1)[0])

        await on_disk(self._data.stacks.mkdir, mode=0o700, exist_ok=True)
        await on_disk(folder.mkdir, parents=True, exist_ok=True)
        numbers = tuple([await in_thread(reserve, *each) for each in rewriting.published(found)])
        places = StackPlaces(tuple(found.services), numbers, _preview(found, numbers))
        self._log.execute(PlaceStack(stack.id, places))
        return places

    async def code(self, stack: Stack) -> str:
        """Its worktree's files as a git tree, uncommitted ones too. With none, the proved tip."""
        state = self._log.state
        assignment = assignments.latest(state, stack.issue) if stack.issue else None
        if not (assignment and assignment.base):
            return state.project.tip
        head = assignment.branch and await self._repository.branch_tip(assignment.branch)
        path = self._folder / assignment.worktree
        async with self._worktrees.lock(path):  # or set-up's stand-in might be there
            if not self._worktrees.is_filled(path):
                return head or assignment.base
            if assignment.is_study:  # Each of its runs starts at the tip as it then is.
                head = await (await self._worktrees.wary_git(path)).line("rev-parse", "HEAD")
            return await edits.tree(self._worktrees, path, head or assignment.base)

    async def carry_out(self, stack: Stack) -> None:
        assert stack.order
        async with self._turns[stack.id]:
            if stack.order.action == "down":
                await self.deployment(stack).take_down()
                result = StackSettled(stack.id, "down")
            elif stack.order.action == "remove":
                await self.deployment(stack).remove()
                result = await self._forget(stack)
            else:
                result = await self._start(stack, stack.order)
        self._log.execute(SettleStack(stack.ordered_at, result))

    async def close(self, stack: Stack) -> None:
        if stack.ordered_at:
            self._log.execute(OrderStack(stack.id, StackOrder("remove")))
        else:
            self._log.execute(SettleStack(0, await self._forget(stack)))

    async def catch_up(self, stack: Stack) -> None:
        self._log.execute(OrderStack(stack.id, StackOrder("rebuild", unattended=True)))

    async def revive(self, stack: Stack) -> None:
        """After the kill switch, or a restart that may have been the machine's."""
        found = await self.deployment(stack).look()
        # A service that was stopped politely looks like a job that has finished.
        healths = {each.health for each in found}
        if healths <= {"finished"} or healths & {"exited", "stopped"}:
            self._log.execute(OrderStack(stack.id, StackOrder("resume", unattended=True)))

    async def follow(self, stack: Stack) -> None:
        async with self._turns[stack.id]:
            if self.deployment(stack).copies.mounts.exists():
                source = Source(self._repository, await self.code(stack))
                await self.deployment(stack).follow(source)

    async def halt(self) -> None:
        await containers.halt(self._namespace)
        # Again, for what a start that was cut short may have added.
        for turn in list(self._turns.values()):
            async with turn:
                pass
        await containers.halt(self._namespace)

    async def logs(self, stack: Stack, service: str, lines: int) -> str:
        secrets: set[str] = set()
        with suppress(Refusal):
            secrets = (await self.read()).secrets
        return self._log.redactor.text(await self.deployment(stack).logs(secrets, service, lines))

    async def _start(self, stack: Stack, order: StackOrder) -> StackSettled:
        deployment, code, found = self.deployment(stack), self._log.state.project.tip, None
        try:
            code = order.code or await self.code(stack)
            allowed = await self.read_allowed()
            if order.definition not in ("", allowed.digest):
                cause = "The Compose files or `[stack]` have changed since this was asked for."
                problem = f"{cause} Nothing was done. Ask again."
                return StackSettled(
                    stack.id, "up" if stack.was_up else "failed", stack.code, problem
                )
            places, found = await self.place(stack, allowed), allowed
            # So that `acc kill-all` finds them with no daemon.
            write_private(self._data.stacks_used, self._namespace)
            source = Source(self._repository, code)
            # A process that has loaded older code would otherwise go on with it.
            action = "rebuild" if order.action == "up" and code != stack.code else order.action
            await deployment.start(action, found, places.ports, source, found.secrets)
        except Refusal as refusal:
            problem = f"{refusal} {found.hint if found else ''}".strip()
            end = await self._log_end(deployment, found) if found else ""
            return StackSettled(stack.id, "failed", code, problem, end)
        if order.action in ("restart", "resume"):  # Nothing was built.
            code = stack.code if stack.was_up else ""
        return StackSettled(stack.id, "up", code)

    async def _log_end(self, deployment: Deployment, found: Definition) -> str:
        """Of the services that are at fault, or else Compose's own."""
        with suppress(Refusal):
            unwell = {
                c.service for c in await deployment.look() if c.health not in (*WELL, "stopped")
            }
            logs = [await deployment.logs(found.secrets, s, LINES_SHOWN) for s in sorted(unwell)]
            if any(logs):
                return "\n".join(filter(None, logs))[-8000:]
        return deployment.compose_log()

    async def _forget(self, stack: Stack) -> StackSettled:
        """An issue that is still at work keeps its ports, since its agent has been told them."""
        folder = self.deployment(stack).folder
        if stacks.is_left_over(self._log.state, stack):
            await on_disk(remove, folder)
            return StackSettled(stack.id, "removed")
        for path in folder.glob("*"):
            if path.name != "ports":
                await on_disk(remove, path)
        return StackSettled(stack.id, "down")


def _preview(found: Definition, numbers: tuple[StackPort, ...]) -> str:
    chosen = found.config.preview
    tcp = [each for each in numbers if each.protocol == "tcp"]
    if chosen:
        fits = [each for each in tcp if chosen in (each.service, f"{each.service}:{each.target}")]
        if not fits:
            cause = f"`stack.preview` is {chosen}, and no such port is published."
            raise Refusal("bad_stack", cause, 'Write it like "web" or "web:8000".')
    else:
        fits = [each for each in tcp if each.target not in NOT_WEB]
        fits.sort(key=lambda each: each.service not in FRONTS)
    return f"http://127.0.0.1:{fits[0].port}" if fits else ""
