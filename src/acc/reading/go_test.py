"""Reads `go test -json` as it comes: each test's status, and the text that people expect."""

from collections import defaultdict
from collections.abc import Callable

import msgspec

from acc.reading import junit
from acc.reading.junit import Status, Unreadable

LONGEST_LINE = 2**20
MOST_HELD = 8 * 2**20
MAX_TESTS = 500_000

_ENDINGS: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_PROGRESS = ("=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME ")

Key = tuple[str, str]
"""A package and a test. The test is empty for the package itself."""


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""


class Stream:
    def __init__(self) -> None:
        self._rest = b""
        self._statuses: dict[Key, Status] = {}
        self._panicked: set[str] = set()
        self._held: defaultdict[Key, list[str]] = defaultdict(list)
        self._held_size = 0

    def feed(self, chunk: bytes) -> bytes:
        """What to log. As without `-v`, that leaves out the output of tests that pass."""
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        shown = b"".join(map(self._line, lines))
        if len(self._rest) > LONGEST_LINE:
            shown, self._rest = shown + self._rest, b""
        return shown

    def finish(self) -> bytes:
        """The output of the tests that never ended."""
        return "".join(map(self._release, list(self._held))).encode() + self._rest

    def tests(self, redact: Callable[[str], str] = str) -> dict[str, Status]:
        if not self._statuses:
            raise Unreadable("the output holds nothing from `go test -json`")
        if len(self._statuses) > MAX_TESTS:
            raise Unreadable(f"the output names over {MAX_TESTS:,} tests")
        found = [(f"{p}::{test}", status) for (p, test), status in self._statuses.items() if test]
        explained = {p for (p, test), end in self._statuses.items() if test and end == "failed"}
        for (package, test), status in self._statuses.items():
            # After a panic, the package's other tests never ran.
            is_whole = package in explained and package not in self._panicked
            if not test and (status == "broken" or (status == "failed" and not is_whole)):
                found.append((package, "broken"))
        return junit.by_id(found, redact)

    def _line(self, line: bytes) -> bytes:
        try:
            event = msgspec.json.decode(line, type=_Event)
        except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
            return line + b"\n"
        return self._event(event).encode()

    def _event(self, event: _Event) -> str:
        key = (event.package, event.test)
        if not event.package or len(self._statuses) > MAX_TESTS:
            return event.output
        self._statuses.setdefault(key, "broken")  # until it ends
        if event.output.startswith("panic: "):
            self._panicked.add(event.package)
        if ending := _ENDINGS.get(event.action):
            # With `-count`, a test ends several times.
            if self._statuses[key] != "failed":
                self._statuses[key] = ending
            output = self._release(key)
            return output if ending == "failed" else ""
        if not event.output or event.output.startswith(_PROGRESS) or event.output == "PASS\n":
            return ""
        if not event.test or self._held_size > MOST_HELD:
            return self._release(key) + event.output
        self._held[key].append(event.output)
        self._held_size += len(event.output)
        return ""

    def _release(self, key: Key) -> str:
        text = "".join(self._held.pop(key, ()))
        self._held_size -= len(text)
        return text
