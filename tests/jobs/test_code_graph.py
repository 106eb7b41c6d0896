"""The code graph in a real daemon, with the real Graphify."""

import contextlib
import shutil

import psutil
import pytest

from acc.graph import extra
from tests.support.project import is_alive, until

pytestmark = pytest.mark.skipif(not extra.PYTHON_FITS, reason="Graphify needs another Python")

WORDS = {"src/words.py": "def count(text):\n    return len(text.split())\n"}
SLUGS = "from words import count\n\ndef slugify(text):\n    return count(text)\n"
OFFERED = "agent.say(str([tool['name'] for tool in agent.mcp('tools/list')['tools']]))"
# On a busy machine a build at low priority can outlast one call's wait.
ASK = """
while "branch's tip." not in (answer := agent.call("query_code_graph", query="slugify")):
    pass
agent.say(answer)
"""


def customize(project, script):
    """Python that each process runs first, but for the builder, whose environment is clean."""
    (project.folder / "sitecustomize.py").write_text(f"import sys\n{script}")
    project.env["PYTHONPATH"] = str(project.folder)


def stands(project, state):
    return until(lambda: (found := project.get("/graph"))["state"] == state and found, state)


def builder(project):
    def find():
        for child in psutil.Process(project.data.address().pid).children():
            with contextlib.suppress(psutil.Error):
                if "acc.graph.builder" in child.cmdline() and child.nice() >= 10:
                    return child
        return None

    return until(find, "the builder")


@pytest.fixture
def project(project):
    project.config["graph"] = {}
    project.config["policies"]["peer_review"] = False
    project.commit(WORDS)
    return project


def test_an_agent_finds_the_function_that_its_blocker_merged(project):
    project.agent("dev", f"work('src/slugs.py', {SLUGS!r})").agent("next", ASK).up().start()
    project.acc("issue", "add", "Use it", "--blocked-by", "ACC-1")
    project.acc("assign", "ACC-2", "next")
    project.answers("review")
    project.merges()

    answer = project.hears("R2")

    assert f"The graph is of {project.tip()[:8]}, the integration branch's tip." in answer
    assert (
        "```\nfunction slugify  src/slugs.py:3\n  calls:\n    count  src/words.py:1\n```" in answer
    )
    assert "slugify  src/slugs.py:4" in project.text("graph", "who", "calls", "count")
    tree = project.data.path / "context/repo"
    assert project.git("rev-parse", "HEAD", cwd=tree) == project.tip()
    assert not list(project.home.rglob("*graphify*"))

    shutil.rmtree(tree.parent)
    stands(project, "current")
    assert "src/slugs.py:3" in project.text("graph", "slugify")


def test_while_a_long_refresh_runs_what_was_merged_is_found_already(project):
    slow = "from acc.services import code_graph\ncode_graph.PATCH_FROM = 0"
    customize(project, f"if 'acc.server' in sys.orig_argv: exec({slow!r})")
    project.commit({"src/gone.py": "def doomed(): pass\n", "src/app.py": "import words\n"})
    script = f"os.remove('src/gone.py'); wait_for('go'); work('src/slugs.py', {SLUGS!r})"
    project.agent("dev", script).up().start()
    first = stands(project, "current")["tip"]
    project.open_gate("go")
    project.answers("review")
    project.api(
        "POST", "/api/commands/decide", json={"id": project.asks("merge")["id"], "approve": True}
    )
    whole = builder(project)
    whole.suspend()
    try:
        until(lambda: project.get("/graph")["edition"]["commit"] != first)
        answer = project.text("graph", "slugify")
        assert "src/slugs.py:3" in answer and f"still those of {first[:8]}" in answer
        assert not project.get("/graph/query?q=doomed")["finds"]["symbols"]
        assert "src/app.py:1" in project.get("/graph/query?q=words.py")["listing"]
    finally:
        whole.resume()
    stands(project, "current")
    assert "count  src/words.py:1" in project.get("/graph/query?q=slugify")["listing"]


def test_the_builder_has_no_keys_and_ends_with_the_engine(project):
    project.commit({f"src/m{n}.py": "def f(): return g(1)\n" * 2000 for n in range(200)})
    project.env["ANTHROPIC_API_KEY"] = "made-up"
    project.up()
    first = builder(project)
    assert "ANTHROPIC_API_KEY" not in first.environ()

    project.acc("kill-all")
    until(lambda: not is_alive(first.pid))
    assert "kill switch" in stands(project, "paused")["problem"]

    project.acc("kill-all", "--release")
    second = builder(project)
    project.crash()
    until(lambda: not is_alive(second.pid))
    assert not list(project.data.path.glob("context/repo/graphify-out/graph.*"))


def test_a_failure_is_one_alert_until_a_reload_mends_it(project):
    project.config["graph"] = {"timeout": 0.01}
    project.up()

    assert "took over 0.01 s" in stands(project, "failed")["problem"]
    [alert] = project.get("/inbox")
    assert "could not be refreshed" in alert["title"]
    assert "Raise `timeout`" in project.refused("graph", "count")

    project.config["graph"] = {}
    project.reload()
    stands(project, "current")
    assert project.get("/inbox") == []


def test_without_graphify_work_goes_on_and_doctor_says_so(project):
    customize(project, "sys.modules['graphify'] = None")
    project.agent("dev", f"{OFFERED}; work()").up().start()

    assert "query_code_graph" not in project.hears("R1")
    project.asks("review")
    assert "graphifyy" in project.run("doctor").stdout
    assert "not installed" in project.refused("graph", "count")
    assert not (project.data.path / "context").exists()
