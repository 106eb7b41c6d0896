"""One run of a check, and which of its results belong to which test in the source."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from acc.reading import tallies
from acc.reading.junit import Status
from acc.reading.suites.change import words
from acc.reading.suites.outline import Case

_NOTHING = re.compile(
    r"(?m)^(?:=* ?no tests ran|Ran 0 tests|running 0 tests|No test(?:s| files) found|. tests 0$"
    r"| *0 passing)|\[no test(?: files|s to run)\]"
)
_FAILURE = re.compile(
    r"(?m)^[ \t]*(?:(?:FAIL|ERROR|FAILED|--- FAIL):? +|not ok \d+ - |[✖\u00d7✕●] )(.+)"
    r"|^test (\S+) \.\.\. FAILED"
)
_MISSING = re.compile(
    r"ImportError|ModuleNotFoundError|AttributeError|NameError|is not a (?:function|constructor)"
    r"|is not defined|does not provide an export|Cannot find|undefined: |cannot find|unresolved"
)


@dataclass
class Run:
    passed: bool
    tests: dict[str, Status] | None
    log: str

    @cached_property
    def executed(self) -> int | None:
        """How many tests ran, or None if nothing says."""
        if self.tests is not None:
            # Node reports a file that declared no test as a test that passed.
            real = (s for id, s in self.tests.items() if not re.fullmatch(r"/\S+\.\w?[jt]s", id))
            return sum(status in ("passed", "failed") for status in real)
        if tally := tallies.tally(self.log):
            return tally.passed + tally.failed
        return 0 if _NOTHING.search(self.log) else None

    @cached_property
    def failures(self) -> set[str]:
        """Whatever the exit code says."""
        if self.tests is not None:
            return {id for id, status in self.tests.items() if status in ("failed", "broken")}
        tally = tallies.tally(self.log)
        return {f"{tally.failed} in its log"} if tally and tally.failed else set()

    @cached_property
    def blames_a_test(self) -> bool:
        tally = tallies.tally(self.log)
        return not self.passed and bool(tally.failed if tally else _FAILURE.search(self.log))

    @cached_property
    def missing(self) -> set[str]:
        """The words of the errors that say that a name or a module does not exist."""
        lines = (line for line in self.log.splitlines() if _MISSING.search(line))
        return {word for line in lines for word in words(line)}

    def named_failures(self, cases: Iterable[Case]) -> list[Case]:
        """From the log, for want of a report."""
        by_title = defaultdict(list)
        for case in cases:
            by_title[tuple(words(case.titles[-1]))].append(case)
        lengths, found = {len(title) for title in by_title} - {0}, dict[Case, None]()
        for match in _FAILURE.finditer(self.log):
            said = words((match[1] or match[2])[:400])
            for title in (tuple(said[at : at + n]) for n in lengths for at in range(len(said))):
                found |= dict.fromkeys(by_title.pop(title, ()))
        return list(found)


def family(id: str) -> str:
    """A test's id, without its parameters, subtest or number."""
    id = re.sub(r" \(\d+\)$", "", id)
    return re.sub(r"(::\w+)[\[/].*", r"\1", id)


class Index:
    """A report's id ends with a test's titles, and may begin with its file."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._cases: dict[tuple[str, tuple[str, ...]], Case] = {}
        for case in cases:
            *folders, name = case.path.split("/")
            titles, stem = tuple(words(" ".join(case.titles))), name.removesuffix(".py")
            parent = "".join(words("".join(folders[-1:]))[-1:])
            places = [" ".join([parent, *words(stem)]), " ".join(words(stem))]
            if name.endswith((".go", ".rs")):
                places = ["*"]
            elif not name.endswith(".py"):
                places.append("")  # Jest and Node name no file.
            for place in places:
                self._cases.setdefault((place, titles), case)

    def find(self, id: str) -> Case | None:
        said = words(family(id))
        for at in range(len(said)):
            titles, head = tuple(said[at:]), said[:at]
            places = [" ".join(head[start:]) for start in range(max(at - 6, 0), at)] or [""]
            for place in [*places, "*"] if "::" in id else places:
                if case := self._cases.get((place, titles)):
                    return case
        return None
