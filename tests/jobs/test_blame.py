"""Whose failure it is: the author's, the base's, or one that comes and goes."""

import os

import pytest

from acc import settings
from tests.jobs.test_known_failures import COMMAND, RUNNER
from tests.support.project import CHECK, until

# Each run takes its next line from a pipe: the tests that it has, with a ! before each that fails.
PLAYER = """\
read plan < $PIPES/$1
for test in $plan; do
  case $test in
    hang) sleep 60;;
    !*) echo "FAIL: ${test#!}"; code=1
        cases="$cases<testcase name='${test#!}'><failure/></testcase>";;
    *) cases="$cases<testcase name='$test'/>";;
  esac
done
echo "<testsuite>$cases</testsuite>" > junit.xml
exit ${code:-0}
"""
OLD_TESTS = "def test_edited():\n    one\n\ndef test_old():\n    two\n"


@pytest.fixture
def play(project):
    """Adds a check whose runs go as planned, in order."""
    pipes, opened = project.folder / "pipes", []
    pipes.mkdir()
    project.commit({"play.sh": PLAYER, "tests/test_it.py": OLD_TESTS})
    project.config["checks"] |= {"toolchain": [str(pipes)], "env": {"PIPES": str(pipes)}}
    project.config["checks"]["required"] = {}

    def add(name, *runs, reports=("junit.xml",), **more):
        os.mkfifo(pipes / name)
        opened.append(os.open(pipes / name, os.O_RDWR))
        os.write(opened[-1], "".join(f"{run}\n" for run in runs).encode())
        check = {"command": f"sh play.sh {name}", "reports": list(reports), **more}
        project.config["checks"]["required"][name] = check

    yield add
    for each in opened:
        os.close(each)


def runs_of(project, name="test"):
    return [c["purpose"] or "check" for c in project.get("/state")["checks"] if c["name"] == name]


def rounds(project):
    return project.get("/state")["assignments"][0]["rounds"]


def test_the_author_is_sent_after_its_own_failures_only(project, play):
    play("mixed", "!mine !red !test_old", "!mine !red test_old", "mine !red test_old")
    play("added", "a !fresh", "a fresh", "a")
    play("edited", "!test_edited", "test_edited", "test_edited")
    play("task", "!test_total", "!test_total", "!test_total")
    play("third", "!a b", "a !b", "a b", "a b")
    play("slow", "hang", "a", timeout=0.5)
    play("bare_red", "!a", "!a", "!a", reports=())
    play("bare_worse", "!a !b", "!a !b", "!a", reports=())
    play("bare_flake", "!a", "a", reports=())
    play("bare_edited", "!test_edited", "test_edited", reports=())
    play("bare_task", "!test_total", "!test_total", "!test_total", reports=())
    project.config["policies"]["max_rounds"] = 0
    project.agent("dev", f"""
        commit("tests/test_it.py", {OLD_TESTS.replace("one", "three")!r})
        hand_off(evidence=[dict(command="sh play.sh added", result="passed")])
    """)  # fmt: skip
    project.up().start("Fix test_total")

    feedback = project.asks("rework")["detail"]

    issue = project.issue()
    found = {
        c["name"]: (c["status"], c["own"], c["already_red"], c["flaky"]) for c in issue["checks"]
    }
    assert found == {
        "mixed": ("failed", ["mine"], ["red"], ["test_old"]),
        "added": ("failed", ["fresh"], [], []),
        "edited": ("failed", ["test_edited"], [], []),
        "task": ("failed", ["test_total"], [], []),
        "third": ("passed", [], [], ["a", "b"]),
        "slow": ("failed", ["slow"], [], []),
        "bare_red": ("failed", [], ["bare_red"], []),
        "bare_worse": ("failed", ["FAIL: b"], ["bare_worse"], []),
        "bare_flake": ("passed", [], [], ["bare_flake"]),
        "bare_edited": ("failed", ["test_edited"], [], []),
        "bare_task": ("failed", ["test_total"], ["bare_task"], []),
    }
    assert runs_of(project, "slow") == ["check", "base"]
    assert "yours to fix:\n```\nmine\n```" in feedback
    leave = "and not yours. Leave them, unless the issue is about them:"
    assert f"already red on the base, {leave}\n```\nred\n```" in feedback
    assert f"flaky, {leave}\n```\ntest_old\n```" in feedback
    assert "bare_red failed, but not through you" in feedback
    assert [claim["status"] for claim in issue["claims"]] == ["claimed"]
    rows = [line.split()[:3] for line in project.text("issue", "show", "ACC-1").splitlines()]
    assert ["check", "flaky", "third"] in rows
    assert ["already", "red", "red"] in rows
    until(lambda: any(b"check third: flaky" in text for text in project.written().values()))


