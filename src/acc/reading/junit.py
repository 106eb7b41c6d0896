"""Reads test results from JUnit XML, which the code under test wrote and so may be anything."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from junitparser import Error, Failure, TestCase

from acc.core.quoting import one_line

Status = Literal["broken", "failed", "passed", "skipped"]
"""`broken` stands for tests that never ran: a file that did not load, or a package that crashed."""

MAX_ID = 300
MAX_ELEMENTS = 500_000
MAX_DEPTH = 30

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_GO_JUNIT_REPORT = ("Build error", "Runtime error", "No test result found")
_GO_CRASH = re.compile(r"^panic: |\[(?:build|setup) failed\]", re.MULTILINE)


class Unreadable(Exception):
    pass


class _Builder(TreeBuilder):
    elements = 0

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self.elements += 1
        if self.elements > MAX_ELEMENTS:
            raise ValueError(f"over {MAX_ELEMENTS:,} elements")
        return super().start(tag, attrs)

    def doctype(self, *declaration: object) -> None:
        raise ValueError("it has a DOCTYPE")  # whose entities could expand, or name files


def read(reports: Mapping[str, bytes], redact: Callable[[str], str] = str) -> dict[str, Status]:
    """Each test's status by its id, whatever order the tests ran in."""
    found: list[tuple[str, Status]] = []
    for path, content in reports.items():
        try:
            found += _cases(_parse(content), ())
        except (ParseError, ValueError, LookupError) as error:
            raise Unreadable(f"the report {path} cannot be read ({error})") from None
    return by_id(found, redact)


def by_id(found: Iterable[tuple[str, Status]], redact: Callable[[str], str]) -> dict[str, Status]:
    tests: dict[str, Status] = {}
    seen: Counter[str] = Counter()
    # Namesakes are numbered, failures first, so that one known failure never covers two.
    for name, status in sorted((_tidy(redact(id)), status) for id, status in found):
        id = name
        while id in tests:
            seen[name] += 1
            id = f"{name} ({seen[name] + 1})"
        tests[id] = status
    return tests


def _parse(content: bytes) -> Element:
    parser = XMLParser(target=_Builder())
    parser.feed(content)
    root: Element = parser.close()
    if root.tag not in ("testsuites", "testsuite"):
        raise ValueError("it is not JUnit XML")
    return root


def _cases(suite: Element, names: tuple[str, ...]) -> Iterator[tuple[str, Status]]:
    """Not junitparser's own walk, which leaves out the cases that Node puts outside any suite."""
    if len(names) > MAX_DEPTH:
        raise ValueError("its suites are nested too deeply")
    counted = sum(int(suite.get(total) or 0) for total in ("failures", "errors"))
    if counted > sum(each.tag in ("failure", "error") for each in suite.iter()):
        raise ValueError("it counts more failures than it names")
    if suite.tag == "testsuite":
        names = (*names, suite.get("name", ""))
    for child in suite:
        if child.tag == "testsuite":
            yield from _cases(child, names)
        elif child.tag == "testcase":
            case = TestCase.fromelem(child)  # type: ignore[no-untyped-call]
            yield _id(case, names), _status(case)


def _id(case: TestCase, suites: tuple[str, ...]) -> str:
    group, name = case.classname or "", case.name or ""
    if group == "test":  # Node calls every class that, and nests its suites instead.
        return " > ".join([*suites, name])
    return name if group in ("", name) else f"{group}::{name}"


def _tidy(id: str) -> str:
    return one_line("".join(c if c.isprintable() else " " for c in id), MAX_ID) or "unnamed"


def _status(case: TestCase) -> Status:
    faults = [each for each in case.result if isinstance(each, Failure | Error)]
    # Node's `todo` tests may fail without failing the run.
    if not faults or any(each.type == "todo" for each in case.result):
        return "skipped" if case.is_skipped else "passed"
    return "broken" if any(_never_ran(case, fault) for fault in faults) else "failed"


def _never_ran(case: TestCase, fault: Failure | Error) -> bool:
    name = case.name or ""
    is_file = _SCRIPT.search(name) and (name == case.classname or fault.message == "test failed")
    return bool(
        is_file  # Vitest, Node
        or fault.message == "collection failure"  # pytest
        or case.classname == "Test suite failed to run"  # Jest
        or name == "TestMain"  # gotestsum
        or fault.message in _GO_JUNIT_REPORT
        or _GO_CRASH.search(f"{name}\n{fault.text}")
    )
