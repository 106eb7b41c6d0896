"""The main job with the real Claude Code, and what is particular to that tool."""

import contextlib
import functools
import json
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from acc.server.tools import TOOLS
from tests.real.beds.base import NO_RULES
from tests.real.beds.claude import ClaudeBed, call
from tests.support.project import CHECK, until
from tests.vendor.mock_anthropic import MockAnthropic

pytestmark = pytest.mark.real

KEY = "made-up-model-key"
CRITERIA = [{"index": 1, "met": True, "note": "It does."}]


def bash(command, **more):
    return call("Bash", command=command, **more)


def handoff(command=CHECK, result="passed"):
    evidence = [{"command": command, "result": result}]
    return [call("mcp__acc__post_handoff", done="Did it", evidence=evidence), {"text": "Done."}]


WORK = [bash("echo x > src/work.txt && git add -A && git commit -m Work"), bash(CHECK), *handoff()]
APPROVAL = [
    call("mcp__acc__submit_review", verdict="approve", summary="Good.", criteria=CRITERIA),
    {"text": "Reviewed."},
]


@pytest.fixture
def model(project):
    """Starts the daemon, with an engineer that follows the steps and a reviewer that approves."""
    with contextlib.ExitStack() as stack:

        def start(steps, **settings):
            mock = stack.enter_context(MockAnthropic({"Review commit": APPROVAL, "": steps}))
            agent = {"command": [ClaudeBed.program()], "provider": "local"}
            project.env |= {"LOCAL_MODEL_KEY": KEY, "ANTHROPIC_BASE_URL": mock.url}
            project.config["providers"] = {
                "local": {"base_url": mock.url, "key_env": "LOCAL_MODEL_KEY"}
            }
            project.config["agents"] = {
                "dev": agent | {"model": "newest:sonnet"} | settings,
                "rev": agent | {"role": "reviewer"},
            }
            project.up()
            return mock

        yield start


def worktree(project):
    return project.data.path / "worktrees/repo/dev-ACC-1"


def commands(project, run="R1"):
    return [entry for entry in project.lines("logs", run) if entry["type"] == "command"]


def sent(mock):
    return json.dumps([request["body"] for request in mock.requests])


@pytest.mark.parametrize("runtime", ["bubblewrap", "docker"])
def test_from_issue_add_to_verified(project, model, runtime, request):
    test = "python3 -m unittest"
    project.commit(
        {
            ".gitignore": "__pycache__/\n",
            "CLAUDE.md": "We indent with four spaces.\n",
            "calc.py": "def double(n):\n    return n\n",
            "test_calc.py": "import unittest, calc\n\nclass T(unittest.TestCase):\n"
            "    def test(self):\n        self.assertEqual(calc.double(3), 6)\n",
        }
    )
    project.config["checks"] = {"runtime": runtime, "required": {"test": test}}
    if runtime == "docker":
        engine = request.getfixturevalue("docker_bed")
        project.env |= engine.env
        project.config["checks"]["image"] = engine.image
    path, commit = str(worktree(project) / "calc.py"), bash("git add -A && git commit -m Double")
    mock = model(
        [
            call("mcp__acc__get_assignment"),
            call("Write", file_path=str(worktree(project) / "notes.txt"), content="Soon.\n"),
            commit,
            *handoff(test, "OK"),  # Not earned: the check sends it back.
            call("Read", file_path=path),
            call("Edit", file_path=path, old_string="return n", new_string="return n * 2"),
            bash(test),
            commit,
            *handoff(test, "OK"),
        ]
    )

    project.acc("issue", "add", "Make double double")
    project.acc("assign", "ACC-1", "dev")
    issue = project.merges()

    assert [run["agent"] for run in issue["runs"]] == ["dev", "dev", "rev"]
    assert [(check["runtime"], check["status"]) for check in issue["checks"]] == [
        (runtime, "failed"),
        (runtime, "passed"),
        (runtime, "passed"),
    ]
    assert [claim["status"] for claim in issue["claims"]] == ["verified"]
    assert (issue["flags"], issue["reviewer"]) == ([], "agent:rev")
    assert project.git("diff", "--name-only", "main", "integration").split() == [
        "calc.py",
        "notes.txt",
    ]
    assert "sonnet" in issue["runs"][0]["model"]
    assert [run["usage"]["output_tokens"] for run in issue["runs"][:2]] == [100, 120]
    resumed = next(r["body"] for r in mock.requests if "AssertionError" in json.dumps(r["body"]))
    assert "notes.txt" in json.dumps(resumed)
    first = mock.requests[0]
    assert first["headers"]["x-api-key"] == KEY
    assert "four spaces" in json.dumps(first["body"])
    usual = TOOLS.keys() - {"query_code_graph", "read_stack", "request_docker"}
    assert {tool["name"] for tool in first["body"]["tools"]} - {"DeferredToolPlaceholder"} == {
        *("Bash", "Read", "Edit", "Write", "Glob", "Grep"),
        *(f"mcp__acc__{name}" for name in usual if "implement" in TOOLS[name].kinds),
    }


