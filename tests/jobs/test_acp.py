"""Whole jobs with a stand-in for an unknown ACP agent, and for Cursor."""

import asyncio
import sys

import pytest

from acc.core.config import AgentConfig
from acc.harnesses.acp.cursor import CursorHarness
from tests.support import acp_agent

COMMAND = [sys.executable, "-I", acp_agent.__file__]


def add(project, harness):
    project.config["agents"]["dev"] = {"harness": harness, "command": COMMAND, "unsandboxed": True}
    project.config["agents"]["dev"]["env"] = ["LOGGED_IN"]
    project.env["LOGGED_IN"] = "1"
    return project


@pytest.mark.parametrize(
    ("harness", "by_tool", "failures"),
    [("acp", False, [None, "conversation_lost", None]), ("cursor-cli", True, [None, None])],
)
def test_a_job_and_its_rework(project, harness, by_tool, failures):
    add(project, harness).up().start()
    issue = project.reaches("in_review")
    assert (issue["handoff_source"] == "tool") == by_tool
    assert [claim["status"] for claim in issue["claims"]] == ["verified"]

    project.answers("review", "reject", "--reason", "Again")

    assert [run["failure"] for run in project.reaches("in_review")["runs"]] == failures
    token = [path for path, data in project.written().items() if b"Bearer acc_" in data]
    assert {path.name for path in token} <= {"opening.json", "inbox.jsonl"}
    assert {path.stat().st_mode & 0o777 for path in token} == {0o600}


def test_cursor_is_not_started_in_a_repository_that_has_hooks_for_it(project):
    project.commit({".cursor/hooks.json": '{"hooks": {"stop": [{"command": "true"}]}}'})
    add(project, "cursor-cli").up().start()

    assert project.reaches("failed")["runs"][0]["failure"] == "launch_failed"

    assert ".cursor/hooks.json" in project.text("events") + project.text("inbox")


def test_work_is_refused_until_the_owner_has_logged_in(project):
    add(project, "cursor-cli").env.pop("LOGGED_IN")
    project.up().acc("issue", "add", "Do it")

    for agent in (["dev"], []):
        assert "Run `cursor-agent login`" in project.refused("assign", "ACC-1", *agent)
    assert "cannot run: Cursor is not logged in" in project.text("status")


def test_cursors_login_is_probed():
    def probe(**env):
        return asyncio.run(CursorHarness().probe_login(AgentConfig(command=tuple(COMMAND)), env))

    assert probe().code == "not_logged_in"
    assert probe(LOGGED_IN="1") is None
