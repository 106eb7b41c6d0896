"""Host, Origin and token, for every request and socket, before any route is looked up."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

import msgspec

from acc.core.base import Actor
from acc.daemon import Daemon
from acc.errors import Refusal

Application = Callable[[Any, Any, Any], Awaitable[None]]

TOOLS_PATH = "/mcp"
SIGN_IN = ("POST", "/api/sessions")
# A browser can set no header on a socket but this list: our name, and then its session.
SUBPROTOCOL = "acc"


class Guard:
    def __init__(
        self, daemon: Daemon, api: Application, tools: Application, pages: Application
    ) -> None:
        self._daemon = daemon
        self._api = api
        self._tools = tools
        self._pages = pages
        port = urlsplit(daemon.url).port
        self._hosts = {f"127.0.0.1:{port}".encode(), f"localhost:{port}".encode()}

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            application = self._admit(scope)
        except Refusal as refusal:
            # Not for a plain read with a bad token: any web page can cause those.
            if refusal.code == "bad_token" and scope.get("method") not in (
                "GET",
                "HEAD",
                "OPTIONS",
            ):
                what = f"{scope.get('method', 'SOCKET')} {scope['path']}"
                self._daemon.refusals.record(scope.get("acc.actor"), what, as_owner=True)
            await _refuse(scope, send, refusal)
        else:
            await application(scope, receive, send)

    def _admit(self, scope: dict[str, Any]) -> Application:
        def header(name: bytes) -> bytes | None:
            values = [value for key, value in scope["headers"] if key == name]
            return b",".join(values) if values else None

        host = (header(b"host") or b"").lower()
        if host not in self._hosts:
            raise Refusal("foreign_host", "That Host is not this engine's.")
        if header(b"origin") not in (None, b"http://" + host):
            raise Refusal("foreign_origin", "Requests from other origins are refused.")
        method, path = scope.get("method"), scope["path"]
        if method == "GET" and path != TOOLS_PATH and not path.startswith("/api/"):
            return self._pages
        if (method, path) == SIGN_IN:
            return self._api
        match scope.get("subprotocols"):
            case [name, session] if name == SUBPROTOCOL:
                if self._daemon.sessions.is_live(session.encode()):
                    return self._browsers_socket
        scheme, _, token = (header(b"authorization") or b"").partition(b" ")
        token = token if scheme.lower() == b"bearer" else b""
        scope["acc.actor"] = agent = self._agent(token)
        if path == TOOLS_PATH and scope["type"] == "http":
            if agent is None:
                raise Refusal("bad_token", "This needs the token of a live run.")
            return self._tools
        # A session that could make links would never expire.
        is_session = "sign-in-links" not in path and self._daemon.sessions.is_live(token)
        if not (self._daemon.tokens.is_owners(token) or is_session):
            remedy = "Send `Authorization: Bearer` with the data folder's secrets/install-token."
            raise Refusal("bad_token", "This needs the owner's token.", remedy)
        return self._api

    async def _browsers_socket(self, scope: Any, receive: Any, send: Any) -> None:
        """It lasts until every browser is signed out."""

        async def answer(message: dict[str, Any]) -> None:
            is_accept = message["type"] == "websocket.accept"
            await send(message | {"subprotocol": SUBPROTOCOL} if is_accept else message)

        served = asyncio.ensure_future(self._api(scope, receive, answer))
        signed_out = asyncio.ensure_future(self._daemon.sessions.ended.next().wait())
        try:
            await asyncio.wait([served, signed_out], return_when=asyncio.FIRST_COMPLETED)
        finally:
            served.cancel()
            signed_out.cancel()

    def _agent(self, token: bytes) -> Actor | None:
        for run in self._daemon.engine.state.runs.live():
            if self._daemon.tokens.is_runs(token, run.id):
                return Actor("agent", run.agent, "mcp", run.id)
        return None


async def _refuse(scope: dict[str, Any], send: Any, refusal: Refusal) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
        return
    status = 401 if refusal.code == "bad_token" else 403
    headers = [(b"content-type", b"application/json")]
    body = msgspec.json.encode({"error": refusal.as_json()})
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
