import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.project import until

DAY = 86400
LEAVES_WORK = """
pathlib.Path("src/app.txt").write_text("edited\\n")
pathlib.Path("new.txt").write_text("new\\n")
agent.say("ready")
wait_for("never")
"""
WORKS_THE_SECOND_TIME = """
if os.environ["ACC_RUN"] == "R1":
    pathlib.Path("new.txt").write_text("new\\n")
    agent.say("ready")
    wait_for("never")
agent.say(json.dumps(sorted(os.listdir())))
work()
"""


def cancel(project, key="ACC-1", run="R1"):
    """Returns its worktree."""
    project.hears(run)
    project.api("POST", "/api/commands/move_issue", json={"issue": key, "state": "canceled"})
    project.get(f"/runs/{run}?wait=true")
    return Path(project.issue(key)["worktree"])


def recorded(project, type="cleaned_up"):
    events = (json.loads(line)["data"] for line in project.api("GET", "/api/events").iter_lines())
    return [e.get("removed") or e["skipped"] for e in events if e["type"] == type]


def names(items, kind):
    return [each["name"] for each in items if each["kind"] == kind]


def test_work_left_for_30_days_can_be_restored(project):
    """Field case 1. The days count from the closing, and across a restart."""
    project.config["worktrees"] = {"copy": ["*.txt"]}  # a new file that matches is no copy
    project.agent("dev", LEAVES_WORK, concurrency=3).fake_clock().up()
    keys = [project.start() for _ in range(3)]
    old = cancel(project)
    for run in ("R2", "R3"):
        project.hears(run)
        project.acc("stop", run)
    project.skip(2 * DAY)
    recent, unfinished = cancel(project, keys[1], "R2"), Path(project.issue(keys[2])["worktree"])
    project.crash()
    project.skip(1.5 * DAY)
    project.up()

    until(lambda: "hooks/A1" in names(recorded(project), "scratch"))
    assert (old.exists(), recent.exists()) == (False, True)
    project.skip(30 * DAY)
    until(lambda: "hooks/A2" in names(recorded(project), "scratch"))

    removed = [each for each in recorded(project) if each["kind"] == "worktree"]
    assert names(removed, "worktree") == [old.name, recent.name]
    [ref] = removed[0]["saved"]
    restored = project.folder / "restored"
    project.git("worktree", "add", "--detach", restored, ref)
    for folder in (restored, unfinished):
        assert (folder / "src/app.txt").read_text() == "edited\n"
        assert (folder / "new.txt").read_text() == "new\n"
    assert any(event["data"]["type"] == "cleaned_up" for event in project.lines("events", "ACC-1"))


def test_live_work_is_skipped_and_merged_work_goes(project):
    """Field case 3."""
    script = 'commit(); agent.say("committed"); wait_for("go"); hand_off()'
    project.agent("dev", script).reviewer().up().start()
    project.hears("R1")
    worktree, branch = (project.issue()[name] for name in ("worktree", "branch"))
    for id in ("R1", "R2"):
        (project.data.runs / id / "tmp").mkdir(parents=True)

    report = project.acc("clean")
    assert report["removed"] == []
    assert report["skipped"] == [
        {"kind": "worktree", "name": "dev-ACC-1", "reason": "R1 is running in it"}
    ]

    project.open_gate("go")
    project.asks("merge")
    project.get("/runs/R2?wait=true")
    report = project.acc("clean")
    assert names(report["removed"], "worktree") == ["rev-ACC-1-review"]
    assert names(report["removed"], "scratch") == ["runs/R1/tmp", "runs/R2/tmp", "hooks/A2"]
    assert report["skipped"][0]["reason"] == "dev is still on ACC-1 (approved)"

    project.merges()
    before, preview = project.get("/state")["seq"], project.acc("clean", "--dry-run")
    assert Path(worktree).exists()
    assert project.get("/state")["seq"] == before
    assert project.acc("clean") == preview | {"dry_run": False}
    assert names(preview["removed"], "branch") == [branch]
    assert os.listdir(Path(worktree).parent) == os.listdir(project.data.hooks) == []
    assert os.listdir(project.root / ".git/worktrees") == []
    assert not list(project.root.glob(".git/.acc-*"))
    assert project.git("branch", "--format=%(refname:short)").split() == ["integration", "main"]
    assert project.text("clean") == "Nothing to remove.\n"


def test_a_branch_stays_while_it_is_checked_out_or_has_more_commits(project):
    project.agent("dev", "work()").up().start()
    project.answers("review")
    branch = project.merges()["branch"]
    project.git("switch", "--ignore-other-worktrees", branch)

    assert "is in use in" in project.acc("clean")["skipped"][0]["reason"]

    head = project.commit({"more": "work"})
    project.git("switch", "main")
    assert "not merged" in project.acc("clean")["skipped"][0]["reason"]
    assert project.git("rev-parse", branch) == head


