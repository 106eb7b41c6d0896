"""`POST /api/commands/NAME`: the body is the command, and the reply is the records it changed."""

from typing import Any

from litestar import post
from litestar.handlers import HTTPRouteHandler

from acc.core.access import BY_NAME
from acc.core.base import Command, Record, snake_case
from acc.daemon import Daemon


def routes(daemon: Daemon) -> list[Any]:
    def route(command: type[Command]) -> HTTPRouteHandler:
        async def perform(data: Command) -> dict[str, list[Record]]:
            changed: dict[str, list[Record]] = {}
            for record in (await daemon.desk.perform(data)).records.values():
                changed.setdefault(record.table, []).append(record)
            return changed

        perform.__annotations__["data"] = command
        name = snake_case(command.__name__)
        return post(f"/commands/{name}", operation_id=name, status_code=200)(perform)

    return [route(command) for command in BY_NAME]
