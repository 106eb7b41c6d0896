"""Serves the agents' tools through the MCP SDK. The guard has already named the caller."""

from functools import cache
from typing import Any

import msgspec
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from acc.core.base import Actor
from acc.daemon import Daemon
from acc.errors import Refusal
from acc.server.tools import TOOLS, VARIANTS, Tool, assignment_of

MAX_BODY = 1_000_000
_CHOICES = ("verdict", "severity", "priority", "kind")


def sessions(daemon: Daemon) -> StreamableHTTPSessionManager:
    def offered(actor: Actor) -> dict[str, Tool]:
        kind = assignment_of(daemon, actor).kind
        return {
            name: tool
            for name, tool in (*TOOLS.items(), *VARIANTS.items())
            if kind in tool.kinds and tool.works(daemon)
        }

    async def list_tools(context: Any, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=name, description=tool.description, input_schema=_schema(tool.arguments)
                )
                for name, tool in offered(_caller(context)).items()
            ]
        )

    async def call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        actor = _caller(context)
        tools = offered(actor)
        if call.name not in tools:
            daemon.refusals.record(actor, f"the tool {call.name}")
            return _reply(f"You have no such tool. Yours are: {', '.join(tools)}.", error=True)
        tool = tools[call.name]
        lead = "" if tool.only_reads else "Not recorded: "
        try:
            arguments = msgspec.convert(_tidy(call.arguments or {}), tool.arguments, strict=False)
            return _reply(await tool.call(daemon, actor, arguments))
        except msgspec.ValidationError as error:
            schema = msgspec.json.encode(_schema(tool.arguments)).decode()
            return _reply(f"{lead}{error}. The arguments are: {schema}", error=True)
        except Refusal as refusal:
            return _reply(f"{lead}{refusal}", error=True)

    server: Server[Any] = Server("acc", on_list_tools=list_tools, on_call_tool=call_tool)
    # Stateless, so that a restart of the daemon ends no session.
    return StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=MAX_BODY
    )


def _tidy(node: Any, name: str = "") -> Any:
    """Models write null for what they leave out, and choose their own letter case."""
    if isinstance(node, dict):
        return {k: _tidy(v, k) for k, v in node.items() if v is not None}
    if isinstance(node, list):
        return [_tidy(item) for item in node]
    return node.lower() if isinstance(node, str) and name in _CHOICES else node


def _caller(context: Any) -> Actor:
    actor: Actor = context.request.scope["acc.actor"]
    return actor


def _reply(text: str, *, error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=error)


@cache
def _schema(arguments: type) -> dict[str, Any]:
    """With no `$ref`, which not every model's API takes."""
    (root,), parts = msgspec.json.schema_components([arguments], ref_template="{name}")

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [inline(item) for item in node]
        if not isinstance(node, dict):
            return node
        return (
            inline(parts[node["$ref"]])
            if "$ref" in node
            else {k: inline(v) for k, v in node.items()}
        )

    schema: dict[str, Any] = inline(root)
    return schema
