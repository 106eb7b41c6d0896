"""A project whose tests already fail, from `acc init` to a merge."""

import os
import pty
import signal
import subprocess
import sys

import pytest

from acc import settings
from tests.runtimes.bench import Sleepers
from tests.support.project import until

COMMAND = "sh tests.sh"
# Each file in src is a test, which fails if it holds a bug.
RUNNER = """\
for file in src/*; do
  if grep -q BUG $file; then result='<failure/>' code=1; else result=; fi
  cases="$cases<testcase name='${file#src/}'>$result</testcase>"
done
echo "<testsuite>$cases</testsuite>" > junit.xml
exit ${code:-0}
"""
# `acc init`, proposing the text in the variable.
INIT = """
import os
from acc.cli import main
from acc.onboarding import proposal

async def propose(root, used):
    return proposal.Proposal(os.environ["PROPOSED"])

proposal.propose = propose
main()
"""


@pytest.fixture
def test(project):
    """The check's settings."""
    project.commit({"tests.sh": RUNNER, "src/old": "BUG", ".gitignore": "junit.xml\n"})
    project.config["checks"]["required"]["test"] = {"command": COMMAND, "reports": ["junit.xml"]}
    return project.config["checks"]["required"]["test"]


def propose(project):
    project.save_config()
    project.env["PROPOSED"] = f"# Ours\n{(project.root / 'acc.toml').read_text()}"
    (project.root / "acc.toml").unlink()
    project.program = [sys.executable, "-P", "-c", INIT]


def known(project):
    return settings.load(project.root).checks.required["test"].known_failures


def start(project, *arguments, **options):
    command = [*project.program, *arguments]
    return subprocess.Popen(command, cwd=project.root, env=project.env, **options)


def test_work_merges_despite_a_known_failure_but_not_with_a_new_one(project, test):
    test["known_failures"] = ["old", "app.txt"]
    project.agent("dev", f"""
        first = os.environ["ACC_RUN"] == "R1"
        commit("src/new", "BUG" if first else "fine")
        agent.run({COMMAND!r})
        hand_off(evidence=[dict(command={COMMAND!r}, result="1 failed, as before")])
    """)  # fmt: skip
    project.reviewer().up().start()

    project.asks("merge")

    assert "already fail" in (prompt := project.said("R1", "user")[0])
    assert "```\nold\napp.txt\n```" in prompt
    assert "1 new failure: new" in (feedback := project.said("R2", "user")[0])
    assert "Leave them alone, unless the issue is about them:\n```\nold\n```" in feedback
    assert "```\nold\napp.txt\n```" in project.said("R3", "user")[0]
    for screen in (project.text("inbox"), project.text("issue", "show", "ACC-1")):
        assert "1 known failure excused; known to fail, but now passing: app.txt" in screen
        assert ["known", "old"] in map(str.split, screen.splitlines())
    issue = project.merges()
    assert [(check["status"], check["known"]) for check in issue["checks"]] == [
        (status, ["old"]) for status in ("failed", "passed", "passed")
    ]
    assert [claim["status"] for claim in issue["claims"]] == ["claimed"]
    until(lambda: any(b"known failures: `old`" in text for text in project.written().values()))


def test_an_excused_pass_contradicts_a_claim_that_all_passed(project, test):
    test["known_failures"] = ["old"]
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", f"""
        commit()
        hand_off(evidence=[dict(command={COMMAND!r}, result="all passed")])
    """)  # fmt: skip
    project.up().start()

    issue = project.reaches("blocked")

    assert [check["status"] for check in issue["checks"]] == ["passed"]
    assert [claim["status"] for claim in issue["claims"]] == ["contradicted"]


def test_init_offers_to_record_and_the_daemon_finds_the_cache_warm(project, test):
    project.config["checks"]["prepare"] = "true"
    project.config["checks"]["required"]["lint"] = "echo untidy; exit 3"
    project.agent("dev", "commit(); hand_off()")
    propose(project)

    ran = project.run("init")
    assert (ran.returncode, known(project)) == (0, ())
    assert "Running test at" in ran.stderr
    for words in ("1 failure: old", "acc baseline --yes", "│ untidy", "`reports`"):
        assert words in ran.stdout

    assert project.acc("init", "--force", "--yes")["recorded"]
    assert known(project) == ("old",)
    assert settings.read(project.root).startswith("# Ours\n")

    project.acc("up", "--detach")
    project.start()
    check = until(lambda: [c for c in project.issue()["checks"] if c["status"] == "passed"])[0]
    assert (check["name"], check["prepared"]) == ("test", "cached")


@pytest.mark.parametrize(("answer", "recorded"), [(b"y\n", ("old",)), (b"\n", ())])
def test_on_a_terminal_it_asks(project, test, answer, recorded):
    project.save_config()
    ours, theirs = pty.openpty()
    os.write(ours, answer)

    assert start(project, "baseline", stdin=theirs, stdout=theirs).wait() == 0

    assert known(project) == recorded
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("change", "words"),
    [({"prepare": "false"}, "prepare command"), ({"toolchain": ["/gone"]}, "does not exist")],
)
def test_init_succeeds_though_a_check_cannot_run(project, test, change, words):
    project.config["checks"] |= change
    propose(project)

    [check] = project.acc("init", "--yes")["checks"]

    assert check["status"] == "error"
    assert words in check["detail"]
    assert "acc baseline" in check["remedy"]


def test_ctrl_c_leaves_the_file_and_no_process(project, test):
    sleepers = Sleepers()
    test["command"] = sleepers.command
    propose(project)
    init = start(project, "init", stderr=subprocess.PIPE)
    until(sleepers.alive)
    assert "already running" in project.refused("baseline")

    init.send_signal(signal.SIGINT)

    assert b"Traceback" not in init.communicate()[1]
    assert (init.returncode, sleepers.alive()) == (1, [])
    assert settings.read(project.root) == project.env["PROPOSED"]
    assert list(project.data.checks.glob("scratch/*")) == []


def test_baseline_uses_the_integration_tip_and_leaves_a_daemons_check_alone(project, test):
    sleepers = Sleepers()
    test |= {"known_failures": ["app.txt"], "prepare": "true"}
    project.config["checks"]["required"]["slow"] = f"[ ! -e src/work.txt ] || ({sleepers.command})"
    project.agent("dev", "commit(); hand_off()").up().start()
    until(lambda: "failed" in [check["status"] for check in project.issue()["checks"]])
    until(sleepers.alive)
    project.commit({"src/later": "BUG"})

    text = project.text("baseline", "--yes")

    assert known(project) == ("old",)
    assert "No longer failing:\n    app.txt" in text
    assert "acc reload" in text
    assert sleepers.alive()
    assert list(project.data.checks.glob("scratch/*/source/src/work.txt"))
    assert not (project.data.checks / "baseline/prepared").exists()


def test_a_daemons_checks_wait_for_a_baseline_that_began_first(project, test):
    sleepers = Sleepers()
    test["command"] = f"[ -e src/work.txt ] || ({sleepers.command})"
    project.agent("dev", "commit(); hand_off()").save_config()
    with start(project, "baseline") as baseline:
        try:
            until(sleepers.alive)
            project.up().start()
            assert project.reaches("handoff_received")["checks"] == []
            assert list(project.data.checks.glob("scratch/*/source/tests.sh"))
        finally:
            baseline.terminate()

    until(lambda: [check["status"] for check in project.issue()["checks"]] == ["passed"])


def test_an_agent_cannot_run_baseline(project, test):
    project.save_config()
    project.env["ACC_RUN"] = "R1"
    assert "Only the owner" in project.refused("baseline", "--yes")
