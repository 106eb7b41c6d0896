from xml.etree import ElementTree

import pytest

PYTEST = {"test_a.py": "def test_a(): assert 0\ndef test_b(): pass\n"}


def package(test, **scripts):
    return {"package.json": {"scripts": {"test": test, **scripts}}}


def test_pytest_runs_to_its_end_and_reports_only_in_a_check(bench):
    bench.real_python()
    spec = bench.check(PYTEST | {"pytest.ini": "[pytest]\naddopts = -x", "test_c.py": "oops("})
    bench.run(spec.command)
    assert not (bench.root / spec.reports[0]).exists()

    options = spec.env["PYTEST_JUNIT"].replace("/workspace/", "")
    assert bench.run(f"PYTEST_JUNIT='{options}'; {spec.command}").returncode == 1
    cases = ElementTree.parse(bench.root / spec.reports[0]).iter("testcase")
    assert {case.get("name"): [part.tag for part in case] for case in cases} == {
        "test_a": ["failure"],
        "test_b": [],
        "test_c": ["error"],
    }


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (package("vitest run"), "npm test -- $VITEST_JUNIT"),
        (package("eslint . && TZ=UTC jest"), "npm test -- $JEST_JUNIT"),
        (package("vitest") | {"pnpm-lock.yaml": ""}, "pnpm test $VITEST_JUNIT"),
        (package("node --import tsx --test a.ts"), "NODE_OPTIONS=$NODE_JUNIT npm test"),
        (
            package("vitest && tsc") | {"yarn.lock": ""},
            "yarn exec -- tsc && yarn exec -- vitest $VITEST_JUNIT",
        ),
        (package("node --test && tsc"), "npx -c 'tsc' && NODE_OPTIONS=$NODE_JUNIT node --test"),
        (package("vitest && tsc"), "npx -c 'tsc' && npx vitest $VITEST_JUNIT"),
        (
            package("npm run unit", unit="jest", posttest="npm run lint"),
            "npm run lint && npx jest $JEST_JUNIT",
        ),
    ],
)
def test_the_runner_that_reports_comes_last(bench, files, command):
    spec = bench.check(files)
    assert spec.command == command
    assert f"/workspace/{spec.reports[0]}" in " ".join(spec.env.values())


@pytest.mark.parametrize(
    "files",
    [
        package("mocha"),
        package("vitest && playwright test"),
        package("vitest && jest"),
        package("jest; tsc"),
        package("jest --bail"),
        package("node --test --test-reporter=dot"),
        package("vitest") | {"vitest.config.ts": "export default {test: {bail: 1}}"},
        package("jest") | {"jest.config.js": "exports.coverageThreshold = {}"},
        package("node --test") | {".nvmrc": "18"},
        PYTEST | {"setup.cfg": "[tool:pytest]\naddopts = --cov --cov-fail-under=90"},
    ],
)
def test_no_report_where_a_failure_could_hide_behind_it(bench, files):
    spec = bench.check(files)
    assert spec.reports == ()
    assert "JUNIT" not in spec.command


def test_known_failures_stay_with_a_check_that_keeps_its_name(bench):
    old = """
        [checks.required.a]
        command = "old"
        reports = ["old.xml"]
        known_failures = ["test_a::test_a"]
        [checks.required.gone]
        command = "old"
        reports = ["old.xml"]
        known_failures = ["other"]
    """
    files = PYTEST | {"requirements.txt": ""}
    bench.commit({f"{folder}/{name}": files[name] for folder in "ab" for name in files})
    bench.write({"acc.toml": old})
    specs = bench.propose().checks.specs()
    assert {spec.name: spec.known_failures for spec in specs} == {"a": ("test_a::test_a",), "b": ()}
