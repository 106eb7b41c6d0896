"""Whole jobs from GitHub and Linear, against fakes that are held to their schemas."""

import json
import random
from pathlib import Path

import pytest

from tests.support.project import until
from tests.support.remote import Teammate
from tests.support.trackers import FAKES, REMOTE

BODY = "Some words.\r\n\r\n### acceptance CRITERIA:\r\n\r\n1. [ ] It works"
NOSY = """
parents = [os.getpid(), os.getppid()]
seen = "".join(pathlib.Path(f"/proc/{pid}/environ").read_text() for pid in parents)
(pathlib.Path.home() / "seen").write_text(seen)
agent.say("Ready")
assert "has been edited" in agent.hear()
agent.say(agent.call("get_assignment"))
work()
"""
# As the real tools do, while the engine is down.
PATIENT = """
def patiently(tool, call=agent.call, **arguments):
    while True:
        try:
            return call(tool, **arguments)
        except Exception:
            time.sleep(0.1)

agent.call = patiently
"""


@pytest.fixture(params=REMOTE)
def fake(request):
    with FAKES[request.param]() as fake:
        yield fake


def soon(project, condition, step=1):
    """Writes are paced, and polls are timed, so the daemon's clock must run fast."""
    return until(lambda: condition() or project.skip(step), project._story)


def test_from_an_issue_there_to_done_there(fake, project):
    """Field case 24 too: our own comment and labels, polled back, start nothing."""
    teammate, key = Teammate(project), fake.key(1)
    fake.add("Do it", BODY, ["agents"])
    fake.serves(project, live=True, labels=["agents"], auto_assign=["agents"])
    project.agent("dev", NOSY).reviewer().fake_clock().up()

    assert project.hears("R1") == "Ready"
    soon(project, lambda: fake.issue(1).status == "in_progress")
    fake.edit(1, body=BODY.replace("Some", "Other"))
    project.merges(key)
    soon(project, lambda: "[x]" in fake.issue(1).body.lower())
    assert "Other words" in project.said("R1")[1]
    assert fake.issue(1).status == "in_review"
    assert f"or a push): {key}" in project.text("tracker")

    project.acc("pr", "--yes")
    teammate.squashes(f"acc-pr/{key}-do-it")
    soon(project, lambda: fake.issue(1).status == "done" and not project.get("/tracker")["writes"])
    writes = len(fake.writes())
    for _ in range(2):
        report = project.acc("tracker", "pull")

    there = fake.issue(1)
    assert ["verified: `sh check.sh`" in text for text in there.comments] == [True]
    assert (there.labels, len(fake.writes())) == (["agents"], writes)
    assert (len(project.issue(key)["runs"]), project.acc("inbox")) == (2, [])
    assert (report["writes"], report["drift"]) == ([], [])
    for text in [(project.home / "seen").read_bytes(), *project.written().values()]:
        assert fake.token.encode() not in text


def test_faults_of_every_kind_and_crashes_leave_the_tracker_right(fake, project):
    chance, count = random.Random(8), 3
    for n in range(count):
        fake.add(f"Issue {n}", BODY, ["theirs"])
    fake.serves(project, live=True, done_when="verified", auto_assign=["*"])
    project.config["policies"] |= {"auto_merge": True, "stall_after": 1e6, "exit_grace": 1e6}
    project.agent("dev", PATIENT + "work(f'src/{os.environ[\"ACC_ISSUE\"]}')", concurrency=count)
    project.reviewer(PATIENT + "approve(findings=[dict(title='Tidy up', severity='minor')])")
    killed = []

    def kill(request):
        project.crash()
        killed.append(request)

    def is_create(request):
        return fake.is_write(request) and "Tidy up" in json.dumps(request.body)

    def is_comment(request):
        return fake.is_write(request) and "Handoff at" in json.dumps(request.body)

    for kind in (is_create, is_comment):
        fake.inject(kill, kind)
        fake.inject("dropped", kind)
    faults = [500, 502, 503, "dropped", "late_500", "dropped", *fake.RATE_LIMITS]
    for fault in chance.sample(faults, len(faults)):
        fake.inject(fault, fake.is_write if isinstance(fault, str) else bool)
    token = fake.token

    def survives(condition):
        def look():
            if killed and not project.data.is_served():
                project.up()
            return condition()

        return until(
            lambda: look() or project.skip(20), lambda: f"{fake.faults} {project._story()}"
        )

    project.fake_clock().up()
    survives(lambda: any(issue.comments for issue in fake.issues()) and killed)
    fake.token = "expired"
    survives(lambda: b"out of sync" in project.run("inbox").stdout.encode())
    [alert] = [item for item in project.acc("inbox") if item["critical"]]
    assert "out of sync" in alert["title"]
    fake.token = token
    survives(
        lambda: [issue.status for issue in fake.issues()] == ["done"] * count + ["backlog"] * count
    )
    survives(lambda: not (project.get("/tracker")["writes"] or project.get("/inbox")))

    assert (len(killed), fake.faults) == (2, [])
    for issue in fake.issues()[:count]:
        assert (len(issue.comments), issue.labels) == (1, ["theirs"])
        assert "[x] it works" in issue.body.lower()
    follows = sorted(issue["follows"] or "" for issue in project.get("/issues"))
    assert follows == [""] * count + [fake.key(n + 1) for n in range(count)]
    assert not project.acc("rebuild")["differed"]
    # On a clock that leaps, a request that is under way seems to ignore a new limit.
    fake.violations = [each for each in fake.violations if "while limited" not in str(each)]


@pytest.mark.parametrize("fake", ["github"], indirect=True)
def test_a_first_day_in_dry_run_as_the_owner_sees_it(fake, project):
    fake.add("Ours", BODY)
    fake.add("A stranger's", member=False)
    fake.serves(project)
    del project.env[fake.TOKEN_ENV]
    programs = project.folder / "bin"
    programs.mkdir()
    Path(programs, "gh").write_text(f"#!/bin/sh\ncat {project.home}/token\n")
    Path(programs, "gh").chmod(0o755)
    project.env["PATH"] = f"{programs}:{project.env['PATH']}"
    project.agent("dev", "wait_for('never')").fake_clock().up()

    assert "gh auth login" in project.refused("tracker", "pull")
    assert "gh auth login" in project.run("doctor").stdout
    (project.home / "token").write_text(fake.token)
    project.skip(2)
    assert "Issues from it: 2" in project.text("tracker", "pull")
    assert "GitHub team/app, in dry run" in project.text("status")
    assert "not on the team: ACC-2" in project.run("assign", "--all").stderr
    assert "stays on this machine" in project.text("issue", "add", "Mine")
    project.reaches("running")
    assert "ACC-1  set the status to in progress" in project.text("tracker", "--full")
    assert (project.issue("ACC-2")["state"], fake.writes()) == ("backlog", [])

    project.config["tracker"]["live"] = True
    project.reload()
    project.answers("tracker_backlog", "reject", key=None)
    soon(project, lambda: project.issue()["drift"])
    assert not fake.writes()
    project.acc("tracker", "push", "acc-1")
    soon(project, lambda: fake.issue(1).status == "in_progress")
    assert "No write waits" in project.refused("tracker", "drop", "ACC-2")
