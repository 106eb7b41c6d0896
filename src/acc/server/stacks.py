"""Stacks. `id` is an issue's key, or `project`."""

from typing import Annotated, Any, Literal

from litestar import get, post
from litestar.params import Parameter
from msgspec import Struct

from acc.daemon import Daemon
from acc.services.stacks import StackView


class StackList(Struct):
    defined: bool
    """Whether the owner's checkout has a Compose file."""
    stacks: list[StackView]


class StackWish(Struct, forbid_unknown_fields=True):
    action: Literal["up", "rebuild", "restart", "down", "remove"]


class StackLogs(Struct):
    text: str


def routes(daemon: Daemon) -> list[Any]:
    stacks = daemon.stacks

    @get("/stacks")
    async def list_stacks() -> StackList:
        is_used = stacks.are_defined or daemon.engine.state.stacks.live()
        return StackList(stacks.are_defined, await stacks.door.views() if is_used else [])

    @get("/stacks/{id:str}")
    async def show_stack(id: str, wait: bool = False) -> StackView:
        """With `wait`, once it is neither starting nor stopping."""
        if wait:
            await stacks.door.settled(id)
        return await stacks.door.view(id)

    @post("/stacks/{id:str}", status_code=200)
    async def order_stack(id: str, data: StackWish) -> StackView:
        return await stacks.door.order(id, data.action)

    @get("/stacks/{id:str}/logs")
    async def stack_logs(
        id: str, service: str = "", lines: Annotated[int, Parameter(ge=1, le=10_000)] = 200
    ) -> StackLogs:
        return StackLogs(await stacks.door.logs(id, service, lines))

    return [list_stacks, show_stack, order_stack, stack_logs]
