"""Commands in the real sandboxes reach the ports of their own stack, and no others."""

import contextlib

import psutil
import pytest

from tests.real.beds.base import Run
from tests.real.beds.claude import ClaudeBed
from tests.real.beds.codex import CodexBed
from tests.real.test_contract import APPROVAL, RISKY, work, worktree
from tests.support.listeners import Listener, echo, web
from tests.support.project import is_alive, until

pytestmark = pytest.mark.real

PROBE = """
import os, socket, sys, urllib.request
from concurrent.futures import ThreadPoolExecutor

database, site = map(int, os.environ["ACC_STACK_PORTS"].split())
pool = [socket.create_connection(("127.0.0.1", database)) for _ in range(20)]

def ask(connection):
    connection.sendall(b"otters ")
    connection.shutdown(socket.SHUT_WR)
    return connection.makefile().read()

print("pool:", list(ThreadPoolExecutor(20).map(ask, pool)).count("otters bye"))
print("site:", urllib.request.urlopen(f"http://127.0.0.1:{{site}}").read().decode())
print("unlisted:", os.strerror(socket.socket().connect_ex(("127.0.0.1", {unlisted}))))
desks = {{run: f"{runs}/{{run}}/stack/desk" for run in ("R1", "R2")}}
print("desks:", *(run for run in desks if os.path.exists(desks[run])), "only")
desk = desks[os.environ["ACC_RUN"]]
print("planted:", os.system(f"ln -s x {{desk}}/x || mv {{desk}} {{desk}}.old") == 0)
sys.exit(7)
"""
BY_PROXY = """
import os, urllib.request
os.environ["no_proxy"] = os.environ["NO_PROXY"] = ""
urllib.request.urlopen("http://127.0.0.1:{unlisted}")
"""


def relays(runner, end):
    found = []
    for process in runner.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [process] if process.cmdline()[4:5] == [end] else []
    return found


@pytest.mark.parametrize(
    ("kind", "refusal"),
    [(ClaudeBed, "Error 403"), (CodexBed, "was blocked")],
    ids=["claude", "codex"],
)
def test_commands_reach_the_listed_ports_and_no_other(project, kind, refusal):
    with contextlib.ExitStack() as stack:
        database, site, unlisted = (stack.enter_context(Listener(t)) for t in (echo, web, web))
        facts = {"unlisted": unlisted.up().port, "runs": project.data.runs}
        project.commit({"probe.py": PROBE.format(**facts), "proxy.py": BY_PROXY.format(**facts)})
        project.env["ACC_STACK_PORTS"] = f"{database.port} {site.port}"
        bed, probe = kind(project, stack), Run("python3 probe.py")
        bed.agent("dev", [Run("true"), Run(RISKY), probe, Run("python3 proxy.py"), *work()])
        bed.agent("rev", [probe, *APPROVAL], role="reviewer")
        for agent in project.config["agents"].values():
            agent["env"] = [*agent.get("env", []), "ACC_STACK_PORTS"]
        project.up().start()
        project.asks("approval")
        runner = psutil.Process(project.issue()["runs"][0]["pid"])
        [outside] = relays(runner, "outside")
        until(lambda: not relays(runner, "inside"), "the relay to end with its command")

        # The stack comes up late, and under another daemon.
        project.crash()
        database.up()
        site.up()
        project.up()
        project.answers("approval", "reject", "--reason", "No")

        def ends():
            for item in project.get("/inbox"):
                if item["kind"] == "approval":  # for the proxy to reach the unlisted port
                    assert "127.0.0.1" in item["detail"]
                    project.acc("decide", item["id"], "reject", "--reason", "No")
                elif item["kind"] == "merge":
                    return True
            return False

        until(ends, project._story)

        for agent, run in (("dev", "R1"), ("rev", "R2")):
            seen = bed.requests(agent)[-1]
            for line in ("pool: 20", "site: herons", "unlisted: Connection refused"):
                assert line in seen
            assert "planted: False" in seen
            assert f"desks: {run} only" in seen
            ran = [each for each in project.lines("logs", run) if each["type"] == "command"]
            assert [each["exit_code"] for each in ran if each["command"] == probe.command] == [7]
        assert refusal in bed.requests("dev")[-1]
        assert unlisted.connections == 0
        assert not is_alive(outside.pid)
        assert project.git("status", "--porcelain", cwd=worktree(project)) == ""
