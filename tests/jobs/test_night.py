"""Thirty issues in the evening, and nobody there until the morning."""

import subprocess
from collections import Counter

import pytest

from tests.support.project import until

CHECK = """\
! grep -r BUG src || exit 1
for name in $(cat src/*.uses 2>/dev/null); do test -f "src/$name.def" || exit 1; done
"""
LIMITED, STALLS, FLAKY, ASKS, EMPTY, FLAGGED = (f"ACC-{n}" for n in (1, 2, 3, 4, 29, 30))
TEXT, MEANING = ("ACC-5", "ACC-6"), ("ACC-7", "ACC-8")
BLOCKERS = {10: [9], 11: [10], 12: [9, 1], 13: [3], 14: [5, 6], 15: [8], 16: [11, 15], 17: [4]}
HOURS = 3600

# Real tools try a call again while the daemon is away.
PATIENT = """
def call(*arguments, once=agent.mcp, **named):
    while True:
        try:
            return once(*arguments, **named)
        except (OSError, http.client.HTTPException):
            time.sleep(0.1)
import http.client
agent.mcp = call
"""
AUTHOR = f"""{PATIENT}
key, home = agent.issue, pathlib.Path.home()
first = not (home / key).exists()
(home / key).touch()
for blocker in {BLOCKERS}.get(int(key[4:]), []):
    assert os.path.exists(f"src/ACC-{{blocker}}.txt"), "started without its blocker's work"
if catch_up := re.search(r"git merge [0-9a-f]+", agent.prompt):
    agent.run(catch_up[0])

if first and key == {LIMITED!r}:
    pathlib.Path("src/half.txt").write_text("half done")
    agent.hit_limit(float((home / "reset").read_text()))
    sys.exit(1)
if key == {LIMITED!r}:
    assert agent.resumed and os.path.exists("src/half.txt")
if first and key == {FLAKY!r}:
    agent.fail_transiently()
    sys.exit(1)
if key == {STALLS!r}:
    time.sleep(600)
if key == {ASKS!r}:
    agent.call("ask_human", question="Which port?")
    agent.finish("Asked.")
    sys.exit()
if key == {EMPTY!r}:
    agent.finish("Nothing to do.")
    sys.exit()

if key in {TEXT}:
    pathlib.Path("src/app.txt").write_text(f"{{key}}\\n" if first else "both\\n")
if key == {MEANING[0]!r}:
    # It renames a thing, while the other starts to use it by its old name.
    if first:
        os.rename("src/old.def", "src/new.def")
if key == {MEANING[1]!r} and first:
    pathlib.Path("src/app.uses").write_text("old")
if key in {MEANING} and not first:
    pathlib.Path("src/app.uses").write_text("new")
commit(f"src/{{key}}.txt")
if key == {FLAGGED!r}:
    pathlib.Path("src/forgotten.txt").write_text("never committed")
hand_off()
"""
# Holds each of a pair until the other has begun, so that both start from the same commit.
REVIEWER = f"""{PATIENT}
for pair in ({TEXT}, {MEANING}):
    if agent.issue in pair:
        for key in pair:
            wait_for(key)
approve()
"""


def snapshot(project):
    return project.get("/state")


def states(project):
    return {issue["key"]: issue["state"] for issue in project.get("/issues")}


def merged(project):
    return sum(state == "verified" for state in states(project).values())


def evening(project):
    project.commit({"check.sh": CHECK, "src/old.def": ""})
    project.agent("ann", AUTHOR, login="first", concurrency=2)
    project.agent("bob", AUTHOR, login="second")
    project.agent("cat", AUTHOR, login="second")
    project.agent("rev", REVIEWER, login="third", role="reviewer", concurrency=4)
    project.config["policies"] |= {"auto_merge": ["night"], "retry_delay": 60}
    project.fake_clock().up()
    (project.home / "reset").write_text(str(project.now() + 5 * HOURS))
    for number in range(1, 31):
        blockers = [f"ACC-{each}" for each in BLOCKERS.get(number, [])]
        draft = {"title": f"Job {number}", "labels": ["night"], "blocked_by": blockers}
        project.api("POST", "/api/issues", json=draft).raise_for_status()
    project.acc("pause")
    project.acc("assign", LIMITED, "ann")
    project.acc("assign", STALLS, "ACC-20", "bob")
    project.acc("assign", *TEXT, *MEANING, FLAKY, ASKS, "cat")
    project.acc("assign", "--all")
    project.acc("resume")


def until_merged(project, count):
    """A step at a time, since each wait has its own time limit."""
    for step in range(merged(project), count + 1):
        until(lambda step=step: merged(project) >= step, project._story)


def was_nudged(project):
    [run] = project.issue(STALLS)["runs"]
    return run["silence"] == "nudged" and not run["mail"]


def restart(project):
    project.crash()
    project.up()


@pytest.mark.timeout(600)
def test_a_night(project):
    evening(project)

    until_merged(project, 3)
    restart(project)
    until_merged(project, 20)
    project.skip(60)
    until_merged(project, 22)
    project.reaches("failed", EMPTY)
    project.asks("merge", FLAGGED)
    # Only the silent agent is at work now, so a jump of the clock stalls no other.
    until(lambda: sum(run["ended"] is None for run in snapshot(project)["runs"]) == 1)
    project.skip(900)
    until(lambda: was_nudged(project), project._story)
    project.skip(900)
    until_merged(project, 23)
    restart(project)
    assert "usage limit to reset" in project.issue(LIMITED)["waits_for"]
    project.skip(5 * HOURS)
    until_merged(project, 25)

    morning = states(project)
    assert {key: state for key, state in morning.items() if state != "verified"} == {
        STALLS: "stalled",
        ASKS: "blocked",
        "ACC-17": "next",
        EMPTY: "failed",
        FLAGGED: "approved",
    }
    inbox = {(item["kind"], item["issue"]) for item in project.acc("inbox")}
    assert inbox == {("question", ASKS), ("merge", FLAGGED), ("alert", STALLS), ("alert", EMPTY)}

    state = snapshot(project)
    assert Counter(run["failure"] for run in state["runs"] if run["failure"]) == {
        "usage_limit": 1,
        "provider_error": 1,
        "no_commits": 1,
    }
    digest = project.acc("digest", "--since", "1d")
    assert len(digest["merged"]) == 25
    incidents = "\n".join(incident["text"] for incident in digest["incidents"])
    assert "it conflicts in src/app.txt" in incidents
    assert "check test failed on the merge commit" in incidents
    assert not project.acc("rebuild")["differed"]

    tips = project.git("reflog", "--format=%H", "integration").split()
    assert len(tips) == 26
    for tip in tips:
        project.git("checkout", "-q", "--detach", tip)
        assert subprocess.run(["sh", "check.sh"], cwd=project.root).returncode == 0, tip
