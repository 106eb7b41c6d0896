"""What the fake trackers share: real HTTP, injected faults, and a person's hand on the issues."""

import json
import socket
import sys
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

SCHEMAS = Path(__file__).parents[3] / ".tools/schemas"


class Request(NamedTuple):
    method: str
    target: str
    headers: Any
    body: Any


class Reply(NamedTuple):
    status: int
    body: Any = None
    headers: dict = {}


class Exchange(NamedTuple):
    request: Request
    status: int
    time: float


class Seen(NamedTuple):
    """An issue as a person sees it. `labels` has none of those that stand for a status."""

    number: int
    title: str
    body: str
    labels: list
    status: str
    comments: list


class FakeTracker(ThreadingHTTPServer):
    """A subclass has these. Issues go by their numbers, from 1, and statuses by their categories.

    TOKEN_ENV, RATE_LIMITS (the names of its forms), settings(), key(number)
    add(title, body="", labels=(), priority="none", blocked_by=(), status="backlog", member=True)
    edit(number, **title_body_labels_or_blocked_by), move(number, status), delete(number)
    issue(number) -> Seen, issues()
    answer(request), limited(form), is_write(request), touches(request, number)
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.token = "made-up-word-for-the-tracker"
        self.now = time.time
        self.lock = threading.RLock()
        self.exchanges = []
        self.violations = []
        """Requests and replies that break the schema, and requests made while limited."""
        self.faults = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
        assert not self.violations, self.violations

    def serves(self, project, **settings):
        project.config["tracker"] = self.settings() | {"poll_every": 1} | settings
        project.env[self.TOKEN_ENV] = self.token
        self.now = project.now

    def inject(self, fault, when=lambda request: True, times=1):
        """A status, a rate limit's form, `dropped` or `late_500` (both done first), or a function
        of the request that is called once it is done and before the reply.
        """
        with self.lock:
            self.faults += [(fault, when)] * times

    def writes(self):
        return [each.request for each in self.exchanges if self.is_write(each.request)]

    def respond(self, request):
        with self.lock:
            found = next((each for each in self.faults if each[1](request)), None)
            fault = found and self.faults.pop(self.faults.index(found))[0]
            if isinstance(fault, int):
                reply = Reply(fault, "<html>Try again later</html>")
            else:
                reply = self.limited(fault) if fault in self.RATE_LIMITS else self.answer(request)
            self.exchanges.append(Exchange(request, reply.status, self.now()))
        if callable(fault):
            fault(request)
        return {"dropped": None, "late_500": Reply(500, "")}.get(fault, reply)

    def handle_error(self, request, address):
        if not isinstance(error := sys.exception(), ConnectionError):
            self.violations.append(repr(error))
            super().handle_error(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        length = int(self.headers.get("Content-Length", 0))
        content = self.rfile.read(length)
        if len(content) < length:
            raise ConnectionError("The client was killed")
        request = Request(self.command, self.path, self.headers, json.loads(content or "null"))
        reply = self.server.respond(request)
        if reply is None:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        is_text = reply.body is None or isinstance(reply.body, str)
        content = ((reply.body or "") if is_text else json.dumps(reply.body)).encode()
        self.send_response_only(reply.status)
        usual = {
            "Date": formatdate(self.server.now(), usegmt=True),
            "Content-Type": "text/html" if is_text else "application/json",
            "Content-Length": len(content),
        }
        for name, value in (usual | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any
