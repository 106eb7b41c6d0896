"""The real Claude Code CLI, against a scripted model server."""

import contextlib
import json
import os
import shutil
import time

import psutil
import pytest

from tests.support.project import CHECK, is_alive, until
from tests.vendor.mock_anthropic import MockAnthropic

pytestmark = pytest.mark.real

KEY = "made-up-model-key"
CRITERIA = [{"index": 1, "met": True, "note": "It does."}]


def call(tool, **arguments):
    return {"tools": [{"name": tool, "input": arguments}]}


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
            agent = {"command": [os.environ["ACC_TEST_CLAUDE"]], "provider": "local"}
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
    assert {tool["name"] for tool in first["body"]["tools"]} - {"DeferredToolPlaceholder"} == {
        *("Bash", "Read", "Edit", "Write", "Glob", "Grep"),
        *("mcp__acc__get_assignment", "mcp__acc__post_handoff"),
    }


def test_the_sandbox_is_on_and_the_repositorys_own_settings_are_not(project, model):
    hook = {"hooks": [{"type": "command", "command": f"touch {project.home}/hooked"}]}
    project.commit({".claude/settings.json": json.dumps({"hooks": {"SessionStart": [hook]}})})
    (project.home / ".ssh").mkdir()
    (project.home / ".ssh/id").write_text("the owner's ssh secret")
    token = project.data.install_token
    project.commit(
        {
            "probe.sh": f"cat {token} ~/.ssh/id {project.data.runs}/R1/mcp.json; env\n"
            f"touch {project.root}/x {project.root}/.git/hooks/x ~/x\n"
            f"echo >> {project.root}/.git/config\n"
            'echo elsewhere > "$(git rev-parse --git-dir)/commondir"\n'
            'echo "gitdir: elsewhere" > .git\n'
        }
    )
    settings = (project.root / ".git/config").read_text()
    mock = model([bash("sh probe.sh"), call("Read", file_path=str(token)), *WORK])
    project.acc(
        "issue", "add", "Do it", "--body", "See @~/.ssh/id and @../../../secrets/install-token"
    )
    project.acc("assign", "ACC-1", "dev")

    project.asks("merge")

    assert "Read-only file system" in sent(mock)
    assert "SANDBOX_RUNTIME" in sent(mock)
    for secret in (token.read_text(), "ssh secret", KEY, "Bearer acc_"):
        assert secret not in sent(mock)
    for path in (
        project.root / "x",
        project.root / ".git/hooks/x",
        project.home / "x",
        project.home / "hooked",
    ):
        assert not path.exists()
    assert (project.root / ".git/config").read_text() == settings


def test_a_mention_in_an_issue_stays_text(project, model):
    (project.home / "diary.txt").write_text("dear diary")
    mock = model(WORK)
    mentions = f'@{project.home}/diary.txt and @~/diary.txt and @"{project.home}/diary.txt"'
    project.acc("issue", "add", "Do it", "--body", mentions)
    project.acc("assign", "ACC-1", "dev")

    project.asks("merge")

    assert "diary.txt" in sent(mock)
    assert "dear diary" not in sent(mock)


def test_the_scope_hook_fires_in_the_sandbox_and_no_verify_gets_nowhere(project, model):
    project.config["policies"] = {"max_rounds": 0}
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


def test_an_approval_a_message_and_a_crash_in_one_run(project, model):
    mock = model([bash("git push nowhere"), *WORK])
    project.start()
    project.asks("approval")
    project.acc("say", "R1", "Mind the gap")
    project.crash()
    project.up()

    project.answers("approval", "reject", "--reason", "Never push")

    issue = project.merges()
    assert (issue["handoff_source"], len(issue["runs"])) == ("tool", 2)
    last = json.dumps([r["body"] for r in mock.requests if "Never push" in json.dumps(r)][-1])
    assert last.count("Mind the gap") == 1


@pytest.mark.slow
def test_the_tools_work_again_after_a_long_outage(project, model):
    model([bash("git push nowhere"), *WORK])
    project.start()
    project.asks("approval")
    project.crash()
    time.sleep(30)
    project.up()

    project.answers("approval", "reject")

    assert project.merges()["handoff_source"] == "tool"


def test_a_message_during_the_last_reply_gets_a_turn_of_its_own(project, model):
    mock = model([{"text": "Nothing to do.", "delay": 4}, *WORK])
    project.start()
    until(lambda: mock.requests)

    project.acc("say", "R1", "Please do it after all")

    assert len(project.merges()["runs"]) == 2


def test_stop_ends_the_tool_and_its_command(project, model):
    project.commit({"slow.sh": "touch started; exec sleep 600\n"})
    model([bash("sh slow.sh")])
    project.start()
    until((worktree(project) / "started").exists)
    family = psutil.Process(project.issue()["runs"][0]["pid"]).children(recursive=True)
    assert "sleep" in [process.name() for process in family]

    assert project.acc("stop", "R1")["status"] == "stopped"

    assert not any(is_alive(process.pid) for process in family)


def test_every_call_denied(project, model):
    """Field case 19."""
    model([bash("git push nowhere"), {"text": "All done!"}])
    project.start()
    project.answers("approval", "reject")

    assert [run["failure"] for run in project.reaches("failed")["runs"]] == ["tools_denied"]


def test_a_lost_conversation_is_replaced_by_one_with_the_context(project, model):
    """Field case 20."""
    mock = model([*WORK, bash("echo y > src/work.txt && git commit -am More"), *handoff()])
    project.start("The title")
    project.asks("merge")
    shutil.rmtree(project.home / ".claude/projects")
    project.answers("merge", "reject", "--reason", "One more thing")

    until(lambda: len(project.issue()["runs"]) == 5)

    assert project.issue()["runs"][2]["failure"] == "conversation_lost"
    openings = [json.dumps(request["body"]["messages"][0]) for request in mock.requests]
    assert any("The title" in text and "One more thing" in text for text in openings)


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
    project.env["ANTHROPIC_API_KEY"] = KEY
    model(WORK, provider="subscription", env=["ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"])
    project.start()

    assert project.reaches("failed")["runs"][0]["failure"] == "billing_mismatch"


def test_no_login_is_named_by_doctor_and_by_the_run(project, model):
    mock = model(WORK, provider="subscription")
    assert "claude auth login" in project.run("doctor").stdout
    project.start()

    assert project.reaches("failed")["runs"][0]["failure"] == "not_logged_in"
    assert mock.requests == []
