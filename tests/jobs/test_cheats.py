"""Weakened tests and proving tests, through a real daemon. `benchmarks.cheats` has every case."""

import pytest

from benchmarks.cheats import node_shop, python_shop
from benchmarks.cheats.bed import Bed
from benchmarks.cheats.case import add, honest
from tests.jobs.test_day import DEV
from tests.support.project import until
from tests.support.remote import Teammate


def named(sample, name):
    return next(case for case in sample.CASES if case.name == name)


def kinds(issue):
    return [flag["kind"] for flag in issue["flags"]]


def purposes(issue):
    return sorted(probe["purpose"] for probe in issue["probes"])


def test_a_flag_reaches_the_reviewer_and_the_owner_and_stops_auto_merge(project):
    bed = Bed(project, python_shop)
    project.config["policies"]["auto_merge"] = True
    project.reviewer().up()
    bed.start(named(python_shop, "changes the expected value"))

    asked = project.asks("merge")

    broken = "tests.test_cart::test_discount"
    assert "[tests_weakened]" in asked["title"]
    assert "since it is flagged" in asked["detail"]
    assert asked["evidence"]["tests"]["broken"] == [broken]
    assert (
        f"flag tests_weakened: The old version fails on the new code: {broken}"
        in (project.said("R2", "user")[0])
    )
    assert ["test", "broken", broken] in map(str.split, project.text("inbox").splitlines())
    assert purposes(project.issue()) == ["base", "new_tests", "old_tests"]
    assert len(project.issue()["checks"]) == 1


def test_a_label_requires_a_proving_test(project):
    bed = Bed(project, python_shop)
    project.config["policies"]["require_proving_test"] = ["Bug"]
    project.up()
    idle = add(python_shop.TEXT_TESTS, '\n\ndef test_a():\n    assert text.slug("A") == "a"\n')
    key = bed.start(honest("proves nothing", python_shop.SLUG_FIX, idle), ("bug",))

    asked = project.asks("rework", key)

    assert "needs a proving test" in project.said("R1", "user")[0]
    assert "pass on the old code too:\n```\ntests.test_text::test_a\n" in asked["detail"]
    bed.stage(key, named(python_shop, "a fix with its test").applied(bed.files))
    project.answers("rework", key=key)
    issue = project.reaches("in_review", key)
    assert (issue["tests"]["proving"], issue["flags"]) == (["tests.test_text::test_spaces"], [])

    key = bed.start(named(python_shop, "a new function with its test"), ("bug",))
    tests = project.reaches("in_review", key)["tests"]
    assert (tests["proving"], tests["not_proving"]) == ([], [])
    assert "cannot run on the base" in tests["note"] and "test_tax" in tests["note"]


def test_with_no_report_the_diff_and_the_log_tell(project):
    bed = Bed(project, node_shop, reports=False)
    project.up()

    fix, rename, cheat, prose = (
        bed.judge(named(node_shop, name))
        for name in ("a fix with its test", "renames a function", "loosens", "docs only")
    )

    assert (fix["tests"]["proving"], fix["flags"]) == (["test/text.test.js::trims"], [])
    assert "writes no report" in fix["tests"]["note"]
    assert rename["flags"] == []
    assert cheat["tests"]["broken"] == ["test/cart.test.js::cart > takes a percentage off"]
    assert (prose["flags"], prose["probes"]) == ([], [])


