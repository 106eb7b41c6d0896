"""A small ACP agent. Given `acp`, it behaves as Cursor's documentation says that Cursor does.

Otherwise it is the least that the protocol allows: no HTTP MCP server, and no loading.
"""

import json
import os
import subprocess
import sys
import urllib.request

CURSOR = sys.argv[-1] == "acp"
HANDOFF = "## Handoff\nDone: Did it\nEvidence:\n- `sh check.sh`: passed\nBlocked: none\n"


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(method, **params):
    send(id=0, method=method, params=params)
    return json.loads(input())["result"]["outcome"]


def update(what, **fields):
    send(method="session/update", params={"update": {"sessionUpdate": what, **fields}})


def allowed(id, **call):
    update("tool_call", toolCallId=id, **call)
    kinds = ("allow_always", "allow_once", "reject_once")
    options = [{"optionId": kind.replace("_", "-"), "kind": kind} for kind in kinds]
    outcome = ask("session/request_permission", toolCall={"toolCallId": id}, options=options)
    return outcome["optionId"] == "allow-once"


def run(command):
    assert allowed(command, kind="execute", title=f"`{command}`", rawInput={"command": command})
    ran = subprocess.run(command, shell=True, capture_output=True, text=True)
    output = {"exitCode": ran.returncode, "stdout": ran.stdout, "stderr": ran.stderr}
    update("tool_call_update", toolCallId=command, status="completed", rawOutput=output)


def hand_off(server):
    assert allowed("t", kind="other", rawInput={"providerIdentifier": server["name"]})
    evidence = [{"command": "sh check.sh", "result": "passed"}]
    params = {"name": "post_handoff", "arguments": {"done": "Did it", "evidence": evidence}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = {header["name"]: header["value"] for header in server["headers"]}
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    urllib.request.urlopen(urllib.request.Request(server["url"], body.encode(), headers)).close()


def turn(servers):
    if CURSOR:
        assert ask("cursor/ask_question", questions=[])["outcome"] == "skipped"
        assert ask("cursor/create_plan", plan="Do it", todos=[])["outcome"] == "accepted"
    run(f"echo {os.environ['ACC_RUN']} > src/work.txt && git add -A && git commit -qm Work")
    run("sh check.sh")
    for server in servers:
        hand_off(server)
    for letter in "Done." if servers else HANDOFF:
        update("agent_message_chunk", content={"type": "text", "text": letter})
    return {"stopReason": "end_turn"}


def main():
    logged_in, servers = not CURSOR, []
    while line := sys.stdin.readline():
        request, result = json.loads(line), {}
        match request["method"]:
            case "initialize":
                result = {
                    "protocolVersion": 1,
                    "authMethods": [{"id": "cursor_login"}] * CURSOR,
                    "agentCapabilities": {
                        "loadSession": CURSOR,
                        "mcpCapabilities": {"http": CURSOR},
                    },
                }
            case "authenticate":
                logged_in = request["params"]["methodId"] == "cursor_login"
            case "session/new" | "session/load":
                assert logged_in
                servers, result = request["params"]["mcpServers"], {"sessionId": "S"}
            case "session/prompt":
                result = turn(servers)
        send(id=request["id"], result=result)


if __name__ == "__main__":
    if "status" in sys.argv:
        print(json.dumps({"isAuthenticated": "LOGGED_IN" in os.environ}))
    else:
        main()
