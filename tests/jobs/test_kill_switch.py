import json
import os
import signal
import subprocess

import psutil
import pytest

from tests.support.project import is_alive, until

pytestmark = pytest.mark.cold

STUBBORN = """
if agent.resumed:
    work(f"src/{agent.issue}")
else:
    child = subprocess.Popen("trap '' TERM; sleep 600", shell=True, start_new_session=True, env={})
    agent.say(json.dumps([os.getpid(), child.pid]))
    wait_for("never")
"""


@pytest.mark.parametrize("daemon", ["up", "down", "frozen"])
def test_kill_all_ends_every_run_and_holds_until_released(project, daemon):
    """Field case 13."""
    project.agent("dev", STUBBORN, concurrency=2).up()
    for _ in range(3):
        project.start()
    pids = [pid for run in ("R1", "R2") for pid in json.loads(project.hears(run))]
    if daemon == "down":
        project.crash()
    elif daemon == "frozen":
        os.kill(project.data.address().pid, signal.SIGSTOP)

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as unrelated:
        assert project.acc("kill-all") == {"kill_switch": True, "stopped": ["R1", "R2"]}
        assert not any(map(is_alive, pids))
        assert unrelated.poll() is None

    if daemon != "down":
        project.crash()
    project.up()
    assert [project.reaches("blocked", k)["runs"][0]["status"] for k in ("ACC-1", "ACC-2")] == [
        "stopped"
    ] * 2
    assert project.acc("status")["kill_switch"] is True
    assert "kill switch" in project.issue("ACC-3")["waits_for"]
    assert project.issue("ACC-3")["runs"] == []

    project.acc("kill-all", "--release")
    project.reaches("running", "ACC-3")
    project.acc("retry", "ACC-1")
    project.reaches("in_review")


@pytest.mark.parametrize("runner", ["frozen", "killed"])
def test_it_needs_no_help_from_a_runner_and_trusts_no_pid(project, runner):
    project.agent("dev", STUBBORN).up().start()
    pids = json.loads(project.hears("R1"))
    project.crash()
    claim_file = project.data.runs / "R1/runner.json"
    claim = json.loads(claim_file.read_text())
    os.kill(claim["pid"], signal.SIGSTOP if runner == "frozen" else signal.SIGKILL)

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        if runner == "killed":
            claim_file.write_text(json.dumps(claim | {"pid": stranger.pid}))
        project.acc("kill-all")
        assert stranger.poll() is None

    assert not any(map(is_alive, pids))
    until(lambda: not is_alive(claim["pid"]))


@pytest.mark.parametrize("frozen", [False, True])
def test_it_stops_checks_and_merges_too(project, frozen):
    project.agent("dev", "work()").reviewer().up().start()
    project.asks("merge")
    project.config["checks"]["required"]["test"] = "sleep 600"
    project.reload()
    project.answers("merge")
    daemon = psutil.Process(project.data.address().pid)
    [check] = until(lambda: [p for p in daemon.children(recursive=True) if name(p) == "sleep"])

    if frozen:
        daemon.suspend()

    project.acc("kill-all")

    until(lambda: not is_alive(check.pid))
    project.crash()
    project.up()
    assert [check["status"] for check in project.issue()["checks"]] == ["passed", "error"]
    assert project.tip() == project.git("rev-parse", "main")
    project.acc("down")
    project.acc("kill-all", "--release")
    project.config["checks"]["required"]["test"] = "true"
    project.up().reaches("verified")


def test_it_can_be_engaged_before_the_first_start(project):
    assert project.acc("kill-all")["stopped"] == []

    assert "kill switch is engaged" in project.up().text("status")


def name(process):
    try:
        return process.name()
    except psutil.NoSuchProcess:
        return None
