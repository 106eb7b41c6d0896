"""The routes, put together behind the guard."""

import logging
from importlib.metadata import version
from typing import Any

from litestar import Litestar, Request, Response, Router
from litestar.exceptions import HTTPException
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin

from acc.daemon import Daemon
from acc.errors import Refusal
from acc.server import (
    audit,
    chores,
    cleanup,
    commands,
    comments,
    context,
    digest,
    events,
    graph,
    handwork,
    inbox,
    issues,
    messages,
    notify,
    pages,
    plans,
    project,
    receipts,
    runs,
    scorecards,
    settings,
    sign_in,
    sockets,
    stacks,
    tracker,
    upstream,
)
from acc.server.guard import Application, Guard
from acc.server.tool_door import ToolDoor

__all__ = ["Application", "api", "build"]

logger = logging.getLogger(__name__)

MAX_BODY = 2_000_000
STATUSES = {"not_found": 404, "forbidden": 403}
AREAS = (
    audit,
    chores,
    cleanup,
    commands,
    comments,
    context,
    digest,
    events,
    graph,
    handwork,
    inbox,
    issues,
    messages,
    notify,
    plans,
    project,
    receipts,
    runs,
    scorecards,
    settings,
    sign_in,
    sockets,
    stacks,
    tracker,
    upstream,
)


def build(daemon: Daemon) -> tuple[Application, ToolDoor]:
    # Apart from the API, so that no spelling of a page's path can lead into it.
    dashboard = _application(daemon, pages.routes(), None)
    tools = ToolDoor(daemon)
    return Guard(daemon, api(daemon), tools, dashboard), tools


def api(daemon: Daemon) -> Litestar:
    routes = Router("/api", route_handlers=[each for area in AREAS for each in area.routes(daemon)])
    schema = OpenAPIConfig(
        "One Connect",
        version("one-connect"),
        path="/api/schema",
        render_plugins=[JsonRenderPlugin()],
    )
    return _application(daemon, [routes], schema)


def _application(daemon: Daemon, routes: list[Any], schema: OpenAPIConfig | None) -> Litestar:
    def explain(request: Request[Any, Any, Any], error: Exception) -> Response[object]:
        status, refusal = _refusal(error)
        reply = {name: daemon.engine.redactor.text(t) for name, t in refusal.as_json().items()}
        return Response({"error": reply}, status_code=status)

    return Litestar(
        routes,
        exception_handlers={Exception: explain},
        request_max_body_size=MAX_BODY,
        logging_config=None,
        openapi_config=schema,
    )


def _refusal(error: Exception) -> tuple[int, Refusal]:
    if isinstance(error, Refusal):
        return STATUSES.get(error.code, 409), error
    if isinstance(error, HTTPException) and error.status_code < 500:
        faults = error.extra if isinstance(error.extra, list) else []
        cause = "; ".join(f"{fault.get('key')}: {fault.get('message')}" for fault in faults)
        remedy = "Correct that, and try again."
        return error.status_code, Refusal("bad_request", f"{cause or error.detail}.", remedy)
    logger.error("A request failed", exc_info=error)
    return 500, Refusal("internal", f"The engine failed: {error!r}.", "See its daemon.log.")
