"""Test reports on their way out of a check, and the verdict that follows from them."""

import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.runtimes import channel, steps
from acc.runtimes.workshop import tests_file as file_beside
from tests.runtimes.bench import SECRET

KNOWN = {"reports": ("junit.xml",), "known_failures": ("old",)}


def xml(**results):
    cases = (f'<testcase name="{name}"><{tag}/></testcase>' for name, tag in results.items())
    return f"<testsuite>{''.join(cases)}</testsuite>"


def writes(path="junit.xml", code=1, **results):
    """One step that behaves as a test runner does."""
    return f"sh -c 'echo \"$0\" > \"$1\"; exit {code}' '{xml(**results)}' '{path}'"


OLD = writes(old="failure")


def test_reports_come_out_and_known_failures_are_excused(bench):
    bench.commit({"app/a.xml": xml(old="failure"), "app/b.xml": xml(**{SECRET: "ok"})})
    command = f"mkdir 'o u;t' && cp *.xml 'o u;t' && {writes(later='skipped')}"
    reports = ("o u;t/*.xml", "o u;t/[a].xml", "junit.xml")

    outcome = bench.run(command, **KNOWN | {"reports": reports}, folder="app")

    assert (outcome.passed, outcome.known) == (True, ("old",))
    assert outcome.detail == "exit code 1; 1 known failure excused"
    kept = file_beside(bench.log_file).read_text()
    assert json.loads(kept) == outcome.tests
    assert sorted(outcome.tests.values()) == ["failed", "passed", "skipped"]
    assert SECRET not in kept
    assert bench.lines == []


def test_a_committed_or_prepared_report_does_not_count(bench):
    bench.commit({"junit.xml": xml(old="failure"), "link.xml": Path("junit.xml")})
    settings = KNOWN | {"reports": ("*.xml",), "prepare": writes("left.xml", 0, old="failure")}

    outcome = bench.run("false", **settings)

    assert (outcome.passed, outcome.tests) == (False, {})
    assert outcome.detail == "exit code 1; no report was written at *.xml"


@pytest.mark.parametrize(
    "bench", ["sandbox", pytest.param("container", marks=pytest.mark.real)], indirect=True
)
def test_reports_are_read_up_to_the_limit(bench):
    def run(size):
        text = f"'<testsuite>' + ' ' * {size} + '<testcase/></testsuite>'"
        return bench.run(f'python3 -c "print({text})" > junit.xml; exit 3', reports=("junit.xml",))

    assert run(channel.MAX_REPORTS - 1000).tests == {"unnamed": "passed"}
    assert run(channel.MAX_REPORTS).detail == "exit code 3; the reports are over 32 MiB"


@pytest.mark.parametrize(
    ("command", "passed", "words"),
    [
        (f"true &&\n  {OLD} # the tests", True, "1 known failure excused"),
        (f"false || true && {OLD} 2>&1", True, "1 known failure excused"),
        (writes(code=0, old="ok"), True, "now passing: old"),
        (writes(code=0, other="ok"), True, "but not run: old"),
        (writes(old="failure", new="error"), False, "1 new failure: new; 1 known failure"),
        (writes(new="failure") + " | cat", False, "exit code 0; 1 new failure: new"),
        (writes(old="ok"), False, "names no failure"),
        (writes(code=2, old="failure"), False, "only exit code 1"),
        (writes(code=137, old="failure"), False, "only exit code 1"),
        (f"{OLD} && true", False, "last step never ran"),
        (f"{OLD} >out && true | cat", False, "last step never ran"),
        (f"{OLD}; false", False, "not a plain chain"),
        (f"{OLD} || false", False, "not a plain chain"),
        (f"({OLD} && true)", False, "not a plain chain"),
        (f"{OLD} --bail=1", False, "stop at a failure"),
        (f"{OLD} --bail=0", True, "excused"),
        (f"echo '  \x1b[1m● Test suite failed to run' && {OLD}", False, "did not load"),
        (f"echo 'Vitest caught 1 unhandled error during' && {OLD}", False, "outside any test"),
        ("echo '<testsuite>' > junit.xml && false", False, "junit.xml cannot be read"),
        ("mkfifo junit.xml && false", False, "no report was written"),
    ],
)
def test_only_known_failures_in_a_whole_run_are_excused(sandbox, command, passed, words):
    outcome = sandbox.run(command, **KNOWN)
    assert outcome.passed == passed
    assert words in outcome.detail