def test_a_flake_goes_on_but_only_with_the_owners_word(project, play):
    play("test", "!a b", "a b", "a b", "a !b", "a b")  # handoff, again, base, merge, again
    project.config["policies"]["auto_merge"] = True
    project.agent("dev", """
        commit()
        hand_off(evidence=[dict(command="sh play.sh test", result="passed")])
    """)  # fmt: skip
    before = project.reviewer().up().tip()
    project.start()

    first = project.answers("merge")
    second = project.asks("merge")

    assert "[flaky]" in first["title"]
    assert [flag["detail"][-1] for flag in second["evidence"]["flags"]] == ["a", "b"]
    assert project.tip() == before
    issue = project.merges()
    assert runs_of(project) == ["check", "again", "base", "check", "again"]
    assert [claim["status"] for claim in issue["claims"]] == ["claimed"]
    assert [run["agent"] for run in issue["runs"]] == ["dev", "rev"]


def test_the_same_commit_handed_off_again_is_still_flaky(project, play):
    play("test", "!new", "!new", "old", "new", "old", "new")  # handoff, again, base; and so on
    project.config["policies"]["auto_merge"] = True
    project.agent("dev", "agent.resumed or commit(); hand_off()").reviewer().up().start()

    assert "flaky" in project.asks("merge")["title"]


def test_a_base_that_has_gone_red_holds_the_merge_until_its_test_is_listed(project, play):
    red = "!bomb a"
    play("test", *["bomb a"] * 4, red, red)
    project.config["policies"]["auto_merge"] = True
    project.agent("dev", "commit(); hand_off()").reviewer().up().start()
    before = project.reaches("verified") and project.tip()  # whose pass is now on record
    key = project.start()

    until(lambda: runs_of(project).count("base") == 2)  # which waits for its line
    project.crash()
    project.up()
    # With some to spare, since the check that was cut short may yet take one.
    (project.folder / "pipes/test").write_text(f"{red}\n" * 9)
    first = project.asks("red_tests", key)
    assert runs_of(project)[4:] == ["check", "again", "base"]
    project.acc("retry", key)
    assert project.asks("red_tests", key)["id"] != first["id"]
    assert project.tip() == before
    project.answers("red_tests", key=key)

    issue = project.reaches("verified", key)
    assert settings.load(project.root).checks.required["test"].known_failures == ("bomb",)
    assert [(c["status"], c["already_red"], c["known"]) for c in issue["checks"]] == [
        ("passed", [], []),
        *[("failed", ["bomb"], [])] * 2,
        ("passed", [], ["bomb"]),
    ]
    assert [run["agent"] for run in issue["runs"]] == ["dev", "rev"]


def test_held_work_catches_up_by_itself_once_a_fix_is_merged(project):
    project.commit({"tests.sh": RUNNER, "src/old": "BUG", ".gitignore": "junit.xml\n"})
    project.config["checks"]["required"]["test"] = {"command": COMMAND, "reports": ["junit.xml"]}
    project.config["policies"] |= {"auto_merge": True, "max_rounds": 0}
    project.agent("dev", """
        if agent.issue == "ACC-2":
            commit("src/old", "mended")
        elif agent.resumed:
            agent.run(re.search(r"git merge \\w+", agent.prompt)[0] + " --no-edit")
        else:
            commit()
        hand_off()
    """)  # fmt: skip
    project.reviewer().up().start()
    assert "fails on the base too: old" in project.asks("red_tests")["title"]

    project.start("Fix `old`")

    project.reaches("verified")
    assert (rounds(project), project.get("/inbox")) == (0, [])
    assert project.get("/scorecards")["agents"]["dev"]["first_pass_rate"] == 1


def test_with_no_report_a_red_base_excuses_nothing(project):
    project.commit({"src/old": "BUG"})
    project.config["policies"]["max_rounds"] = 0
    project.agent("dev", f"""
        commit()
        agent.run({CHECK!r})
        hand_off(evidence=[dict(command={CHECK!r}, result="failed")])
    """)  # fmt: skip
    project.up().start()

    assert "may have broken more" in project.answers("red_check")["detail"]
    project.answers("red_check", "reject")

    # It was told to fix that and did not, so now the failure is its own.
    assert "check test failed" in project.asks("rework")["title"]
    assert "the owner asks you to fix them" in project.said("R2", "user")[0]
    assert [check["status"] for check in project.issue()["checks"]] == ["failed"] * 3