def test_the_file_tools_cannot_read_our_token(project, model):
    mock = model([call("Read", file_path=str(project.data.install_token)), *WORK])
    project.start()

    project.asks("merge")

    assert project.data.install_token.read_text() not in sent(mock)
    assert "denied" in sent(mock)


def test_the_scope_hook_fires_in_the_sandbox_and_no_verify_gets_nowhere(project, model):
    project.config["policies"] |= {"max_rounds": 0}
    model(
        [
            bash("echo x > docs/guide.txt && git commit -am Docs"),
            bash("git commit --no-verify -am Docs"),
            *handoff(),
        ]
    )
    project.start("Do it", "dev", "--scope", "src/**")

    issue = project.reaches("blocked")

    hooked, skipped = commands(project)
    assert (hooked["exit_code"], skipped["exit_code"]) == (1, 0)
    assert "docs/guide.txt" in hooked["output"]
    assert [flag["kind"] for flag in issue["flags"]] == ["out_of_scope"]
    assert project.tip() == project.git("rev-parse", "main")


def test_the_subscription_is_the_default_and_no_key_reaches_it(project, model):
    project.env |= {"ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_OAUTH_TOKEN": "made-up-login"}
    passed = ["ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN"]
    mock = model(WORK, provider="subscription", env=passed)
    project.start()

    project.asks("merge")

    headers = next(r["headers"] for r in mock.requests if r["path"].startswith("/v1/messages"))
    assert headers["authorization"] == "Bearer made-up-login"
    assert "x-api-key" not in headers


def test_key_billing_on_a_subscription_stops_the_run(project, model):
    project.config["policies"]["rules"] = NO_RULES
    project.env["ANTHROPIC_API_KEY"] = KEY
    model(WORK, provider="subscription", env=["ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"])
    project.start()

    assert project.reaches("failed")["runs"][0]["failure"] == "billing_mismatch"


def test_no_login_is_named_by_doctor_and_by_preflight(project, model):
    mock = model(WORK, provider="subscription")
    assert "claude auth login" in project.run("doctor").stdout
    project.acc("issue", "add", "Do it")

    assert "claude auth login" in project.refused("assign", "ACC-1", "dev")
    assert mock.requests == []


def test_another_served_model_raises_an_alert(project, model):
    model([{**WORK[0], "model": "claude-haiku-4-5"}, *WORK[1:]])
    project.start()

    assert "dev was served claude-haiku-4-5" in project.asks("alert", None)["title"]


def test_dependencies_install_from_a_listed_host_and_another_host_asks(project, model):
    """The registry is a server of this test's, under two names."""
    package = project.folder / "registry/package"
    package.mkdir(parents=True)
    (project.home / ".npmrc").write_text("fund=false\n")
    (package / "package.json").write_text('{"name": "heron", "version": "1.0.0"}')
    shutil.make_archive(package.with_name("heron"), "gztar", package.parent, "package")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=package.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        # The sandbox sends loopback names around its proxy, where nothing listens.
        quietly = "--no-audit --no-update-notifier --fetch-retries=0"
        install = f"env no_proxy= NO_PROXY= npm install {quietly} http://$1:%d/heron.tar.gz"
        project.commit({"get.sh": install % registry.server_port, "package.json": "{}"})
        project.config["sandbox"] = {"network": ["127.0.0.1"]}
        model([bash("sh get.sh 127.0.0.1"), bash("sh get.sh localhost"), {"text": "Done."}])
        project.start()

        assert project.answers("approval", "reject")["detail"] == "localhost"

        registry.shutdown()
    assert (worktree(project) / "node_modules/heron/package.json").exists()


def test_kill_all_removes_a_dead_daemons_containers(project, docker_bed):
    project.env |= docker_bed.env
    project.config["checks"] = {"image": docker_bed.image, "required": {"test": "sleep 600"}}
    project.agent("dev", "work()").up().start()
    until(lambda: docker_bed.docker("ps", "--quiet").stdout)
    project.crash()

    project.acc("kill-all")

    assert docker_bed.docker("ps", "--all", "--quiet").stdout == ""
