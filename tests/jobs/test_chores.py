"""Delivering, doctor, init and baseline through the API of a real daemon."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from acc import settings
from tests.jobs.test_day import DEV
from tests.jobs.test_known_failures import COMMAND, RUNNER
from tests.runtimes.bench import Sleepers
from tests.support.project import until
from tests.support.remote import TOKEN, Teammate

# The real proposal, with what keeps a test away from this machine's desktop and power manager.
QUIET_INIT = """
import sys
quiet = "[notifications]\\ndesktop=false\\n[policies]\\nkeep_awake=false\\n"
quiet += "[graph]\\nenabled=false\\n"
if "init" in sys.orig_argv:
    from acc.onboarding import render
    real = render.render
    render.render = lambda *arguments: real(*arguments) + quiet
elif "acc.server" in sys.orig_argv:  # an engine with no acc.toml
    from acc import settings
    read = settings.read
    settings.read = lambda root: read(root) or quiet
"""


@pytest.fixture
def project(project):
    project.config["policies"]["auto_merge"] = True
    return project.agent("dev", DEV).reviewer()


def post(project, path, **body):
    reply = project.api("POST", f"/api{path}", json=body or None)
    assert reply.is_success, reply.text
    return reply.json()


def refusal(project, path, **body):
    reply = project.api("POST", f"/api{path}", json=body or None)
    assert 400 <= reply.status_code < 500, reply.text
    assert "--yes" not in reply.text and "--force" not in reply.text
    return reply.json()["error"]


def merge(project, title):
    project.reaches("verified", project.start(title))


def offer(project, stage="ready", **request):
    id = post(project, "/offers", fetch=True, **request)["id"]
    until(lambda: project.get(f"/offers/{id}")["stage"] == stage)
    return f"/offers/{id}/deliver"


def hook(project, script):
    (path := project.root / ".git/hooks/pre-push").write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_the_pull_request_is_the_offer_that_was_looked_at(project, github):
    teammate = Teammate(project)
    github.serves(project)
    merge(project.up(), "Put two in src/app.txt")
    looked_at = offer(project)
    merge(project, "Put b in src/b.txt")

    hook(project, "echo no, $GITHUB_TOKEN >&2; exit 1")
    cause = refusal(project, looked_at)["cause"]
    assert "no, [redacted]" in cause and TOKEN not in cause
    hook(project, "! (: </dev/tty) 2>/dev/null")
    with ThreadPoolExecutor() as pool:  # A double click.
        first, second = pool.map(lambda _: post(project, looked_at), range(2))

    url = "https://forge.invalid/1"
    assert first == second == {"text": f"The pull request is at {url}", "url": url}
    [pull], [record] = github.pulls, project.get("/state")["offers"]
    assert teammate.sees(pull["head"]) == (["ACC-1: Put two in src/app.txt"], ["src/app.txt"])
    assert (record["pushed"], record["url"]) == (True, url)

    teammate.squashes(pull["head"])
    project.acc("sync")
    assert refusal(project, looked_at)["cause"] == "origin/main has ACC-1 by now."


def test_an_offer_that_is_unproved_or_stale_is_not_pushed(project):
    teammate = Teammate(project)
    merge(project.up(), "Put two in src/app.txt")
    ready = offer(project)
    assert refusal(project, "/offers/O99/deliver")["code"] == "not_found"
    teammate.pushes({"check.sh": "false\n"})
    assert refusal(project, offer(project, "failed"))["code"] == "not_proved"
    teammate.pushes({"check.sh": "sleep 600\n"})
    assert refusal(project, offer(project, "building"))["code"] == "not_ready"

    project.acc("kill-all")
    assert refusal(project, ready)["code"] == "kill_switch"
    project.acc("kill-all", "--release")
    project.config["upstream"] = {"branch": "other"}
    project.reload()
    assert "not on origin/other" in refusal(project, ready)["cause"]
    del project.config["upstream"]
    project.reload()
    project.acc("revert", "ACC-1", "--reason", "No")
    assert "ACC-1, which you have reverted" in refusal(project, ready)["cause"]

    assert project.git("ls-remote", "origin", "acc-pr/*") == ""


def test_landing_needs_the_checkout_where_it_was(project):
    merge(project.up(), "Put two in src/app.txt")
    assert project.get("/checkout") == {"branch": "main"}
    early = offer(project, branch="main")
    project.git("switch", "-q", "-c", "topic")
    assert refusal(project, early)["code"] == "branch_moved"
    project.git("switch", "-q", "--detach")
    assert project.get("/checkout") == {"branch": ""}
    assert refusal(project, early)["code"] == "no_branch"
    project.git("switch", "-q", "main")
    project.commit({"docs/mine.txt": "mine\n"})
    assert refusal(project, early)["code"] == "branch_moved"
    assert (project.root / "src/app.txt").read_text() == "one\n"

    landed = post(project, offer(project, branch="main"))

    head = project.git("rev-parse", "HEAD")
    assert landed == {"text": f"ACC-1 landed on main, now at {head[:8]}.", "url": ""}
    assert (project.root / "src/app.txt").read_text() == "two\n"


def test_a_push_ends_with_all_its_children(project):
    Teammate(project)
    merge(project.fake_clock().up(), "Put two in src/app.txt")
    ready, sleepers = offer(project), Sleepers()
    hook(project, sleepers.command)

    def ended_by(act):
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(refusal, project, ready)
            until(lambda: len(sleepers.alive()) == 2)
            act()
            until(lambda: not sleepers.alive())
            with suppress(httpx.TransportError):
                return reply.result()["code"]

    assert ended_by(lambda: project.acc("kill-all")) == "kill_switch"
    project.acc("kill-all", "--release")
    assert ended_by(lambda: project.skip(1801)) == "timeout"
    assert ended_by(lambda: project.acc("down")) == "stopping"
    project.up()
    assert ended_by(project.crash) is None
    assert project.git("ls-remote", "origin", "acc-pr/*") == ""

    hook(project, "true")
    assert post(project.up(), ready)["text"].endswith("so open the pull request yourself.")


def test_doctor_says_what_the_command_says_even_at_the_kill_switch(project):
    project.config["agents"]["lost"] = {"harness": "codex-cli", "command": ["/no/such/tool"]}
    project.up().acc("kill-all")

    findings = post(project, "/doctor")

    statuses = {each["topic"]: each["status"] for each in findings}
    assert [statuses[t] for t in ("engine", "kill switch", "agent lost")] == [
        "ok",
        "note",
        "missing",
    ]
    assert all(each["text"] in project.run("doctor").stdout for each in findings)


def quieten_init(project):
    (project.home / "sitecustomize.py").write_text(QUIET_INIT)
    # Stand-ins come first, so that no coding tool of this machine is found.
    for name in ("claude", "codex"):
        (project.home / name).write_text("#!/bin/sh\nexit 1\n")
        (project.home / name).chmod(0o755)
    project.env |= {"PYTHONPATH": str(project.home), "PATH": f"{project.home}:/usr/bin:/bin"}


@pytest.mark.parametrize(
    ("is_owners", "chosen"), [(False, "integration"), (True, "acc-integration")]
)
def test_init_after_a_first_start_knows_whose_the_integration_branch_is(project, is_owners, chosen):
    quieten_init(project)
    if is_owners:
        project.git("branch", "integration")
    project.acc("up", "--detach")
    assert not project.get("/state")["projects"][0]["config"]["policies"]["keep_awake"]

    project.acc("init", "--no-checks")

    assert settings.load(project.root).project.integration_branch == chosen


def test_init_keeps_the_integration_branch_that_is_in_use(project):
    quieten_init(project)
    merge(project.up(), "Put two in src/app.txt")
    assert refusal(project, "/init")["code"] == "exists"
    (project.root / "acc.toml").unlink()

    reply = post(project, "/init")

    assert f"Codex: {project.home}/codex" in reply["found"]
    assert any("No tests were found" in line for line in reply["missing"])
    shown, status = project.get("/settings"), project.get("/status")
    assert shown["in_effect"] and shown["editable"]
    assert [agent["name"] for agent in status["agents"]] == ["claude", "reviewer"]
    assert (status["integration_branch"], status["tip"]) == ("integration", project.tip())


def test_a_baseline_records_nothing_until_it_is_told_to(project):
    project.commit({"tests.sh": RUNNER, "src/old": "BUG"})
    test = {"command": COMMAND, "reports": ["junit.xml"], "known_failures": ["app.txt"]}
    project.config["checks"]["required"] = {"lint": "echo untidy; exit 3", "test": test}
    path = project.up().root / "acc.toml"
    before, version = path.read_text(), project.get("/settings")["version"]

    lint, test = results = post(project, "/baseline")

    assert (lint["status"], test["add"], test["drop"]) == ("failed", ["old"], ["app.txt"])
    assert "untidy" in lint["log_end"] and path.read_text() == before
    wrong = [{"name": "lint", "add": ["old"]}]
    assert refusal(project, "/baseline/record", checks=wrong)["code"] == "changed"
    project.acc("baseline", "--yes")
    by_command = path.read_text()
    assert refusal(project, "/baseline/record", checks=results)["code"] == "not_in_effect"
    assert refusal(project, "/baseline/record", checks=results, version=version)["code"] == "stale"
    path.write_text(before)

    for _ in range(2):
        recorded = post(project, "/baseline/record", checks=results)
        assert (recorded["text"], recorded["in_effect"]) == (by_command, True)
    assert settings.load(project.root).checks.required["test"].known_failures == ("old",)


def test_the_kill_switch_ends_a_baseline(project):
    sleepers = Sleepers()
    project.config["checks"]["required"]["test"] = sleepers.command
    project.up()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(refusal, project, "/baseline")
        until(sleepers.alive)
        assert refusal(project, "/baseline")["code"] == "busy"

        project.acc("kill-all")

        assert (reply.result()["code"], sleepers.alive()) == ("kill_switch", [])
    assert refusal(project, "/baseline")["cause"] == "The kill switch is engaged."