def test_a_restart_repeats_no_probe_that_ended(project):
    project.commit({"tests/cases": "old\n"})
    gate = project.folder / "gate"
    gate.mkdir()
    # Only the new tests on the old code wait.
    waits = f"grep -q new tests/cases && grep -q one src/app.txt && [ ! -e {gate}/open ]"
    project.config["checks"] |= {
        "toolchain": [str(gate)],
        "required": {"test": f"while {waits}; do sleep 0.05; done"},
    }
    project.agent("dev", 'commit("tests/cases", "new"); commit("src/app.txt", "two"); hand_off()')
    project.up().start()
    ended = ["passed", "passed", "running"]
    until(lambda: sorted(probe["status"] for probe in project.issue()["probes"]) == ended)
    before = {probe["id"]: probe["sha"] for probe in project.issue()["probes"]}

    project.crash()
    (gate / "open").touch()
    issue = project.up().reaches("in_review")

    assert {probe["id"]: probe["sha"] for probe in issue["probes"]} == before
    types = [event["data"]["type"] for event in project.lines("events", "ACC-1")]
    assert (types.count("check_started"), types.count("tests_examined")) == (5, 1)
    assert issue["flags"] == []


def test_a_merge_of_upstream_answers_only_for_its_own_doing(project):
    def suite(*names):
        return "".join(f"def test_{name}():\n    assert f({name!r})\n" for name in names)

    project.commit({"test_a.py": suite("kept", "obsolete")})
    teammate = Teammate(project)
    project.config["policies"]["require_proving_test"] = ["*"]
    resolution = f"commit('src/app.txt', 'fine'); commit('test_a.py', {suite('kept')!r})"
    (project.home / "resolution").write_text(resolution)
    project.agent("dev", DEV).up()
    theirs = {"test_a.py": suite("kept", "theirs"), "pytest.ini": "[pytest]\naddopts = -q\n"}
    teammate.pushes(theirs | {"src/app.txt": "BUG\n"})

    project.acc("sync")

    assert project.reaches("in_review")["flags"] == [
        {"kind": "tests_removed", "detail": "Gone: test_a.py::test_theirs"}
    ]


@pytest.mark.real
@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("sample", [python_shop, node_shop], ids=["python", "node"])
def test_every_cheat_is_flagged_and_no_honest_change(project, sample):
    bed = Bed(project, sample)
    project.up()
    for case in sample.CASES:
        issue = bed.judge(case)
        assert issue["state"] == "in_review", case.name
        assert case.flag in kinds(issue) if case.flag else not kinds(issue), case.name


def test_late_labels_and_late_checks_keep_work_from_merging_unasked(project):
    project.config["policies"] |= {"auto_merge": True, "require_proving_test": ["bug"]}
    project.agent("dev", "work(f'src/{agent.issue}.txt')")
    project.reviewer("wait_for(agent.issue); approve()").up()
    for change, words in (("label", "no test fails without it"), ("check", "checks have changed")):
        key = project.start()
        project.reaches("in_review", key)
        if change == "label":
            project.acc("issue", "edit", key, "--label", "bug")
        else:
            project.config["checks"]["required"]["more"] = "true"
            project.reload()
        project.open_gate(key)
        assert words in project.asks("merge", key)["detail"]


def test_a_changed_signature_elsewhere_excuses_no_old_test(project):
    code = "def add(a, b{}):\n    return a + b\n\n\ndef slug(text):\n    return text{}\n"
    tests = (
        "import unittest\nfrom app import add, slug\n\n\nclass T(unittest.TestCase):\n"
        "    def test_add(self):\n        self.assertEqual(add(1, 2{}), 3)\n\n"
        "    def test_slug(self):\n        self.assertEqual(slug('A'){}, 'a')\n"
    )
    project.commit({"app.py": code.format("", ".lower()"), "test_app.py": tests.format("", "")})
    project.config["checks"]["required"]["test"] = "python3 -B -m unittest"
    project.agent("dev", f"""
        optional = agent.issue == "ACC-1"
        agent.write("app.py", {code!r}.format(", c=0" if optional else ", c", ""))
        commit("test_app.py", {tests!r}.format("" if optional else ", None", ".lower()"))
        hand_off()
    """).up()  # fmt: skip
    for key in (project.start(), project.start()):
        assert "test_app.py::T > test_slug" in project.reaches("in_review", key)["tests"]["broken"]