def test_a_time_out_is_not_excused(sandbox):
    outcome = sandbox.run(f"! {OLD} && sleep 99", **KNOWN, timeout=0.3)
    assert (outcome.passed, outcome.detail) == (False, "timed out after 0.3 s")


@pytest.mark.parametrize(
    ("files", "passed", "words"),
    [
        ({}, True, "1 known failure excused"),
        ({"pytest.ini": "[pytest]\naddopts = -x\n"}, False, "the run stopped at a failure"),
        ({"test_b.py": "import gone\n"}, False, "did not load: test_b"),
        ({"test_b.py": "import os\ndef test(): os._exit(1)\n"}, False, "no report"),
    ],
)
def test_with_pytest(sandbox, files, passed, words):
    sandbox.commit({"test_a.py": "def test_old(): assert 0\ndef test_fine(): pass\n", **files})
    outcome = sandbox.run(
        "python -m pytest -q --junitxml=junit.xml",
        **KNOWN | {"known_failures": ("test_a::test_old",)},
        toolchain=(sys.prefix, sys.base_prefix),
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    )
    assert outcome.passed == passed, sandbox.log
    assert words in outcome.detail


STEPS = st.sampled_from(["a", "é '&&'", "b $(c && d)", "X=1 e >f 2>&1", "g | h", "i 2>&1 | j"])


@given(st.lists(STEPS | st.just("(k && l)"), max_size=4), STEPS, st.sampled_from([" ", "\n"]))
def test_the_last_step_of_any_chain_is_found(first, last, space):
    command = f" &&{space}".join([*first, last])
    head, tail = steps.split(command)
    assert (head + tail, tail.strip()) == (command, last)


@given(st.lists(st.sampled_from([b"acc-exit 0\n", b"acc-last-step\n", b"<a/>"])), st.data())
def test_no_report_passes_for_a_receipt_wherever_the_stream_is_cut(pieces, data):
    content = b"".join(pieces)
    stream = b"\0acc-report 0\0./a.xml\0" + content + b"\0acc-exit 1\n"
    cut = data.draw(st.integers(0, len(stream) - 2))
    found = channel.Channel()

    found.feed(stream[:cut])
    assert found.exit_code() is None
    found.feed(stream[cut:])
    assert (found.exit_code(), found.reached_last_step()) == (1, False)
    assert found.reports() == [(0, "a.xml", content)]


# What Go 1.26 printed for a module with a package of each kind.
GO_EVENTS = (Path(__file__).parents[1] / "reading/reports/go-test.jsonl").read_text()


def test_go_reports_in_its_output_and_the_log_stays_plain(sandbox):
    sandbox.commit({"events": GO_EVENTS})

    outcome = sandbox.run("sh -c 'echo go: note; cat events; exit 1'", reports=("go test -json",))

    assert {id.removeprefix("example.com/shop/"): end for id, end in outcome.tests.items()} == {
        "boom": "broken",
        "boom::TestPanics": "failed",
        "broken": "broken",
        "cart::TestAdds": "passed",
        "cart::TestLater": "skipped",
        "cart::TestRounds": "failed",
        "cart::TestRounds/down": "failed",
        "cart::TestRounds/up": "passed",
        "quits": "broken",
        "quits::TestQuits": "broken",
    }
    assert not outcome.complete
    for words in ("go: note", "undefined: nope", "got 3", "panic: no", "last words"):
        assert words in sandbox.log
    assert not any(words in sandbox.log for words in ('"Action"', "quiet", "=== RUN"))


def test_known_go_failures_are_excused_only_with_gos_events(sandbox):
    cart = [line for line in GO_EVENTS.splitlines(keepends=True) if "shop/cart" in line]
    sandbox.commit({"events": "".join(cart), "cut": "".join(cart[:-1])})
    known = tuple(f"example.com/shop/cart::TestRounds{sub}" for sub in ("", "/down"))
    settings = {"reports": ("go test -json",), "known_failures": known}

    assert sandbox.run("sh -c 'cat events; exit 1'", **settings).passed
    assert not sandbox.run("sh -c 'cat cut; exit 1'", **settings).passed
    assert "nothing from `go test -json`" in sandbox.run("false", **settings).detail
