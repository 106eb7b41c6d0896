"""Both versions of the files that a change touches, outlined."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from acc.reading.suites import languages, paths
from acc.reading.suites.outline import Assertion, Case, Outline

Kind = Literal[
    "no_tests_ran", "tests_removed", "tests_skipped", "tests_weakened", "test_setup_changed"
]


class Finding(NamedTuple):
    kind: Kind
    what: str
    subject: str


class Version:
    def __init__(self, files: Mapping[str, bytes | None]) -> None:
        """A file that is too large, or is no file, has None for its content."""
        self.files = {path: content or b"" for path, content in files.items()}
        self.outlines: dict[str, Outline] = {}
        self.unread: list[str] = []
        for path, content in files.items():
            if content is not None and (outline := languages.outline(path, content)):
                self.outlines[path] = outline
            elif paths.is_test_side(path) and languages.is_known(path):
                self.unread.append(path)
        self.cases = [case for each in self.outlines.values() for case in each.cases]
        self.tests = [case for case in self.cases if case.is_test]
        self._helpers: dict[tuple[str, str], Case] = {}
        for case in self.cases:
            if not case.is_test:
                self._helpers[case.path, case.titles[-1]] = case
                if not any(each.is_test for each in self.outlines[case.path].cases[-1:]):
                    self._helpers["", case.titles[-1]] = case

    def text(self, path: str) -> str:
        return self.files.get(path, b"").decode(errors="replace")

    def with_helpers(self, case: Case) -> list[Case]:
        """It, and the functions, fixtures and tables that it names."""
        named = (
            self._helpers.get((case.path, name)) or self._helpers.get(("", name))
            for name in sorted(case.names)
        )
        return [case, *(each for each in named if each and each is not case)]

    def values(self, case: Case) -> set[str]:
        return {value for each in self.with_helpers(case) for value in each.values}

    def assertions(self, case: Case) -> list[Assertion]:
        return [found for each in self.with_helpers(case) for found in each.assertions]

    def split(self, path: str) -> tuple[bytes, bytes]:
        """The code and the tests of a file that may hold both."""
        content, code, tests, at = self.files.get(path, b""), [], [], 0
        for start, end in self.outlines[path].inline if path in self.outlines else ():
            code.append(content[at:start])
            tests.append(content[start:end] + b"\n")
            at = end
        return b"".join([*code, content[at:]]).rstrip() + b"\n", b"".join(tests)

    @cached_property
    def interface(self) -> dict[str, set[tuple[str, str]]]:
        """Where each name of the code is defined, and with which parameters."""
        found = defaultdict(set)
        for path, outline in self.outlines.items():
            if not paths.is_test_side(path):
                for name, parameters in outline.definitions:
                    found[name].add((path, parameters))
        return dict(found)


class Change:
    def __init__(self, old: Version, new: Version, changed: list[str]) -> None:
        self.old = old
        self.new = new
        self.paths = changed
        self.test_side = [path for path in changed if paths.is_test_side(path)]
        self.mixed = [
            path
            for path in changed
            if path in old.files and path in new.files and path.endswith(".rs")
            if old.split(path)[1] != new.split(path)[1]
        ]
        self.added_names = new.interface.keys() - old.interface.keys() - {""}
        self.reshaped = {
            name
            for name, was in old.interface.items()
            if not all(_is_still_served(each, new.interface.get(name, set())) for each in was)
        } - {""}
        """Names that were renamed, moved or removed, or that take other parameters."""
        for path in old.files.keys() - new.files.keys():
            if languages.is_known(path) and not paths.is_test_side(path):
                self.reshaped.add(path.rpartition("/")[2].partition(".")[0])


def _is_still_served(old: tuple[str, str], now: set[tuple[str, str]]) -> bool:
    """A new parameter that has a default breaks no caller."""
    optional = rf"{re.escape(old[1])} (\* )?\w+ (\?|(: [^=]*)?=)"
    return old in now or any(path == old[0] and re.match(optional, new) for path, new in now)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text)
