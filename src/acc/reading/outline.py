"""An issue's body as its headings, list items and lines of prose, however it was typed."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from markdown_it.token import Token

from acc.reading import markdown

BOLD, PLAIN = 7, 8
"""The ranks below the six of headings."""
BOX = r"\\?\[(?P<tick>[ xX]?)\\?\](?!\()"

_MARKER = re.compile(
    r"(?:[•◦‣·\u2013—]\s*+|(?:\*|\\?[-+]|\d{1,3}\\?[.)])\s++|\\?[-*+] ?(?=\\?\[)|-(?=\w))?"
    rf"(?P<box>{BOX}|[☐☑☒✅])?\s*+"
)
_BOLD = re.compile(
    r"(\*\*|__)[^*_]++\1:?|(?:\*\*|__)[^:]{1,38}:[*_]*|(?:<p>)?<(b|strong|u)>.*</\2>:?(?:</p>)?"
)
_LABEL = re.compile(r"[^:]{1,40}:[*_]*")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->")
_TAG = re.compile(r"</?[a-z][^<>]*+>", re.I)
_STRUCTURE = r"<!--|```|</?(?:details|summary|h[1-6]|li|[ou]l|pre|script|style|textarea)\b"
_HTML = re.compile(
    r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|<(pre|script|style|textarea)\b.*?(?:</\1>|\Z)"
    r"|<(?P<fold>/?details)\b"
    rf"|<(?P<tag>summary|h[1-6]|li)\b[^<>]*+>(?:\s*+<h[1-6]>)?(?P<inner>(?:(?!{_STRUCTURE}).)*+)"
    rf"|(?P<line>(?:(?!{_STRUCTURE})[^\n])++)",
    re.I | re.S,
)
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ :|-]++")
_COUNTER = re.compile(r"\d*\.?|\[[ xX]?\]")
_GHERKIN = re.compile(r"\s*+(?:Feature:|Scenario\b|Given )")
_SCENARIO = re.compile(r"(?:Scenario(?: \w+)?|Example|Background|Rule):")
# An issue form fences the answer to a field that has `render`.
_RENDERED = ("markdown", "md", "text")


class Line(NamedTuple):
    text: str
    number: int
    kind: Literal["text", "row", "scenario", "detail", "rule", "summary", "unfold"] = "text"
    """A `detail` is a table's header or an item's later paragraph. An `unfold` ends a fold."""
    rank: int = PLAIN
    depth: int = 0
    """How many lists it is in."""
    boxed: bool = False
    fold: int = 0
    """How many `<details>` and task lists it is in."""


def lines(body: str, indented_code: bool = False) -> list[Line]:
    """People indent lists by accident, so by default that makes no code."""
    body = body.removeprefix("\ufeff").replace("\xa0", " ")
    return list(_Reader(indented_code).read(body))


def unmarked(text: str) -> str:
    return _MARKER.sub("", text, count=1)


def untagged(text: str) -> str:
    return " ".join(_TAG.sub("", text).split())


class _Reader:
    def __init__(self, indented_code: bool) -> None:
        self._indented_code = indented_code
        self._fold = 0

    def read(self, body: str, offset: int = 0) -> Iterator[Line]:
        tokens = markdown.blocks(body, self._indented_code)
        depth = 0
        for index, token in enumerate(tokens):
            start = offset + (token.map[0] if token.map else 0)
            before = tokens[max(index - 2, 0) : index]
            found: Iterator[Line] | list[Line] = []
            if token.tag == "li":
                depth += token.nesting
            elif token.type == "inline":
                found = _inline(token.content, start, depth, before)
            elif token.type == "html_block":
                found = (line for line in self._html(token.content, start) if not depth)
            elif token.type == "hr" and not depth:
                found = [Line("", start, "rule")]
            elif token.type == "fence" and not (depth or offset):
                is_answer = bool(before) and before[-1].type == "heading_close"
                found = self._fence(token, start + 1, is_answer)
            yield from (line._replace(fold=self._fold) if self._fold else line for line in found)

    def _fence(self, fence: Token, start: int, is_answer: bool) -> Iterator[Line]:
        info = fence.info.strip().lower()
        if info == "[tasklist]":
            self._fold += 1
            for line in self.read(fence.content, start):
                yield line._replace(kind="summary", rank=BOLD) if line.rank < BOLD else line
            yield self._unfold(start)
        elif is_answer and info in _RENDERED:
            yield from self.read(fence.content, start)
        elif info in ("gherkin", "feature", "cucumber") or (
            not info and _GHERKIN.match(fence.content)
        ):
            yield from _scenarios(fence.content, start)

    def _html(self, block: str, number: int) -> Iterator[Line]:
        """A block runs to the next blank line, so it may hold Markdown too."""
        position = 0
        for found in _HTML.finditer(block):
            number += block.count("\n", position, found.start())
            position, tag = found.start(), (found["tag"] or "").lower()
            text = untagged(found["inner"]) if tag else (found["line"] or "").strip()
            if found["fold"] and found["fold"].startswith("/"):
                yield self._unfold(number)
            elif found["fold"]:
                self._fold += 1
            elif tag == "summary":
                yield Line(text, number, "summary", BOLD)
            elif tag and tag != "li":
                yield Line(text, number, rank=int(tag[1]))
            elif heading := re.match(r"(#{1,6}) ", text):
                yield Line(text[heading.end() :], number, rank=len(heading[1]))
            elif (line := _line(text, number, depth=int(bool(tag)))).depth or line.rank == BOLD:
                yield line

    def _unfold(self, number: int) -> Line:
        self._fold = max(self._fold - 1, 0)
        return Line("", number, "unfold")


def _inline(content: str, start: int, depth: int, before: list[Token]) -> Iterator[Line]:
    texts = [line.strip() for line in _COMMENT.sub("", content).split("\n")]
    if before[-1].type == "heading_open":
        yield Line(texts[0], start, rank=int(before[-1].tag[1]))
    elif not depth:
        yield from _paragraph(texts, start)
    elif before[0].type == "list_item_open":
        yield from _item(texts, start, depth)
    else:
        yield Line(" ".join(texts), start, "detail", depth=depth)


def _paragraph(texts: list[str], start: int) -> Iterator[Line]:
    in_table = False
    for number, (text, below) in enumerate(zip(texts, [*texts[1:], ""], strict=True), start):
        if "|" in text and not in_table and _TABLE_RULE.fullmatch(below):
            in_table = True
            yield Line(text, number, "detail")
        elif in_table := in_table and "|" in text:
            cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", text.strip("|"))]
            cells = cells[1:] if _COUNTER.fullmatch(cells[0]) else cells
            yield Line(" | ".join(filter(None, map(unmarked, cells))), number, "row")
        else:
            yield _line(text, number)


def _item(texts: list[str], start: int, depth: int) -> Iterator[Line]:
    """Markdown runs a label, or an item with a mistyped bullet, into the item above it."""
    parts = texts[:1]
    for number, text in enumerate(texts[1:], start + 1):
        if unmarked(text) != text or _BOLD.fullmatch(text) or _LABEL.fullmatch(text):
            yield _line(" ".join(parts), start, depth)
            parts, start, depth = [], number, 0
        parts.append(text)
    yield _line(" ".join(parts), start, depth)


def _line(text: str, number: int, depth: int = 0) -> Line:
    marker = _MARKER.match(text)
    if marker and (depth or marker[0]):
        return Line(text[marker.end() :], number, depth=depth or 1, boxed=bool(marker["box"]))
    return Line(text, number, rank=BOLD if _BOLD.fullmatch(text) else PLAIN)


def _scenarios(gherkin: str, start: int) -> Iterator[Line]:
    """A step means nothing by itself, so each scenario makes one line."""
    scenarios: list[list[str]] = [[]]
    for text in map(str.strip, gherkin.split("\n")):
        if _SCENARIO.match(text):
            scenarios.append([])
        if text and not text.startswith(("#", "@", "Feature:")):
            scenarios[-1].append(text)
    return (Line(" ".join(steps), start, "scenario") for steps in scenarios if steps)
