"""Which lines belong to a checklist's title. An extra criterion shows and a lost one does not,
so a doubtful list is kept.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile

from acc.reading import titles
from acc.reading.outline import BOLD, PLAIN, Line

_SHORT = re.compile(r".{1,40}(?<![.!?])")
_PLEDGE = re.compile(
    r"I(?:['\u2019]\w+| have| am)? (?:already )?(?:searched|checked|read|agree|willing)\b"
    r".*\b(?:duplicates?|issues|code of conduct|contribut\w+|PR|pull request)\b",
    re.I,
)


def is_label(lines: list[Line], index: int) -> bool:
    line = lines[index]
    if line.depth or line.kind not in ("text", "summary"):
        return False
    heads_list = index + 1 < len(lines) and lines[index + 1].depth > 0
    return line.rank < PLAIN or _has_colon(line) or bool(heads_list and _SHORT.fullmatch(line.text))


class Section:
    def __init__(self, lines: list[Line], title: int, has_text: bool) -> None:
        """`has_text` says that something stands beside the title."""
        self.lines: list[Line] = []
        self.end = title + 1
        self._title = lines[title]
        # With no heading or fold to bound it, a section ends where its lists do.
        self._is_open_ended = self._title.rank >= BOLD and self._title.kind != "summary"
        self._has_text = has_text
        self._first: Line | None = None
        self._groups: set[int] = set()
        """The ranks of the labels that have headed criteria."""
        self._aside: Line | None = None
        for head, body in self._parts(lines):
            if not self._add(head, body):
                break
            self.end += bool(head) + len(body)

    def _parts(self, lines: list[Line]) -> Iterator[tuple[Line | None, list[Line]]]:
        """Each label, rule or edge of a fold, with the lines up to the next."""
        head: Line | None = None
        body: list[Line] = []
        for index in range(self.end, len(lines)):
            line = lines[index]
            if self._is_beyond(line):
                break
            if line.kind in ("rule", "unfold") or is_label(lines, index) or _is_aside(line):
                yield head, body
                head, body = line, []
            else:
                body.append(line)
        yield head, body

    def _is_beyond(self, line: Line) -> bool:
        title = self._title
        if title.kind == "summary" and title.fold:
            return line.fold < title.fold
        return line.rank <= min(title.rank, BOLD - 1) or line.depth <= title.depth > 0

    def _add(self, head: Line | None, body: list[Line]) -> bool:
        """Returns whether the section goes on."""
        item = next((line for line in body if line.depth), None)
        if not head:
            return self._keep(body, is_group=False)
        boxed = next((line for line in body if line.boxed), item)
        if self._aside and self._is_within(self._aside, head, item):
            return True
        self._aside = None
        if item and item.depth > 1 and head.kind == "text" and self._first:
            # The label is a line of the item above, so it heads only what is nested there.
            rest = dropwhile(lambda line: _is_aside(head) and line.depth >= item.depth, body)
            return self._keep(list(rest), is_group=False)
        if self._ends_at(head, boxed, body):
            return False
        if self._sets_aside(head, boxed):
            self._aside = head
            return True
        is_group = head.kind in ("text", "summary")
        if is_group and (item or not body) and not titles.match(titles.INTRO, head.text):
            self._groups.add(head.rank)
        if head.kind == "text" and head.rank >= BOLD:
            body = [head, *body]
        return self._keep([line for line in body if not _PLEDGE.match(line.text)], is_group)

    def _keep(self, body: list[Line], is_group: bool) -> bool:
        listed = bool(self._first) and not is_group
        for line in body:
            if line.depth:
                listed, self._first = True, self._first or line
            elif listed and self._is_open_ended and line.kind != "scenario":
                return bool(self._groups)
            elif not titles.match(titles.INTRO, line.text) and not _has_colon(line):
                self._has_text = self._has_text or line.rank == PLAIN
            self.lines.append(line)
        return True

    def _ends_at(self, head: Line, item: Line | None, body: list[Line]) -> bool:
        if not self._is_open_ended or head.kind != "text":
            return False
        if _is_aside(head):
            return head.rank <= self._title.rank and head.rank not in self._groups
        if not self._first and head.rank == PLAIN:
            return self._has_text and _is_other(head)
        if any(titles.match(each, head.text) for each in (titles.EXACT, titles.SYNONYM)):
            return True
        if head.rank in self._groups:
            return not self._first and bool(body) and not item
        if _is_other(head):
            return True
        if not self._first:
            return self._has_text or (bool(body) and not item)
        # A label in the title's own style is the next title.
        is_lesser = head.rank == PLAIN and _has_colon(head)
        return not (
            item and is_lesser and self._is_alike(item) and (item.boxed or self._title.rank == BOLD)
        )

    def _sets_aside(self, head: Line, item: Line | None) -> bool:
        if _is_aside(head):
            return True
        if not self._first or head.kind in ("rule", "unfold"):
            return False
        is_peer, is_alike = head.rank in self._groups, self._is_alike(item)
        if not _is_other(head):
            return head.kind == "summary" and not (is_peer or is_alike)
        if head.kind == "summary" or self._is_open_ended:
            return not (is_peer and item and item.boxed)
        return not is_alike

    def _is_within(self, aside: Line, head: Line, item: Line | None) -> bool:
        if head.fold < aside.fold:
            return False
        if aside.kind == "summary" and aside.fold:
            return True
        if head.kind != "text" or head.rank > aside.rank:
            return True
        return not (head.rank in self._groups or self._is_alike(item))

    def _is_alike(self, item: Line | None) -> bool:
        """Whoever gave the first criteria boxes would give the others boxes too."""
        return not (self._first and self._first.boxed and item and not item.boxed)


def _has_colon(line: Line) -> bool:
    return line.text.rstrip("*_").endswith(":")


def _is_aside(line: Line) -> bool:
    is_prose = not line.depth and line.kind in ("text", "summary")
    return is_prose and bool(titles.match(titles.ASIDE, line.text))


def _is_other(line: Line) -> bool:
    return bool(titles.match(titles.OTHER, line.text))
