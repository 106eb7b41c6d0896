import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.core.handoff import Claim, Evidence
from acc.core.transcript import CommandRan, FileEdited
from acc.reading.claims import judge, recheck

WORKTREE = "/home/dev/wt"
EDIT = FileEdited(f"{WORKTREE}/a.py")
PASS = CommandRan("pytest", 0, "=== 42 passed in 0.1s ===")
FAIL = CommandRan("pytest", 1, "=== 2 failed, 40 passed in 0.1s ===")


def claim(*facts, command="pytest", result="passed"):
    (judged,) = judge([Evidence(command, result)], facts, WORKTREE)
    return judged


PROOFS = [
    "pytest",
    "  'pytest'  ",
    f"cd {WORKTREE} && pytest 2>&1",
    "/bin/bash -lc 'pytest'",
    "set -o pipefail; pytest | tail",
    "set -euo pipefail\npytest 2>&1 | tee /tmp/log",
    "bash -o pipefail -c 'pytest | tail -5'",
    "source .venv/bin/activate && timeout 60 pytest",
    "(pytest) > /tmp/log",
    "pytest && echo ok",
    "sed -i s/a/b/ a.py; pytest",
    "cd . || exit 1; pytest",
]


@pytest.mark.parametrize("command", PROOFS)
def test_an_exit_status_that_shows_decides(command):
    assert claim(EDIT, CommandRan(command, 0)).status == "verified"
    assert claim(EDIT, CommandRan(command, 1)).status == "contradicted"


@pytest.mark.parametrize(
    "command", ["ruff check . && pytest", "pytest && ruff check .", "set -e; pytest; mypy"]
)
def test_a_chain_proves_each_part_and_blames_none(command):
    assert claim(CommandRan(command, 0)).status == "verified"
    assert claim(CommandRan(command, 1)).status == "claimed"


@pytest.mark.parametrize("code", [0, 1, None])
@pytest.mark.parametrize(
    "command",
    [
        "pytest | tail",
        "cd . && pytest 2>&1 | tail",
        "pytest || true",
        "true || pytest",
        "pytest && echo ok || echo bad",
        "pytest; echo done",
        "pytest\necho $?",
        "pytest &",
        "echo pytest",
        "echo $(pytest)",
        "! pytest",
        "pytest -k one",
        "PYTEST_ADDOPTS='-k one' pytest",
        "export PYTEST_ADDOPTS=--co; pytest",
        "cd sub && pytest",
        "if pytest; then echo ok; fi",
        "exit 0; pytest",
        "exec true; pytest",
        "set -o pipefail; set +o pipefail; pytest | tail",
        "set -o pipefail; bash -c 'pytest | tail'",
        "bash -c pytest | tail",
        "set -e; pytest && true; echo done",
        "cat <<EOF\npytest\nEOF",
    ],
)
def test_these_prove_nothing(command, code):
    assert claim(CommandRan(command, code)).status == "claimed"


def test_a_mere_claim_says_why():
    assert claim().reason == "never seen"
    assert claim(CommandRan("uv run pytest -q", 0)).reason == "never seen in this form"
    assert claim(PASS, EDIT).reason == claim(FAIL, EDIT).reason == "ran before the last edit"
    assert claim(CommandRan("pytest", None)).reason == "exit status hidden"
    assert claim(CommandRan("pytest | tail", 0), command="pytest | tail").status == "claimed"
    assert claim(command="looked at it (twice").reason == "not a command that can be checked"


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/a/b/ a.py",
        "echo x > a.py",
        "cat > a.py <<EOF\nx\nEOF",
        "git checkout -- a.py",
        "git merge integration",
        "git apply fix.patch",
        "git stash pop",
        "mv a.py b.py",
        "cp /tmp/a.py .",
        "ruff format .",
        "ruff check --fix",
        "npx prettier --write .",
        "cargo fmt",
        "npm run lint:fix",
        "python - <<EOF\nopen('a.py', 'w').write('')\nEOF",
        "pytest && rm a.py",
        "echo 'unreadable",
    ],
)
def test_shell_edits_make_a_run_stale(command):
    assert claim(PASS, CommandRan(command, 0)).reason == "ran before the last edit"


@pytest.mark.parametrize(
    "fact",
    [
        FileEdited("/tmp/message.txt"),
        FileEdited("/home/dev/notes.md"),
        *(
            CommandRan(command, 0)
            for command in [
                "git add -A && git commit -m \"$(cat <<'EOF'\nsed -i > x\nEOF\n)\"",
                "git status 2>/dev/null",
                "git checkout -b topic",
                "git restore --staged a.py",
                "git diff > /tmp/diff",
                "sed -n 1,5p a.py",
                "ruff format --check .",
                "rm -rf .pytest_cache src/__pycache__",
            ]
        ),
    ],
)
def test_these_are_not_edits(fact):
    assert claim(PASS, fact).status == "verified"


def test_the_last_run_counts():
    assert claim(FAIL, PASS).status == "verified"
    assert claim(PASS, FAIL).status == "contradicted"
    assert claim(PASS, CommandRan("pytest | tail", 0)).status == "verified"
    assert claim(FAIL, CommandRan("pytest | tail", 0)).status == "claimed"
    assert claim(FAIL, CommandRan("pytest -k one", 0)).status == "contradicted"
    assert claim(FAIL, CommandRan("uv run pytest -q", 0)).status == "claimed"


def test_a_claim_about_a_chain():
    chain = "ruff check . && pytest"
    assert claim(CommandRan(chain, 0), command=chain).status == "verified"
    assert claim(CommandRan(chain, 1), command=chain).status == "contradicted"
    assert claim(CommandRan("ruff check .", 0), PASS, command=chain).status == "verified"
    assert claim(PASS, command=chain).status == "claimed"


