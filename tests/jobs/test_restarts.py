"""`kill -9` of the daemon, and of a runner."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.support.project import is_alive, until

pytestmark = pytest.mark.cold


def test_a_crash_in_mid_run_loses_no_line_and_repeats_none(project):
    project.agent("dev", """
        agent.say(str(os.getpid()))
        for number in range(3000):
            if number % 1000 == 500:
                wait_for(f"gate-{number // 1000}")
            agent.say(f"line {number}")
            if number % 100 == 0:
                agent.run(f"echo {number}")
            time.sleep(0.0005)
        wait_for("end")
        agent.say(agent.hear())
        work()
    """)  # fmt: skip
    project.reviewer().up().start()
    pid = int(project.hears("R1"))
    project.acc("say", "R1", "Once only")
    for gate in range(3):
        project.open_gate(f"gate-{gate}")
        until(lambda gate=gate: f"line {gate * 1000 + 600}" in project.said("R1"))
        assert is_alive(pid)
        project.crash()
        project.up()
    project.open_gate("end")

    issue = project.merges()

    assert [run["agent"] for run in issue["runs"]] == ["dev", "rev"]
    assert project.said("R1")[1:3001] == [f"line {number}" for number in range(3000)]
    assert sum("Once only" in text for text in project.said("R1", "user")) == 1
    facts = [e["data"]["fact"] for e in project.lines("events") if "fact" in e["data"]]
    echoes = [fact["command"] for fact in facts if fact["type"] == "command"][:-2]
    assert echoes == [f"echo {number}" for number in range(0, 3000, 100)]
    assert project.acc("rebuild")["differed"] is False


def test_a_run_that_ends_while_the_daemon_is_down_is_collected(project):
    project.agent("dev", """
        commit()
        agent.say("waiting")
        wait_for("down")
        agent.finish("### Handoff\\nDone: In the dark\\nBlocked: none")
    """)  # fmt: skip
    project.up().start()
    project.hears("R1")
    project.acc("down")
    project.open_gate("down")
    until((project.data.runs / "R1/exit.json").exists)

    project.up()

    assert project.reaches("in_review")["handoff"]["done"] == "In the dark"


def test_an_approval_outlives_two_restarts(project):
    """Field case 17."""
    project.agent("dev", "agent.run('git push nowhere'); work()").up().start()
    request = project.asks("approval")
    for _ in range(2):
        project.crash()
        project.up()

    assert project.answers("approval", "approve", "--yes") == request

    assert len(project.reaches("in_review")["runs"]) == 1
    assert "already approved" in project.refused("decide", request["id"], "reject")


def test_a_killed_runner_is_orphaned_and_its_pid_is_not_trusted(project):
    """Field case 18, with a stranger at the runner's pid."""
    project.agent(
        "dev", "agent.say(str(os.getpid())); work() if agent.resumed else time.sleep(600)"
    )
    project.up().start()
    agent = int(project.hears("R1"))
    project.crash()
    claim_file = project.data.runs / "R1/runner.json"
    claim = json.loads(claim_file.read_text())
    os.kill(claim["pid"], signal.SIGKILL)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        claim_file.write_text(json.dumps(claim | {"pid": stranger.pid}))

        project.up()

        assert project.reaches("failed")["runs"][0]["status"] == "orphaned"
        assert stranger.poll() is None
    assert "orphaned" in project.asks("alert")["title"]
    assert not is_alive(agent)
    project.acc("retry", "ACC-1")
    project.reaches("in_review")


def test_a_worktree_made_just_before_a_crash_is_adopted(project):
    """Field case 6. A stand-in for git kills the daemon as soon as the worktree is whole."""
    tools, once = project.folder / "bin", project.folder / "crashed"
    tools.mkdir()
    (tools / "git").write_text(f"""#!/bin/sh
        {shutil.which("git")} "$@"
        status=$?
        if [ -e {project.data.path}/worktrees/repo/dev-ACC-1/check.sh ] && mkdir {once} 2>&-; then
            kill -9 $(sed 's/[^0-9]*\\([0-9]*\\).*/\\1/' {project.data.path}/daemon.json)
        fi
        exit $status
    """)
    (tools / "git").chmod(0o755)
    project.env["PATH"] = f"{tools}:{project.env['PATH']}"
    project.agent("dev", "work()").up()
    project.acc("issue", "add", "Do it")
    project.run("assign", "ACC-1", "dev")
    until(lambda: once.exists() and not project.data.is_served())
    assert not (project.data.runs / "R1/runner.json").exists()

    project.up()

    issue = project.reaches("in_review")
    assert (len(issue["runs"]), issue["branch"]) == (1, "dev/ACC-1-do-it")
    assert len(project.git("branch").splitlines()) == 3
    assert len(project.git("worktree", "list").splitlines()) == 2


def test_checks_cut_short_by_a_crash_run_again(project):
    project.config["checks"]["required"]["test"] = "sleep 1"
    project.agent("dev", "work()").reviewer().up().start()
    for count in (1, 2):
        until(lambda count=count: len(project.issue()["checks"]) == count)
        project.crash()
        project.up()
        if count == 1:
            project.answers("merge")

    issue = project.reaches("verified")

    assert [check["status"] for check in issue["checks"]] == ["passed", "passed"]
    assert project.git("rev-list", "--count", "--merges", "integration") == "1"


def test_rebuild_gives_the_same_state_with_the_daemon_up_or_down(project):
    project.agent("dev", "work()").up().start()
    project.asks("review")
    before = project.get("/state")

    assert project.acc("rebuild") == {"events": before["seq"], "differed": False}
    project.acc("down")
    assert project.acc("rebuild") == {"events": before["seq"], "differed": False}

    until(lambda: not project.data.is_served())
    assert project.up().get("/state") == before
