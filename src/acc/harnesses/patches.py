"""An edit as a `Patch`, from whichever form its tool reports it in.

Only consoles make these. The engine would drop them, so its steps do not spend the time.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import Match, SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from acc.core.transcript import Patch
from acc.redaction import CUT

MOST_LINES = 2000
MOST_BYTES = 100_000
MOST_COMPARISONS = 200_000
NO_NEWLINE = "\\ No newline at end of file"

_HEADER_BYTES = 60
_HUNK = re.compile(
    r"^@@ -(\d{1,9})(,0)?\S* \+(\d{1,9})(,0)?\S* @@.*((?:\n[-+ \\].*)+)", re.MULTILINE
)


class Hunk(NamedTuple):
    old_before: int
    """How many lines of the old file come before it."""
    new_before: int
    lines: Iterable[str]
    """Each with its sign, and without its newline."""


def between(path: str, old: str, new: str) -> list[Patch]:
    if _is_cut(old) or _is_cut(new):
        if old and new:  # to compare two beginnings would show changes that were never made
            return [Patch(path, "", cut=True)]
        old, new = (text[: text.rfind("\n") + 1] for text in (old, new))
        return of_hunks(path, _compare(old, new), cut=True)
    return of_hunks(path, _compare(old, new))


def of_diff(path: str, diff: str) -> list[Patch]:
    """From one file's unified diff, whatever stands around its hunks."""
    hunks = (
        Hunk(int(old) - (not no_old), int(new) - (not no_new), body.split("\n")[1:])
        for old, no_old, new, no_new, body in _HUNK.findall(diff)
    )
    return of_hunks(path, hunks, cut=_is_cut(diff))


def of_hunks(path: str, hunks: Iterable[Hunk], *, cut: bool = False) -> list[Patch]:
    """Nothing, if there are none. The counts are ours, so they hold wherever the lines end."""
    shown: list[str] = []
    room = MOST_BYTES
    for hunk in hunks:
        kept: list[str] = []
        room, full = room - _HEADER_BYTES, False
        for line in hunk.lines:
            room -= len(line.encode()) + 1
            if full := room < 0 or len(shown) + 1 + len(kept) >= MOST_LINES:
                break
            kept.append(line)
        if kept:
            old, new = _span(hunk.old_before, kept, "-"), _span(hunk.new_before, kept, "+")
            shown += [f"@@ -{old} +{new} @@", *kept]
        if full:
            cut = True
            break
    return [Patch(path, "".join(f"{line}\n" for line in shown), cut)] if shown or cut else []


def _span(before: int, lines: list[str], sign: str) -> str:
    count = sum(line.startswith((" ", sign)) for line in lines)
    return f"{max(before, 0) + bool(count)},{count}"


def _is_cut(text: str) -> bool:
    """By the runner, which leaves its mark at the end."""
    return text.endswith("]") and CUT in text[-60:]


def _compare(old: str, new: str) -> Iterator[Hunk]:
    # Not `splitlines`, which also splits at characters that git does not.
    a, b = (re.findall(r".*\n|.+", text) for text in (old, new))
    for group in _Matcher(a, b).get_grouped_opcodes():
        parts = []
        for tag, i, i_end, j, j_end in group:
            same = tag == "equal"
            parts += [(" ", a[i:i_end])] if same else [("-", a[i:i_end]), ("+", b[j:j_end])]
        yield Hunk(group[0][1], group[0][3], _signed(parts))


def _signed(parts: list[tuple[str, list[str]]]) -> Iterator[str]:
    for sign, lines in parts:
        for line in lines:
            yield sign + line.removesuffix("\n")
            if not line.endswith("\n"):
                yield NO_NEWLINE


class _Matcher(SequenceMatcher[str]):
    """difflib is quadratic or worse. Past a budget, this one shows what is left as replaced."""

    b2j: dict[str, list[int]]

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new
        self._cost = [0, *accumulate(3 + len(self.b2j.get(line, ())) for line in old)]
        self._budget = MOST_COMPARISONS

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        assert ahi is not None and bhi is not None
        # Equal ends need no search, so one small change to a huge file is always found.
        most, size = min(ahi - alo, bhi - blo), 0
        while size < most and self._old[alo + size] == self._new[blo + size]:
            size += 1
        if size:
            return Match(alo, blo, size)
        while size < most and self._old[ahi - size - 1] == self._new[bhi - size - 1]:
            size += 1
        if size or (cost := self._cost[ahi] - self._cost[alo]) > self._budget:
            return Match(ahi - size, bhi - size, size)
        self._budget -= cost
        return super().find_longest_match(alo, ahi, blo, bhi)
