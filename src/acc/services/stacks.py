"""Works out what is owed to each stack. A project that uses none loads no more than this."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from acc import compose
from acc.core import stacks
from acc.core.kill_switch import KillSwitchSet
from acc.core.runs import RunEnded, RunObserved
from acc.core.stacks import Health, Stack, StackPort, StackSettled, Status
from acc.core.state import State
from acc.core.submissions import Submitted
from acc.core.transaction import Transaction
from acc.core.transcript import CommandRan, FileEdited
from acc.git.worktrees import Worktrees
from acc.kernel import Job, Log
from acc.layout import DataFolder
from acc.signals import Signal

if TYPE_CHECKING:
    from acc.services.stack_door import StackDoor
    from acc.services.stack_keeper import StackKeeper


# As on record, or with a service that is unwell now, or stopped by the kill switch.
Standing = Literal[Status, "degraded", "halted"]


class ServiceView(Struct):
    name: str
    health: Health | None
    """None if it has no container."""
    ports: list[StackPort]


class StackView(Struct):
    id: str
    issue: str | None
    status: Standing
    code: str
    preview: str
    services: list[ServiceView]
    problem: str
    log_end: str


class Stacks:
    def __init__(
        self, log: Log, data: DataFolder, worktrees: Worktrees, folder: Path, namespace: str
    ) -> None:
        self._log = log
        self._root = worktrees.repository.root
        self._parts = (log, data, worktrees, folder, namespace)
        # These start empty, so a restart looks at every stack again.
        self._seen: set[str] = set()
        self._edits: Counter[str | None] = Counter()
        self._followed: dict[str, int] = {}
        self._halted = False
        self._changed = Signal()

    @property
    def are_defined(self) -> bool:
        return bool(compose.files(self._root, self._log.state.config.stack))

    @cached_property
    def keeper(self) -> StackKeeper:
        from acc.services.stack_keeper import StackKeeper

        return StackKeeper(*self._parts)

    @cached_property
    def door(self) -> StackDoor:
        from acc.services.stack_door import StackDoor

        return StackDoor(self._log, self.keeper, self._changed)

    def owed(self, state: State) -> Iterator[Job]:
        live = state.stacks.live()
        running = any(stack.status != "down" for stack in live)
        if state.project.kill_switch and running and not self._halted:
            yield Job("halt", "stacks", None, self._halt)
        for stack in live:
            yield from self._owed(state, stack)

    def notice(self, transaction: Transaction) -> None:
        self._changed.ring()
        for _, event, _, issue in transaction.applied:
            match event:
                case KillSwitchSet():
                    self._halted = False
                    self._seen.clear()
                case StackSettled():
                    self._seen.add(event.stack)
                    self._edits[issue] += 1
                case RunObserved(fact=FileEdited() | CommandRan()) | RunEnded() | Submitted():
                    self._edits[issue] += 1

    def _owed(self, state: State, stack: Stack) -> Iterator[Job]:
        id, issue = stack.id, stack.issue
        carrying_out = partial(self.keeper.carry_out, stack)
        if stack.status == "stopping":
            yield Job("stack", f"{id} {stack.ordered_at}", issue, carrying_out)
        elif stacks.is_left_over(state, stack):
            yield Job("stack", f"{id} close", issue, partial(self.keeper.close, stack))
        elif state.project.kill_switch:
            return
        elif stack.status == "starting":
            yield Job("stack", f"{id} {stack.ordered_at}", issue, carrying_out)
        elif stacks.is_behind(state, stack):
            yield Job("stack", f"{id} tip", issue, partial(self.keeper.catch_up, stack))
        elif stack.status == "up" and id not in self._seen:
            yield Job("stack", f"{id} look", issue, partial(self._look, stack))
        elif stack.status == "up" and issue and self._followed.get(id) != self._edits[id]:
            yield Job("stack", f"{id} follow", issue, partial(self._follow, stack), 3, 3)

    async def _halt(self) -> None:
        await self.keeper.halt()
        self._halted = True

    async def _look(self, stack: Stack) -> None:
        await self.keeper.revive(stack)
        self._seen.add(stack.id)

    async def _follow(self, stack: Stack) -> None:
        edits = self._edits[stack.id]
        await self.keeper.follow(stack)
        self._followed[stack.id] = edits
