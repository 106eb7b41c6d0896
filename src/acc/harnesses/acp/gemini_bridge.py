"""Our tools as a command, for Gemini CLI, which uses no MCP server in a folder it does not trust.

Given the file that names our server, it lists the tools. Given a tool's name too, it calls that
tool with the arguments on its input. It starts once for each call, so it imports little.
"""

import json
import sys
import urllib.request
from pathlib import Path
from typing import Any


def ask(server: dict[str, Any], method: str, **params: object) -> Any:
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(server["url"], body.encode(), server["headers"] | headers)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(request, timeout=120) as response:
            answer = json.load(response)
    except OSError as error:
        sys.exit(f"The engine did not answer ({error}). Try again in a moment.")
    return answer.get("result") or sys.exit(answer["error"]["message"])


def main(settings: str, tool: str = "") -> None:
    server = json.loads(Path(settings).read_bytes())
    if not tool:
        tools = ask(server, "tools/list")["tools"]
        print(json.dumps([each | {"parametersJsonSchema": each["inputSchema"]} for each in tools]))
        return
    result = ask(server, "tools/call", name=tool, arguments=json.load(sys.stdin))
    print(*(part["text"] for part in result["content"]), sep="\n")
    sys.exit(1 if result.get("isError") else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
