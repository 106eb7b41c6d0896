"""A scripted stand-in for the Gemini API. Each streamed request takes the next step.

A step has `parts`, and perhaps a `delay`; or a `status`, which then answers every later request,
or those `until` an epoch time.
"""

import contextlib
import json
import math
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 20}


class GeminiServer(ThreadingHTTPServer):
    def __init__(self, steps):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = list(steps)
        self.turns = []
        self.paths = []
        self.now = time.time

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def next_step(self):
        while self.steps and self.steps[0].get("until", math.inf) <= self.now():
            self.steps.pop(0)
        if not self.steps:
            return {"parts": [{"text": "(script exhausted)"}]}
        return self.steps[0] if "status" in self.steps[0] else self.steps.pop(0)


def response(part, **more):
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if ":streamGenerateContent" not in self.path:
            side = response({"text": "{}"}, finishReason="STOP") | {"totalTokens": 100}
            return self.answer(200, json.dumps(side))
        self.server.paths.append(self.path)
        self.server.turns.append(body)
        step = self.server.next_step()
        time.sleep(step.get("delay", 0))
        if status := step.get("status"):
            error = {"code": status, "message": "No.", "details": step.get("details", [])}
            return self.answer(status, json.dumps({"error": error}))
        *first, last = step["parts"]
        end = response(last, finishReason="STOP") | {"usageMetadata": USAGE}
        events = (f"data: {json.dumps(event)}\n\n" for event in [*map(response, first), end])
        return self.answer(200, "".join(events), "text/event-stream")

    def answer(self, status, text, kind="application/json"):
        with contextlib.suppress(ConnectionError):  # a stopped client just hangs up
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
