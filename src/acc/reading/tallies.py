"""A test runner's totals, from the end of what a command printed.

For display only. `results` reads what may count against a claim, and is stricter.
"""

import re
from collections import Counter
from collections.abc import Callable

from acc.core.transcript import TestsRan

_END = 4000
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]|\r")
_N = r"\d{1,9}"
_KINDS = {
    word: kind
    for kind, words in {
        "passed": ("passed", "passing", "pass", "xpassed"),
        "failed": (
            *("failed", "failing", "fail", "failures", "error", "errors"),
            *("cancelled", "unexpected successes"),
        ),
        "skipped": (
            *("skipped", "ignored", "pending", "todo"),
            *("xfailed", "expected fail", "expected failures"),
        ),
    }.items()
    for word in words
}
_NUMBER_FIRST = re.compile(rf"({_N}) ([a-z]+(?: fail\b)?)")
_WORD_FIRST = re.compile(rf"([a-z]+(?: [a-z]+)?)[ =]({_N})")
_PYTEST = rf"{_N} (?:(?:subtests )?x?(?:passed|failed)|skipped|deselected|warnings?|errors?|rerun)"

Counts = Counter[str]


def tally(output: str) -> TestsRan | None:
    """The last summary counts. Some runners print their failures after it."""
    text = _COLOUR.sub("", output[-_END:])
    found = [(each, read) for pattern, read in _RUNNERS for each in pattern.finditer(text)]
    if not found:
        return None
    last, read = max(found, key=lambda pair: pair[0].end())
    counts = read(last)
    ran = TestsRan(counts["passed"], counts["failed"], counts["skipped"])
    return None if ran == TestsRan(0, 0, 0) else ran


def _sum(pairs: list[tuple[str, str]]) -> Counts:
    counts = Counts()
    for number, word in pairs:
        if word in _KINDS:
            counts[_KINDS[word]] += int(number)
    return counts


def _numbers_first(summary: re.Match[str]) -> Counts:
    return _sum(_NUMBER_FIRST.findall(summary[0]))


def _words_first(summary: re.Match[str]) -> Counts:
    return _sum([(number, word) for word, number in _WORD_FIRST.findall(summary["counts"] or "")])


def _unittest(summary: re.Match[str]) -> Counts:
    counts = _words_first(summary)
    # Each subtest that fails is counted, so there can be more failures than tests.
    counts["passed"] = max(int(summary["ran"]) - counts.total(), 0)
    return counts


def _cargo(summary: re.Match[str]) -> Counts:
    """There is a summary for each target."""
    return sum(map(_numbers_first, summary.re.finditer(summary.string)), Counts())


def _go(summary: re.Match[str]) -> Counts:
    """Packages, since it prints no totals of tests."""
    verdicts = summary.re.findall(summary.string)
    # The package that failed may be above what we have of the output.
    ends_badly = "FAIL" in summary.string[summary.end() :].split("\n")
    return Counts(passed=verdicts.count("ok  "), failed=verdicts.count("FAIL") or int(ends_badly))


_READERS: dict[str, Callable[[re.Match[str]], Counts]] = {
    rf"(?:=+ )?{_PYTEST}(?:, {_PYTEST})* in [\d.]+s(?: \([\d:]+\))?(?: =+)?": _numbers_first,
    rf"Ran (?P<ran>{_N}) tests? in [\d.]+s\n\n(?:OK|FAILED)(?: \((?P<counts>.*)\))?": _unittest,
    rf" *Tests  {_N} [a-z ]+(?:\| {_N} [a-z ]+)*\({_N}\)": _numbers_first,  # Vitest
    rf"Tests: +(?:{_N} [a-z]+, )+{_N} total": _numbers_first,  # Jest
    rf" *{_N} passing \({_N}m?[smh]\)(?:\n +{_N} (?:pending|failing))*": _numbers_first,  # Mocha
    rf"[#\u2139] tests {_N}(?P<counts>(?:\n[#\u2139] [a-z]+ {_N})+)": _words_first,  # node:test
    rf"test result: (?:ok|FAILED)\. {_N} passed; .*": _cargo,
    r"(ok  |FAIL)\t\S+\s(?:[\d.]+s|\(cached\)|\[\w+ failed\]).*": _go,
}
_RUNNERS = [(re.compile(f"^{source}$", re.MULTILINE), read) for source, read in _READERS.items()]