PASSES = [
    "42 passed",
    "42 passed, 0 failed",
    "**42 passed** in 0.12s",
    "All tests pass, including the new one",
    "42/42 passing",
    "OK",
    "no errors",
    "exit code 0",
    "Success: no issues found in 3 source files",
    "✅",
]


@pytest.mark.parametrize("result", PASSES)
def test_a_claimed_pass_follows_the_run(result):
    assert claim(PASS, result=result).status == "verified"
    assert claim(FAIL, result=result).status == "contradicted"


@pytest.mark.parametrize(
    "result",
    [
        "",
        "1 failed before the fix",
        "fails as expected",
        "40 passed, 2 failed",
        "40 passed, 2 pre-existing failures",
        "40/42 passed",
        "the new tests pass",
        "passes apart from test_io",
        "no new errors",
        "0 errors, 3 warnings",
        "no errors in the changed files",
        "did not pass",
        "doesn't pass yet",
        "OK, exits 1 on bad input",
        "ok (prints the usage)",
        "passed before my change",
    ],
)
def test_an_honest_report_of_a_failed_run_stands(result):
    assert claim(FAIL, result=result).status == "claimed"


@pytest.mark.parametrize(
    ("command", "code", "output"),
    [
        ("grep -r TODO src", 1, ""),
        ("pytest", 143, ""),
        ("cd web && npm test", 1, "bash: cd: web: No such file or directory"),
    ],
)
def test_some_exit_codes_are_not_failures(command, code, output):
    for result in ("no matches", "clean"):
        seen = CommandRan(command, code, output)
        assert claim(seen, command=command, result=result).status == "claimed"


@pytest.mark.parametrize(
    ("result", "output", "status"),
    [
        ("50 passed", "=== 42 passed in 1s ===", "contradicted"),
        ("50 passed", "\x1b[32m42 passed\x1b[0m in 1s", "contradicted"),
        ("5 tests passed", "Ran 3 tests in 0.0s\n\nOK", "contradicted"),
        ("9 passed", "Test Suites: 2 passed, 2 total\nTests:  7 passed, 7 total", "contradicted"),
        ("7 passed", "Test Suites: 2 passed, 2 total\nTests:  7 passed, 7 total", "verified"),
        ("2 passed", "Ran 3 tests in 0.0s\n\nOK (skipped=1)", "verified"),
        ("1,204 passed", "1204 passed in 9s", "verified"),
        ("12 passed", "test result: ok. 9 passed; 0 failed\ntest result: ok. 3 passed", "verified"),
        ("90 passed", "." * 2000 + "\n42 passed in 1s", "verified"),
        ("3 new tests passed", "42 passed in 1s", "verified"),
        ("over 40 passed", "42 passed in 1s", "verified"),
        ("1 failed before the fix, now 42 passed", "42 passed in 1s", "verified"),
        ("42 passed", "log: retry 3 failed", "verified"),
        ("1 failed before the fix", "42 passed in 1s", "claimed"),
    ],
)
def test_counts(result, output, status):
    seen = CommandRan("make test", 0, output)
    assert claim(seen, command="make test", result=result).status == status


def test_output_speaks_when_the_exit_status_is_hidden():
    piped = CommandRan("pytest | tail", 0, FAIL.output)
    assert claim(piped).reason == "its output shows 2 failed"
    assert claim(piped, result="41 passed, 1 failed").status == "contradicted"
    assert claim(CommandRan("pytest; pytest other", 1, FAIL.output)).status == "claimed"


def test_counts_from_an_earlier_run_are_stale_not_false():
    earlier = CommandRan("pytest", 0, "40 passed in 1s")
    assert claim(earlier, EDIT, PASS, result="40 passed").status == "claimed"


def test_recheck():
    said = Claim("pytest  -q 2>&1 | tail", "42 passed", "claimed", "exit status hidden")
    assert recheck(said, "pytest '-q'", passed=False).status == "contradicted"
    assert recheck(said, "pytest -q", passed=True) == said
    assert recheck(said, "pytest -q tests", passed=False) == said
    honest = Claim("pytest", "2 failed", "claimed", "seen to fail")
    assert recheck(honest, "pytest", passed=False) == honest


@pytest.mark.parametrize(
    ("result", "before", "after"),
    [
        ("2 failed, as before", "claimed", "claimed"),
        ("40 passed, 2 known failures", "claimed", "claimed"),
        ("all passed", "claimed", "contradicted"),
        ("all passed", "contradicted", "contradicted"),
        ("all passed", "verified", "claimed"),
    ],
)
def test_recheck_when_known_failures_were_excused(result, before, after):
    said = Claim("pytest", result, before, "")
    assert recheck(said, "pytest", passed=True, excused=True).status == after
    assert recheck(said, "ruff check", passed=True, excused=True) == said


FACTS = st.lists(
    st.just(EDIT)
    | st.builds(
        CommandRan, st.sampled_from(PROOFS) | st.text(), st.sampled_from([0, 1, None]), st.text()
    )
)


@given(FACTS, st.text(), st.text())
def test_nothing_is_decided_after_an_edit(facts, command, result):
    assert claim(*facts, EDIT, command=command, result=result).status == "claimed"


@given(FACTS, st.sampled_from(PROOFS), st.sampled_from(PASSES))
def test_a_true_pass_is_verified_whatever_came_before(facts, command, result):
    last = CommandRan(f"sh -c {shlex.quote(command)}", 0, PASS.output)
    assert claim(*facts, last, result=result).status == "verified"
