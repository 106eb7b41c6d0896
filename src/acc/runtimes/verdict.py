"""Whether a check passed, given its exit code, its test reports and its known failures."""

import re

from msgspec import Struct

from acc.core.config import CheckSpec
from acc.core.quoting import listed
from acc.reading import go_test, junit
from acc.redaction import Redactor
from acc.runtimes import steps
from acc.runtimes.channel import GO_OUTPUT, MAX_REPORTS, Channel

TESTS_FAILED = 1

_FAIL_FAST = re.compile(
    r"(?<![\w-])(?:--?fail-?fast|--exitfirst|--stepwise|--(?:bail|max-?fails?)(?![= ]0))\b"
    r"|\b(?:pytest|PYTEST_ADDOPTS)\b[^&|\n]*?[\s=\"']-[qvsl]*x[qvsl]*\b"
)
# Test runners exit with 1 for these too, but leave them out of their reports.
_UNREPORTED = {
    "the run stopped at a failure": r"!+ (?:xdist\S+ )?(?:Interrupted|stopping after \d+ fail)",
    "a test worker crashed": r"\[gw\d+\] node down",
    "a test file did not load": r"● Test suite failed to run",
    "an error was raised outside any test": r"Vitest caught \d+ unhandled error",
    "coverage is too low": r"FAIL Required test coverage|ERROR: Coverage |Jest: .* threshold",
}


class Verdict(Struct, frozen=True):
    passed: bool
    detail: str
    tests: dict[str, junit.Status] = {}
    known: tuple[str, ...] = ()
    """The known failures that failed again."""
    complete: bool = False
    """The report accounts for the exit code, so its failures are all that is wrong."""
    timed_out: bool = False

    @property
    def failures(self) -> list[str]:
        return [id for id, status in self.tests.items() if status == "failed"]


def judge(
    spec: CheckSpec,
    code: int,
    channel: Channel,
    log: str,
    redactor: Redactor,
    go: go_test.Stream | None = None,
) -> Verdict:
    try:
        tests = junit.read(_reports(spec, channel), redactor.text)
        tests |= go.tests(redactor.text) if go else {}
    except junit.Unreadable as why:
        return Verdict(code == 0, redactor.text(f"exit code {code}; {why}"))
    listed_as_known = set(spec.known_failures)
    failures = [id for id, status in tests.items() if status == "failed"]
    known = [id for id in failures if id in listed_as_known]
    new = [id for id in failures if id not in listed_as_known]
    fixed = [id for id in spec.known_failures if tests.get(id) == "passed"]
    unseen = [id for id in spec.known_failures if tests.get(id, "skipped") == "skipped"]
    doubt = _doubt(spec, code, channel, log, tests) if code or failures else ""
    # Without a list, the exit code alone decides.
    passed = not (new or doubt) if spec.known_failures else code == 0
    parts = [
        f"exit code {code}",
        new and f"{_count(new, 'new failure' if listed_as_known else 'failure')}: {listed(new)}",
        known and _count(known, "known failure") + " excused" * passed,
        doubt and not passed and f"nothing can be excused, since {doubt}",
        fixed and f"known to fail, but now passing: {listed(fixed)}",
        unseen and f"known to fail, but not run: {listed(unseen)}",
    ]
    detail = "; ".join(part for part in parts if part)
    return Verdict(passed, detail, tests, tuple(known), complete=not doubt)


def _reports(spec: CheckSpec, channel: Channel) -> dict[str, bytes]:
    if channel.overflowed:
        raise junit.Unreadable(f"the reports are over {MAX_REPORTS >> 20} MiB")
    found = channel.reports()
    matched = {index for index, _, _ in found}
    unmatched = (glob for index, glob in enumerate(spec.reports) if index not in matched)
    if missing := [glob for glob in unmatched if glob != GO_OUTPUT]:
        raise junit.Unreadable(f"no report was written at {listed(missing)}")
    return {path: content for _, path, content in found}


def _doubt(
    spec: CheckSpec, code: int, channel: Channel, log: str, tests: dict[str, junit.Status]
) -> str:
    """Why more may be wrong than the failures that the report names."""
    if broken := [id for id, status in tests.items() if status == "broken"]:
        return f"these crashed or did not load: {listed(broken)}"
    if code > TESTS_FAILED:
        return f"only exit code {TESTS_FAILED} means that tests failed"
    if "failed" not in tests.values():
        return "the report names no failure"
    if steps.split(spec.command) is None:
        return "the command is not a plain chain of steps joined by &&"
    if not channel.reached_last_step():
        return "the command's last step never ran"
    if _FAIL_FAST.search("\n".join([spec.command, *map("=".join, spec.env.items())])):
        return "the command is set to stop at a failure"
    signs = (why for why, sign in _UNREPORTED.items() if re.search(rf"(?m)^ *(?:{sign})", log))
    return next(signs, "")


def _count(ids: list[str], noun: str) -> str:
    return f"{len(ids)} {noun}{'s' * (len(ids) != 1)}"
