"""Stacks: the project's Compose services, on the proved tip or on one issue's work."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from acc.core import assignments
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

PROJECT = "project"

Action = Literal["up", "rebuild", "restart", "resume", "down", "remove"]
Status = Literal["down", "starting", "up", "failed", "stopping", "removed"]
Health = Literal["healthy", "running", "finished", "starting", "unhealthy", "exited", "stopped"]
WELL: tuple[Health, ...] = ("healthy", "running", "finished")
ENDINGS: tuple[Action, ...] = ("down", "remove")
VERBS = {action: action for action in get_args(Action)} | {"up": "bring up", "down": "take down"}


class StackPort(Struct, frozen=True):
    service: str
    target: int
    protocol: str
    port: int
    """On 127.0.0.1."""


class StackPlaces(Struct, frozen=True):
    services: tuple[str, ...] = ()
    ports: tuple[StackPort, ...] = ()
    preview: str = ""


class StackOrder(Struct, frozen=True):
    action: Action
    code: str = ""
    definition: str = ""
    """The git tree and the digest that the owner agreed to. Otherwise, whatever is newest."""
    unattended: bool = False
    """Nobody waits for the result, so a failure takes an alert."""


class Stack(Record, frozen=True, kw_only=True):
    """Its id is its issue's key, or `project`."""

    table = "stacks"
    issue: str | None
    status: Status = "down"
    was_up: bool = False
    """When it last settled."""
    order: StackOrder | None = None
    ordered_at: int = 0
    """The event of the last order. With none, it has nothing in the engine."""
    places: StackPlaces = StackPlaces()
    code: str = ""
    """The commit or the tree that it was last built from."""
    problem: str = ""
    log_end: str = ""
    asked_by: str = ""
    """A run that has asked for an action, and has yet to be told how that ended."""
    awaited: bool = False
    """That run ended its turn to wait."""

    @property
    def live(self) -> bool:
        return self.status != "removed"

    @property
    def busy(self) -> bool:
        return self.status in ("starting", "stopping")


class StackPlaced(Event, frozen=True):
    stack: str
    places: StackPlaces

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(find(state, self.stack), places=self.places)


class StackOrdered(Event, frozen=True):
    stack: str
    order: StackOrder

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(
            find(state, self.stack),
            status="stopping" if self.order.action in ENDINGS else "starting",
            order=self.order,
            ordered_at=stamp.seq,
            problem="",
            log_end="",
        )


class StackSettled(Event, frozen=True):
    stack: str
    status: Literal["up", "failed", "down", "removed"]
    code: str = ""
    problem: str = ""
    log_end: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        stack = replace(state.stacks[self.stack], status=self.status, code=self.code)
        yield replace(stack, problem=self.problem, log_end=self.log_end, was_up=self.status == "up")


class PlaceStack(Command, frozen=True):
    stack: str
    places: StackPlaces

    def decide(self, ctx: Context) -> Events:
        if find(ctx.state, self.stack).places != self.places:
            yield StackPlaced(self.stack, self.places)


class OrderStack(Command, frozen=True):
    stack: str
    order: StackOrder

    def decide(self, ctx: Context) -> Events:
        stack, action = find(ctx.state, self.stack), self.order.action
        require_possible(ctx.state, stack, action)
        has_nothing = not stack.ordered_at or (stack.status, action) == ("down", "down")
        if not (action in ENDINGS and has_nothing) and not (
            stack.busy and stack.order == self.order
        ):
            yield from ClearAlert("stack", stack.id).decide(ctx)
            yield StackOrdered(stack.id, self.order)


def find(state: State, id: str) -> Stack:
    """Its record, or a blank one. An issue's key may be in any case."""
    issue = None if id == PROJECT else state.issues[id].id
    found = state.stacks.exactly(issue or PROJECT)
    return found if found and found.live else Stack(id=issue or PROJECT, issue=issue)


def require_possible(state: State, stack: Stack, action: Action) -> None:
    if action in ENDINGS:
        return
    if state.project.kill_switch:
        raise Refusal("kill_switch", "The kill switch is engaged.", "`acc kill-all --release`.")
    if stack.issue:
        assignments.current(state, stack.issue)
    if action == "restart" and stack.status in ("down", "stopping"):
        raise Refusal("stack_down", "That stack is down.", "Bring it up instead.")


def is_left_over(state: State, stack: Stack) -> bool:
    assignment = stack.issue and assignments.latest(state, stack.issue)
    return bool(stack.issue) and not (assignment and assignment.live)


def is_behind(state: State, stack: Stack) -> bool:
    """The project's stack follows the proved tip."""
    return not stack.issue and stack.status in ("up", "failed") and stack.code != state.project.tip


def settle(ctx: Context, result: StackSettled) -> Events:
    yield result
    stack = ctx.state.stacks[result.stack]
    if stack.status == "failed" and stack.order and stack.order.unattended:
        remedy = f"{stack.problem} Then run `acc stack up{f' {stack.issue}' * bool(stack.issue)}`."
        yield from RaiseAlert(
            "stack",
            stack.id,
            stack.issue,
            f"Could not start {title(stack.id)}",
            remedy,
            stack.log_end,
        ).decide(ctx)


def title(id: str) -> str:
    return "the project's stack" if id == PROJECT else f"the stack of {id}"