def test_an_issue_can_be_assigned_again_after_cleanup(project):
    project.agent("dev", WORKS_THE_SECOND_TIME).up().start()
    cancel(project)

    screen = project.text("clean")
    assert "refs/acc/saved/dev-ACC-1/files-" in screen
    assert "git worktree add --detach" in screen

    project.acc("assign", "ACC-1", "dev")
    assert json.loads(project.hears("R2")) == [".git", "check.sh", "docs", "src"]
    project.reaches("in_review")


def test_an_assignment_during_cleanup_keeps_the_worktree(project):
    project.agent("dev", WORKS_THE_SECOND_TIME).up().start()
    cancel(project)
    # The owner's own filter holds cleanup in the middle of saving.
    slow = "touch ~/saving; until [ -e ~/go ]; do sleep 0.02; done; cat"
    project.git("config", "filter.slow.clean", slow)
    (project.root / ".git/info/attributes").write_text("new.txt filter=slow\n")

    with ThreadPoolExecutor() as pool:
        cleaning = pool.submit(project.acc, "clean")
        until((project.home / "saving").exists)
        project.acc("assign", "ACC-1", "dev")
        project.open_gate("go")
        report = cleaning.result()

    assert (report["removed"], names(report["skipped"], "worktree")) == ([], ["dev-ACC-1"])
    assert "new.txt" in json.loads(project.hears("R2"))


def test_what_cannot_be_saved_or_is_locked_stays_and_the_rest_goes(project):
    project.agent("dev", LEAVES_WORK, concurrency=3).up()
    broken, locked, plain = (cancel(project, project.start(), f"R{n}") for n in (1, 2, 3))
    (broken / "docs/.git").write_text("nonsense")
    project.git("worktree", "lock", locked)
    shutil.rmtree(plain)
    stranger = plain.with_name("stranger")
    stranger.mkdir()

    report = project.acc("clean")

    assert names(report["removed"], "worktree") == [plain.name]
    assert "docs cannot be saved" in report["skipped"][0]["reason"]
    assert "locked" in report["skipped"][1]["reason"]
    assert recorded(project, "cleanup_failed") == report["skipped"]
    assert all(path.exists() for path in (broken / "new.txt", locked / "new.txt", stranger))


def test_the_oldest_logs_of_closed_issues_are_pruned_to_the_cap(project):
    chatty = 'agent.say("x" * 400_000); work(f"src/{agent.issue}")'
    project.agent("dev", chatty).up()
    for key in [project.start() for _ in range(3)]:
        project.reaches("in_review", key)
    for key in ("ACC-3", "ACC-2"):
        project.acc("issue", "move", key, "canceled")
    os.mkfifo(project.data.runs / "R2/output.bell")
    [check] = project.issue("ACC-2")["checks"]
    project.config["cleanup"] = {"max_logs_mb": 1}
    project.reload()

    assert until(lambda: names(recorded(project), "logs")) == ["R2"]
    assert "pruned" in project.text("logs", "R2")
    assert "pruned" in project.text("logs", check["id"])
    assert len(project.hears("R1")) == len(project.hears("R3")) == 400_000
    assert sum(path.stat().st_size for path in project.data.runs.glob("R*/**/*.*")) < 10**6

    project.config["cleanup"] = {"max_logs_mb": 0, "automatic": False}
    project.reload()
    report = project.acc("clean")
    assert (names(report["removed"], "logs"), names(report["skipped"], "logs")) == (
        ["R3"],
        ["runs"],
    )
    assert {"exit.json", "runner.json"} < set(os.listdir(project.data.runs / "R3"))
    assert project.acc("kill-all")["stopped"] == []


def test_stale_caches_and_the_trash_of_a_crash_go(project):
    prepared = project.data.checks / "prepared"
    for folder in (prepared / "stale", prepared / "fresh", project.data.path / ".acc-trash-1"):
        folder.mkdir(parents=True)
        (folder / "stamp").write_text("1")
    os.utime(prepared / "stale/stamp", (0, time.time() - 15 * DAY))
    project.config["cleanup"] = {"automatic": False}
    project.agent("dev", LEAVES_WORK).fake_clock().up().start()
    project.hears("R1")
    (project.data.caches / "npm").mkdir(parents=True)

    assert names(project.acc("clean")["removed"], "cache") == ["checks/prepared/stale"]
    assert not list(project.data.path.glob(".acc-*"))

    cancel(project)
    assert names(project.acc("clean")["removed"], "cache") == []
    project.skip(15 * DAY)
    assert names(project.acc("clean")["removed"], "cache") == ["checks/prepared/fresh", "caches"]
