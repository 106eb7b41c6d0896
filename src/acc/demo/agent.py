"""The process behind the `scripted` harness: it acts as a coding tool does, with no model.

Its commands, edits, permission requests and MCP calls are all real.
"""

import itertools
import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any


class Agent:
    def __init__(self) -> None:
        self.issue = os.environ["ACC_ISSUE"]
        self.resumed = bool(os.environ["ACC_SESSION"])
        self._ids = (f"{os.environ['ACC_RUN']}-{number}" for number in itertools.count())
        self._heard: list[dict[str, Any]] = []
        session = os.environ["ACC_SESSION"] or f"scripted-{os.environ['ACC_RUN']}"
        self.emit(type="system", subtype="init", session_id=session, model="scripted")
        self.prompt = self.hear()

    def emit(self, **line: object) -> None:
        print(json.dumps(line), flush=True)

    def hear(self) -> str:
        """Wait for the next message."""
        line = self._receive("user")
        self.emit(**line)
        return str(line["message"]["content"])

    def heard(self) -> list[str]:
        """The messages that came while a tool request waited. It waits for no more."""
        return [self.hear() for line in self._heard.copy() if line["type"] == "user"]

    def say(self, text: str) -> None:
        self.emit(type="assistant", message={"content": [{"type": "text", "text": text}]})

    def write(self, path: str, text: str) -> bool:
        """Whether it was allowed."""
        if id := self._ask("Write", file_path=os.path.abspath(path), content=text):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            before = Path(path).read_text() if Path(path).exists() else None
            Path(path).write_text(text)
            self._answer(id, "Written.", tool_use_result={"originalFile": before})
        return bool(id)

    def run(self, command: str) -> str:
        """What the command printed; nothing if it was denied."""
        id = self._ask("Bash", command=command)
        if id is None:
            return ""
        ran = subprocess.run(
            command,
            shell=True,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        failure = f"Exit code {ran.returncode}\n" if ran.returncode else ""
        self._answer(id, failure + ran.stdout, error=bool(failure))
        return ran.stdout.strip()

    def call(self, tool: str, **arguments: object) -> str:
        id = self._use(f"mcp__acc__{tool}", arguments)
        result = self.mcp("tools/call", name=tool, arguments=arguments)
        text = str(result["content"][0]["text"])
        self._answer(id, text, error=result.get("isError", False))
        return text

    def mcp(self, method: str, **params: object) -> Any:
        server = json.loads(Path(os.environ["ACC_MCP_CONFIG"]).read_text())["mcpServers"]["acc"]
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        headers = server["headers"] | {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(urllib.request.Request(server["url"], body.encode(), headers)) as reply:
            return json.load(reply)["result"]

    def use(self, input_tokens: int, output_tokens: int) -> None:
        """Spend the tokens of one reply."""
        usage = {"input_tokens": input_tokens, "output_tokens": output_tokens}
        self.emit(type="assistant", message={"id": next(self._ids), "content": [], "usage": usage})

    def quota(self, used_percent: float, resets_at: float | None) -> None:
        """Report the subscription's five-hour window."""
        window = {"utilization": used_percent / 100, "resetsAt": resets_at}
        self.emit(
            type="rate_limit_event", rate_limit_info={"unifiedWindows": {"five_hour": window}}
        )

    def hit_limit(self, resets_at: float | None) -> None:
        """End the turn on the subscription's limit."""
        self.quota(100, resets_at)
        self._fail("The usage limit is reached.", 429, "usage_limit_reached")

    def fail_transiently(self) -> None:
        """End the turn on an overloaded provider."""
        self._fail("The provider is overloaded.", 529, "server_error")

    def finish(self, text: str, cost_usd: float = 0.0) -> None:
        self.say(text)
        self.emit(
            type="result",
            is_error=False,
            result=text,
            model_usage_since_last_result={"scripted": {"costUSD": cost_usd}},
        )

    def _fail(self, text: str, status: int, error: str) -> None:
        self.emit(type="assistant", message={"content": text}, error=error, api_error_status=status)
        self.emit(type="result", is_error=True, result=text, terminal_reason="api_error")

    def _use(self, tool: str, arguments: dict[str, object]) -> str:
        call = {"type": "tool_use", "id": next(self._ids), "name": tool, "input": arguments}
        self.emit(type="assistant", message={"content": [call]})
        return str(call["id"])

    def _ask(self, tool: str, **arguments: object) -> str | None:
        id = self._use(tool, arguments)
        request = {"subtype": "can_use_tool", "tool_name": tool, "input": arguments}
        self.emit(type="control_request", request_id=id, request=request)
        answer = self._receive("control_response")["response"]["response"]
        if answer["behavior"] == "allow":
            return id
        refusal = [{"non_execution_kind": "permission-rule"}]
        self._answer(id, answer["message"], error=True, tool_result_meta=refusal)
        return None

    def _answer(self, id: str, text: str, *, error: bool = False, **more: object) -> None:
        result = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": error}
        self.emit(type="user", message={"content": [result]}, **more)

    def _receive(self, kind: str) -> dict[str, Any]:
        while not (waiting := [line for line in self._heard if line["type"] == kind]):
            if not (text := sys.stdin.readline()):
                raise EOFError("One Connect has closed our input.")
            self._heard.append(json.loads(text))
        self._heard.remove(waiting[0])
        return waiting[0]
