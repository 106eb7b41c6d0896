"""Calls to the daemon's API."""

import json
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from acc import layout
from acc.cli import output
from acc.errors import Refusal


def find_data() -> layout.DataFolder:
    """With ACC_DATA_DIR set, that project can be reached from outside any repository."""
    try:
        checkout = layout.find_checkout(Path.cwd())
    except Refusal:
        if chosen := layout.chosen_data():
            return chosen
        raise
    return layout.find_data(checkout)


def segment(text: str) -> str:
    return quote(text.replace("/", " ").strip(". ") or "-", safe="", errors="replace")


class Client:
    def __init__(self, data: layout.DataFolder | None = None, timeout: float | None = None) -> None:
        self.data = data or find_data()
        # The lock comes first: a dead daemon's port may be a stranger's by now.
        address = self.data.is_served() and self.data.address()
        if not address or not self.data.install_token.exists():
            raise _no_daemon()
        self.address = address
        self._timeout = timeout

    def get(self, path: str, **query: object) -> Any:
        with output.waiting("Waiting for the engine"):
            return json.loads(b"".join(self.chunks("GET", path, query=query)))

    def send(self, method: str, path: str, body: object = None, **query: object) -> Any:
        with output.waiting("Waiting for the engine"):
            return json.loads(b"".join(self.chunks(method, path, query=query, body=body)))

    def command(self, name: str, **fields: object) -> dict[str, list[dict[str, Any]]]:
        changed: dict[str, list[dict[str, Any]]] = self.send("POST", f"/commands/{name}", fields)
        return changed

    def lines(self, path: str, **query: object) -> Iterator[list[bytes]]:
        """Whole lines, in batches as they come."""
        rest = b""
        for chunk in self.chunks("GET", path, query=query):
            *lines, rest = (rest + chunk).split(b"\n")
            yield lines
        if rest:
            yield [rest]

    def chunks(
        self, method: str, path: str, *, query: dict[str, object] | None = None, body: object = None
    ) -> Iterator[bytes]:
        given = {name: value for name, value in (query or {}).items() if value not in (None, False)}
        target = f"/api{path}?{urlencode(given, errors='replace')}"
        headers = {
            "Authorization": f"Bearer {self.data.install_token.read_text().strip()}",
            "Content-Type": "application/json",
        }
        payload = json.dumps(body, ensure_ascii=False).encode(errors="replace") if body else None
        connection = HTTPConnection("127.0.0.1", self.address.port, self._timeout)
        try:
            connection.request(method, target, payload, headers)
            response = connection.getresponse()
            _raise_refusal(response)
            yield from iter(lambda: response.read1(1 << 18), b"")
        except ConnectionRefusedError:
            raise _no_daemon() from None
        except OSError, HTTPException:
            cause = "The engine stopped answering."
            raise Refusal("daemon_gone", cause, "Start it with `acc up`; runs carry on.") from None
        finally:
            connection.close()


def _raise_refusal(response: HTTPResponse) -> None:
    if response.status >= 400:
        raise Refusal(**json.load(response)["error"])


def _no_daemon() -> Refusal:
    return Refusal("no_daemon", "The engine is not running.", "Start it with `acc up --detach`.")
