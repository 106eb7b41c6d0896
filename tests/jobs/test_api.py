import json

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.project import until


def socket(project, path, **options):
    options.setdefault("additional_headers", project.headers)
    return connect(f"ws://127.0.0.1:{project.data.address().port}{path}", proxy=None, **options)


def every_route(project):
    paths = project.get("/schema/openapi.json")["paths"]
    routes = [(method.upper(), path) for path, methods in paths.items() for method in methods]
    assert len(routes) > 20
    routes.remove(("POST", "/api/sessions"))  # The code is its token.
    return [*routes, ("GET", "/api/schema/openapi.json"), ("POST", "/"), ("OPTIONS", "/api/state")]


def run_token(project):
    servers = json.loads((project.data.runs / "R1/mcp.json").read_text())["mcpServers"]
    return servers["acc"]["headers"]


def test_token_host_and_origin_are_enforced_on_every_route(project):
    """Field case 27. The foreign names are only header text: every request goes to our own port."""
    project.agent("dev", "agent.say('here'); sys.stdin.read()").up().start()
    project.hears("R1")
    port, agent = project.data.address().port, run_token(project)
    foreign = [
        {"Origin": "http://evil.invalid"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Host": f"evil.invalid:{port}"},
        {"Host": f"evil.invalid:{port}", "Origin": f"http://evil.invalid:{port}"},
    ]
    wrong = [{}, {"Authorization": "Bearer"}, {"Authorization": "Bearer acc_" + "0" * 64}]

    routes = [(*route, project.headers, agent) for route in every_route(project)]
    for method, path, right, other in [*routes, ("POST", "/mcp", agent, project.headers)]:
        for headers in foreign:
            assert project.api(method, path, headers=right | headers).status_code == 403
        for headers in (*wrong, other):
            assert project.api(method, path, headers=headers).status_code == 401

    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    for path in ("/api/socket", "/api/runs/R1/socket", "/api/activity/socket"):
        for headers in (*(project.headers | each for each in foreign), *wrong, agent):
            assert project.api("GET", path, headers=upgrade | headers).status_code == 403
        with socket(project, path, origin=f"http://127.0.0.1:{port}") as accepted:
            assert accepted.recv()

    project.acc("stop", "R1")
    assert project.api("POST", "/mcp", headers=agent).status_code == 401


def test_a_client_that_stores_what_the_socket_sends_equals_the_engine(project):
    project.agent("dev", "work()").reviewer().up()
    mirror, seq, kinds = {}, None, []

    def catch_up(connection):
        nonlocal seq
        until(lambda: not any(run["ended"] is None for run in project.get("/state")["runs"]))
        state = project.get("/state")
        while seq != state["seq"]:
            update = json.loads(connection.recv(timeout=30))
            seq = update["seq"]
            kinds.append(update["type"])
            for table, records in update["records"].items():
                mirror.setdefault(table, {}).update({record["id"]: record for record in records})
        assert mirror == {t: {r["id"]: r for r in rows} for t, rows in state.items() if t != "seq"}

    with socket(project, "/api/socket") as connection:
        project.start()
        project.asks("merge")
        catch_up(connection)
    project.merges()
    with socket(project, f"/api/socket?since={seq}") as connection:
        catch_up(connection)

    assert kinds[0] == "state"
    assert set(kinds[1:]) == {"changes"}


def test_a_console_gets_only_its_own_run(project):
    project.agent("dev", "wait_for('go'); agent.say(agent.issue); work()", concurrency=2).up()
    project.start(), project.start()

    with socket(project, "/api/runs/R2/socket") as console:
        project.open_gate("go")
        entries = [entry for batch in console for entry in json.loads(batch)]

    said = [e["text"] for e in entries if e["type"] == "message" and "speaker" not in e]
    assert said == ["ACC-2", "Done."]
    with pytest.raises(InvalidStatus):
        socket(project, "/api/runs/R9/socket")


def test_bad_requests_name_their_fault(project):
    project.up()
    before = project.get("/state")
    for path, content, status, words in [
        ("/api/issues", b"{", 400, ""),
        ("/api/issues", b"[]", 400, "object"),
        ("/api/issues", b'{"title": 1}', 400, "title"),
        ("/api/issues", b'{"title": "x", "lables": []}', 400, "lables"),
        ("/api/issues", b'{"title": " "}', 409, "no title"),
        ("/api/issues", json.dumps({"title": "x" * 1001}), 400, "1000"),
        ("/api/issues", b" " * 2_000_001, 413, ""),
        ("/api/issues", b'{"title": "x", "blocked_by": ["ACC-7"]}', 404, "ACC-7"),
        ("/api/commands/assign", b"{}", 400, "issue"),
        ("/api/commands/record_landing", b'{"submission": "S1"}', 404, ""),
    ]:
        reply = project.api("POST", path, content=content)
        assert reply.status_code == status, reply.text
        assert words in reply.json()["error"]["cause"]
    assert project.get("/state") == before
