"""Field case 26."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.project import Project, until

WAITS = 'agent.say("ready"); wait_for("go"); work(f"src/{agent.issue}")'


def alerts(project):
    return [item["title"] for item in project.get("/inbox") if item["kind"] == "alert"]


def set_threshold(project, megabytes):
    project.config["cleanup"] = {"min_free_mb": megabytes}
    project.reload()


def test_below_the_threshold_nothing_starts_until_there_is_room(project):
    project.agent("dev", WAITS, concurrency=3).up()
    closed, live = project.start(), project.start()
    project.hears("R1"), project.hears("R2")
    project.acc("issue", "move", closed, "canceled")
    worktree = Path(project.issue(closed)["worktree"])

    set_threshold(project, 10**9)
    waiting = project.start()
    project.open_gate("go")

    assert project.reaches("handoff_received", live)["checks"] == []
    until(lambda: not worktree.exists(), "the early cleanup")
    project.crash()
    project.up()
    assert project.issue(waiting)["waits_for"] == "room on the disk"
    assert project.issue(waiting)["runs"] == project.issue(live)["checks"] == []
    [title] = alerts(project)
    assert "disk" in title

    set_threshold(project, 1)
    for key in (live, waiting):
        project.reaches("in_review", key)
    assert alerts(project) == []
    assert [e["data"]["type"] for e in project.lines("events")].count("alert_raised") == 1


def test_a_run_that_crashes_on_a_low_disk_is_taken_up_again(project):
    script = 'work() if agent.resumed else (agent.say("ready"), wait_for("go"), sys.exit(1))'
    project.agent("dev", script).up().start()
    project.hears("R1")
    set_threshold(project, 10**9)
    project.open_gate("go")

    assert project.reaches("next")["waits_for"] == "room on the disk"
    assert len(alerts(project)) == 1

    set_threshold(project, 1)
    project.reaches("in_review")


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "small", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with (disk / "filler").open("ab", buffering=0) as file, pytest.raises(OSError, match="space"):
        while True:
            file.write(bytes(1 << 16))
    assert os.statvfs(disk).f_bavail == 0


@pytest.fixture
def cramped(folder):
    with small_disk(folder / "data"), contextlib.closing(Project(folder)) as project:
        project.config["cleanup"] = {"min_free_mb": 10}
        project.agent("dev", WAITS, concurrency=2).up()
        until((project.data.path / "ballast").exists)
        yield project


@pytest.mark.real
def test_with_no_byte_left_the_alert_gets_through_and_nothing_is_lost(cramped):
    project, disk = cramped, cramped.data.path
    live, waiting = project.start(), project.acc("issue", "add", "Later")["key"]
    project.hears("R1")

    fill(disk)
    project.acc("assign", waiting, "dev")
    until(lambda: alerts(project))
    assert project.issue(waiting)["waits_for"] == "room on the disk"

    fill(disk)  # now the ballast is spent too
    project.open_gate("go")  # the agent dies at its first write
    for command in (["issue", "add", "More"], ["issue", "move", waiting, "canceled"]):
        assert "is full" in project.refused(*command)
    assert project.run("status").returncode == project.run("clean").returncode == 0
    assert len(alerts(project)) == 1

    (disk / "filler").unlink()
    for key in (live, waiting):
        project.reaches("in_review", key)
    assert alerts(project) == []
    assert (disk / "ballast").exists()
    assert project.acc("rebuild")["differed"] is False


@pytest.mark.real
def test_kill_all_needs_no_room(cramped):
    project, disk = cramped, cramped.data.path
    project.start()
    project.hears("R1")
    (disk / "ballast").unlink()
    (disk / "ballast").touch()
    fill(disk)

    assert project.acc("kill-all")["stopped"] == ["R1"]

    (disk / "filler").unlink()
    project.acc("kill-all", "--release")
    project.get("/runs/R1?wait=true")
    assert len(project.issue()["runs"]) == 1
    assert project.acc("rebuild")["differed"] is False


@pytest.mark.real
def test_early_cleanup_makes_room_by_itself(cramped):
    project = cramped
    project.start()
    project.hears("R1")
    worktree = Path(project.issue()["worktree"])
    project.acc("issue", "move", "ACC-1", "canceled")
    project.get("/runs/R1?wait=true")
    (project.root / ".git/info/exclude").write_text("filler\n")
    (worktree / "new.txt").write_text("new")
    project.acc("issue", "add", "Next")
    fill(worktree)

    project.acc("assign", "ACC-2", "dev")

    project.reaches("running", "ACC-2")
    ref = project.git("for-each-ref", "--format=%(refname)", "refs/acc/saved")
    assert project.git("show", f"{ref}:new.txt") == "new"
    assert alerts(project) == []


@pytest.mark.real
def test_the_disk_of_the_repository_counts_too(folder):
    with contextlib.closing(Project(folder)) as project, small_disk(folder / "small") as disk:
        subprocess.run(["cp", "-a", project.root, disk], check=True)
        project.root = disk / "repo"
        project.config["cleanup"] = {"min_free_mb": 10}
        project.agent("dev", "work()").up()
        fill(disk)

        project.start()
        until(lambda: alerts(project))
        assert project.issue()["runs"] == []

        (disk / "filler").unlink()
        project.reaches("in_review")
