"""What a failure's log, a test's source and an issue's words say of whose failure it is."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from posixpath import basename

_VARYING = re.compile(r"\x1b\[[\d;]*m|/tmp/\S*|\b(?:0x)?[0-9a-f]{7,}\b|\d+(?:\.\d+)?(?: ?m?s\b)?")
_TROUBLE = re.compile(r"(?i:\b(?:fail|failed|error|panic|not ok)\b)|\w(?:Error|Exception)\b")
# Totals differ as soon as a test is added, and a passing test may have any word in its name.
_HARMLESS = re.compile(r"(?i)\bpass(?:ed)?\b|(?<!not )\bok\b|[✓✔]")
_TEST_NAME = re.compile(r"\b[Tt]est\w+")


def new_lines(log: str, other: str) -> list[str]:
    """The lines of `log` that `other` lacks, times, counts and addresses aside."""
    seen = set(map(_steady, other.splitlines()))
    lines = (line for line in log.splitlines() if line.strip() and not line.startswith("[acc] "))
    return list(dict.fromkeys(line for line in lines if _steady(line) not in seen))


def troubles(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if _TROUBLE.search(line) and not _HARMLESS.search(line)]


def tests_named(lines: Iterable[str]) -> list[str]:
    return sorted({name for line in lines for name in _TEST_NAME.findall(line)})


def is_about(words: str, test: str) -> bool:
    """Whether an issue's words name the test. A name that is an ordinary word needs backticks."""
    name = re.escape(own_name(test))
    is_odd = re.search(r"[_ .]|[a-z][A-Z]", own_name(test))
    return bool(re.search(rf"(?<!\w){name}(?!\w)" if is_odd else f"`{name}`", words))


def own_name(test: str) -> str:
    """As its source has it: without file, class, suites, parameters and Go's subtests."""
    name = re.sub(r"\[.*\]$| \(\d+\)$", "", test).rpartition("::")[2].rpartition(" > ")[2]
    return (name.partition("/")[0] if re.match(r"Test\w*/", name) else name) or test


def may_hold(path: str, test: str) -> bool:
    """Where an id names a file or a package, namesakes elsewhere are other tests."""
    group, named, _ = test.partition("::")
    if path.endswith(".go"):
        return not named or "/" not in path or basename(group) == path.split("/")[-2]
    return not named or basename(path).partition(".")[0] in re.split(r"[./]", group)


def definitions(source: str, test: str) -> list[str]:
    """Each block that starts at a line with the test's name, as far as its indentation goes."""
    name = own_name(test)
    # Jest joins the names of suites and tests with spaces.
    endings = [name[space.end() :] for space in re.finditer(" ", name)]
    if not any(each in source for each in (name, *endings)):
        return []
    quoted = (f"[\"'`]{re.escape(ending)}[\"'`]" for ending in endings)
    pattern = re.compile("|".join([rf"(?<!\w){re.escape(name)}(?!\w)", *quoted]))
    return list(_blocks([line for line in source.splitlines() if line.strip()], pattern))


def _blocks(lines: list[str], pattern: re.Pattern[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        if pattern.search(line):
            inside = re.compile(rf"\s{{{len(line) - len(line.lstrip())}}}[\s)]")
            yield "\n".join([line, *takewhile(inside.match, lines[number + 1 :])])


def _steady(line: str) -> str:
    return " ".join(_VARYING.sub("", line).split())
