"""Set-up, and the mistakes that a new user makes."""

import json
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from acc.layout import DataFolder
from tests.support.project import until

pytestmark = pytest.mark.cold


def only_on_path(project, *names):
    """So that no coding tool that is on this machine can be found."""
    tools = project.folder / "bin"
    tools.mkdir(exist_ok=True)
    for name in names:
        (tools / name).symlink_to(shutil.which(name))
    project.env["PATH"] = str(tools)


def test_the_demo_catches_its_liar_and_cleans_up(project):
    output = project.text("demo", "--yes", cwd=project.home)

    assert "scripted" in output
    assert output.index("contradicted") < output.rindex("→ verified")
    assert "2 of 2 issues" in output
    assert list(project.data.path.iterdir()) == []


def test_init_then_doctor_then_up(project):
    only_on_path(project, "git", "bwrap", "sh")
    project.commit({"package.json": '{"scripts": {"test": "node --test"}}'})

    assert "claude" in " ".join(project.acc("init", "--no-checks")["missing"]).lower()
    assert "--force" in project.refused("init")
    doctor = project.run("doctor")
    assert doctor.returncode == 1
    assert "npm install -g @anthropic-ai/claude-code" in doctor.stdout
    assert "socat" in doctor.stdout

    project.acc("up", "--detach")
    assert [agent["role"] for agent in project.acc("status")["agents"]] == ["engineer", "reviewer"]
    project.acc("issue", "add", "Do it")
    assert "is not found" in project.refused("assign", "ACC-1", "claude")
    assert project.issue()["state"] == "backlog"

    project.acc("init", "--force", "--no-checks")
    assert project.acc("reload") == {"changed": False}


def test_doctor_passes_a_working_project(project):
    project.agent("dev", "").save_config()

    findings = project.acc("doctor")

    assert {finding["status"] for finding in findings} == {"ok", "note"}


@pytest.mark.parametrize(
    "command", [["init"], ["up", "--detach"], ["up"], ["status"]], ids=" ".join
)
def test_outside_a_repository(project, command):
    del project.env["ACC_DATA_DIR"]
    project.env["GIT_CEILING_DIRECTORIES"] = str(project.folder)
    assert "git init" in project.refused(*command, cwd=project.home)


@pytest.mark.parametrize("command", [["init"], ["up", "--detach"], ["up"]], ids=" ".join)
def test_with_no_commits(project, command):
    project.git("init", "-q", str(project.home))
    assert "no commits" in project.refused(*command, cwd=project.home)


def test_with_no_daemon(project):
    for command in (["status"], ["inbox"], ["issue", "list"], ["down"], ["logs", "R1"]):
        assert "acc up" in project.refused(*command)
    project.up().crash()
    assert json.loads(project.run("--json", "status").stdout)["error"]["code"] == "no_daemon"


def test_a_bad_settings_file_is_one_line_and_changes_nothing(project):
    project.agent("dev", "").up()
    project.config["agents"]["dev"]["modle"] = "x"
    project.save_config()

    assert "Did you mean model?" in project.refused("reload")
    assert [agent["name"] for agent in project.acc("status")["agents"]] == ["dev"]
    project.acc("down")
    assert "Did you mean model?" in project.refused("up", "--detach")


def test_unknown_names(project):
    project.agent("dev", "").reviewer().up().acc("issue", "add", "Do it")

    assert "acc issue list" in project.refused("assign", "ACC-9", "dev")
    assert "Did you mean dev?" in project.refused("assign", "ACC-1", "Dve")
    assert "writes no code" in project.refused("assign", "ACC-1", "rev")
    assert "usable scope" in project.refused("assign", "ACC-1", "dev", "--scope", "../x")
    assert "Repeat --scope" in project.refused("assign", "ACC-1", "dev", "--scope", "a/**,b/**")
    for odd in ("R9", "../state", "", "a b?c#d", "é"):
        assert "There is no" in project.refused("logs", odd)
        assert "There is no" in project.refused("issue", "show", odd)
    assert "acc inbox" in project.refused("decide", "D9", "approve")
    assert "cannot be read" in project.refused("issue", "add", "X", "--body-file", "missing.md")


def test_a_data_folder_inside_a_temp_folder_is_refused(project):
    with tempfile.TemporaryDirectory(dir="/tmp") as temp:
        (project.folder / "link").symlink_to(temp)
        for path in (Path(temp, "data"), project.folder / "link/data"):
            project.env["ACC_DATA_DIR"] = str(path)
            assert "temp folder" in project.refused("up", "--detach")
        assert list(Path(temp).iterdir()) == []


def test_each_project_has_its_own_data_folder_found_from_any_worktree(project):
    del project.env["ACC_DATA_DIR"]
    project.up()
    status = project.acc("status", cwd=project.root / "src")
    project.data = DataFolder(Path(status["data_folder"]))
    project.git("worktree", "add", "-q", str(project.folder / "linked"))
    project.git("clone", "-q", ".", str(project.folder / "clone/repo"))
    shutil.copytree(project.root, project.folder / "copy")

    assert project.data.path.parent == project.home / ".local/state/agent-control-center"
    assert status["kill_switch"] is False
    assert project.acc("status", cwd=project.folder / "linked") == status
    assert "not running" in project.refused("status", cwd=project.folder / "clone/repo")
    assert "belongs to" in project.refused("status", cwd=project.folder / "copy")


def test_up_in_the_foreground_stops_on_ctrl_c(project):
    with subprocess.Popen(
        [*project.program, "up"],
        cwd=project.root,
        env=project.env,
        stdout=subprocess.PIPE,
        text=True,
    ) as daemon:
        assert "is up at http://127.0.0.1:" in daemon.stdout.readline()
        assert project.acc("status")["pid"] == daemon.pid
        daemon.send_signal(signal.SIGINT)

    assert daemon.returncode == 0
    until(lambda: not project.data.is_served())
