"""Reads what an agent says a command gave, and what a test runner printed.

A contradiction sends work back, so whatever is hedged or unusual is read as saying nothing.
"""

import re
from typing import NamedTuple

from acc.reading.arguments import names

MAX_RESULT = 2000
_TAIL = 8000

_NO_TROUBLE = re.compile(
    r"\b(?:0|no|zero|without)(?: (?:tests?|type|lint))?"
    r" (?:fail(?:ed|ing|ures?)?|errors?|warnings?|issues|problems|regressions|violations)\b"
    r"|\b(?:fail(?:ed|ures)?|errors|warnings) ?[:=] ?0\b"
    r"|\b(?:exit(?:s|ed)?|rc)(?: with)?(?: code| status)?[ :=]+0\b|[✓✔✅]"
)
_TROUBLE = re.compile(
    r"(?<![a-z])(?:fail|error|crash|broke|timed? ?out|panic|abort|reject|refus|rais|denied|unable"
    r"|cannot|non-?zero|except|traceback|red\b|not\b|(?:exit|rc\b|status\b|code\b)\D{0,14}[1-9])"
    r"|n['\u2019]t\b|[✗✘❌]"
)
_OTHER_RUN = re.compile(
    r"\b(?:before|previous\w*|earlier|initial\w*|original\w*|first|baseline|was|were|until|without"
    r"|on (?:main|master)|revert\w*|stash\w*)\b"
)
_HEDGE = re.compile(
    r"\b(?:but|only|apart|aside|other|otherwise|expected|pre-?existing|unrelated|flaky|known|below"
    r"|threshold|when|if|should|would|locally|remain\w*)\b"
)
_SUCCESS = names(
    "pass passes passed passing ok okay success successful succeeded succeeds green clean"
)
_FILLER = names("""
    all the test tests check checks suite suites spec specs case cases file files source build is
    are now in of and with found ran total s ms sec seconds skipped successfully completed
    everything
""")
_NUMBER = r"(?<![\w.,~/+-])(\d{1,3}(?:,\d{3}){1,2}|\d{1,9})"
_COUNT = re.compile(
    rf"(?<!over )(?<!about )(?<!least ){_NUMBER}(?:(?:/| of | out of )(\d{{1,9}}))?"
    r"(?: tests?)? (pass|fail)(?:ed|ing|ures?)?\b"
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SUMMARY = re.compile(r"[\W_]*+(?:tests:? ++|test result: \w+\. )?\d++ (?:pass|fail)(?:ed|ing)\b")
_UNITTEST = re.compile(r"^ran (\d{1,9}) tests? in .*\n\s*+(?:ok|failed)\b(.*)", re.M)


class Summary(NamedTuple):
    passed: int
    failed: int
    total: int


def says_passed(result: str) -> bool:
    """Whether it plainly claims that the whole command succeeded."""
    text = _text(result)
    if len(result) > MAX_RESULT or admits_failure(result) or is_about_another_run(result):
        return False
    if _HEDGE.search(text):
        return False
    opening = set(re.findall("[a-z]+", re.split(r"[,;(\n—]| - |\. |including", text)[0]))
    # After "42 passed" anything may follow; after a bare "ok" it may be what was meant by it.
    words = opening if re.search("pass", " ".join(opening)) else set(re.findall("[a-z]+", text))
    return bool(words & _SUCCESS) and words <= _SUCCESS | _FILLER


def admits_failure(result: str) -> bool:
    text = _text(result)
    short = any(whole and _int(part) < int(whole) for part, whole, _ in _COUNT.findall(text))
    return short or bool(_TROUBLE.search(text))


def mentions_success(result: str) -> bool:
    return not _SUCCESS.isdisjoint(re.findall("[a-z]+", _text(result)))


def is_about_another_run(result: str) -> bool:
    return bool(_OTHER_RUN.search(_text(result)))


def counts(result: str, kind: str) -> set[int]:
    """The numbers that it gives for "pass" or for "fail"."""
    return {_int(n) for n, _, word in _COUNT.findall(result[:MAX_RESULT].lower()) if word == kind}


def summaries(output: str) -> list[Summary]:
    """The totals that test runners printed. Counts elsewhere in a line are just logging."""
    text = _COLOUR.sub("", output[-_TAIL:]).lower()
    found = [_unittest(int(ran), notes) for ran, notes in _UNITTEST.findall(text)]
    for line in filter(_SUMMARY.match, text.splitlines()):
        passed, failed = (max(counts(line, kind), default=0) for kind in ("pass", "fail"))
        others = sum(map(int, re.findall(r"\b(\d{1,9}) (?:skipped|xfailed|ignored|todo)", line)))
        found.append(Summary(passed, failed, passed + failed + others))
    return found


def _unittest(ran: int, notes: str) -> Summary:
    noted = {name: int(n) for name, n in re.findall(r"([a-z][a-z ]{0,30})=(\d{1,9})", notes)}
    return Summary(
        ran - sum(noted.values()), noted.get("failures", 0) + noted.get("errors", 0), ran
    )


def _text(result: str) -> str:
    return _NO_TROUBLE.sub(" ok ", result[:MAX_RESULT].lower())


def _int(number: str) -> int:
    return int(number.replace(",", ""))
