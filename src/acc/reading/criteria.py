"""Finds the acceptance checklist in an issue's body."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

# People indent lists by accident, and the text is kept as it was typed.
_MARKDOWN = MarkdownIt("commonmark").disable(["code", "inline", "reference"])

# The first of these that has a list under it wins.
_TITLES = [
    re.compile(
        rf"[\W\d_]*+(?:{title})(?: ?\([^()]*+\))?(?:[\W_]*+$|[*_]*+ ?:[*_]*+ (?P<rest>.+))", re.I
    )
    for title in (
        r"acceptance(?:[ _-]++(?:criteri(?:a|on|as)|checklist|tests?|conditions))*",
        r"ACs?|(?:success |completion )?criteria|definition of done|DoD|done when",
    )
]
_MARKER = re.compile(
    r"(?:[•◦‣·\u2013—]\s*+|(?:[-*+]|\d{1,3}[.)])\s++|[-*+](?=\[)|-(?=\w))?"
    r"(?:\[[ xX]?\](?!\()|[☐☑☒✅])?\s*+"
)
_LABEL = re.compile(r"(\*\*|__)[^*_]++\1:?|[^:]{1,40}:[*_]*")
_ASIDE = re.compile(
    r"[\W_]*+(?:notes?|out of scope|non-goals|not in scope|references|links)[\W_]*+", re.I
)
_EMPTY = re.compile(r"[\W_]*+(?:no response|none|n/a|tbd|todo)?[\W_]*+", re.I)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->")
_BELOW_HEADINGS = 7


class _Line(NamedTuple):
    text: str
    rank: int = _BELOW_HEADINGS
    """A heading's level."""
    depth: int = 0
    """How many lists it is in."""


def parse(body: str) -> list[str]:
    lines = list(_lines(body.removeprefix("\ufeff").replace("\xa0", " ")))
    for title in _TITLES:
        index = 0
        while index < len(lines):
            line, index = lines[index], index + 1
            if match := title.match(line.text):
                section = list(_section(lines, index, line))
                if criteria := _criteria(section, match["rest"]):
                    return criteria
                index += len(section)
    return []


def _lines(body: str) -> Iterator[_Line]:
    """Each heading, list item and line of prose."""
    tokens = _MARKDOWN.parse(body)
    depth = 0
    for index, token in enumerate(tokens):
        if token.tag == "li":
            depth += token.nesting
        if token.type != "inline":
            continue
        first, *rest = [line.strip() for line in _COMMENT.sub("", token.content).split("\n")]
        if tokens[index - 1].type == "heading_open":
            yield _Line(first, rank=int(tokens[index - 1].tag[1]))
        elif not depth:
            yield from (_Line(_unmarked(x), depth=int(_unmarked(x) != x)) for x in (first, *rest))
        elif tokens[index - 2].type == "list_item_open":
            yield from _item(first, rest, depth)


def _item(first: str, rest: list[str], depth: int) -> Iterator[_Line]:
    """Markdown runs a label, or an item with a mistyped bullet, into the item above it."""
    parts = [first]
    for line in rest:
        if _unmarked(line) != line or _LABEL.fullmatch(line):
            yield _Line(_unmarked(" ".join(parts)), depth=depth)
            parts, depth = [], int(_unmarked(line) != line)
        parts.append(line)
    yield _Line(_unmarked(" ".join(parts)), depth=depth)


def _unmarked(text: str) -> str:
    return _MARKER.sub("", text, count=1)


def _section(lines: list[_Line], start: int, title: _Line) -> Iterator[_Line]:
    listed = False
    for index in range(start, len(lines)):
        line = lines[index]
        if line.rank < _BELOW_HEADINGS and line.rank <= title.rank:
            return
        if title.depth and line.depth <= title.depth:
            return
        if not line.depth and _ASIDE.fullmatch(line.text):
            return
        # Without a heading to bound it, a section ends where its list does.
        if title.rank == _BELOW_HEADINGS and not line.depth:
            bold = line.text.startswith(("**", "__")) and _LABEL.fullmatch(line.text)
            if listed or bold:
                return
        listed = listed or bool(line.depth)
        yield line


def _criteria(section: list[_Line], beside_title: str | None) -> list[str]:
    items = [line.text for line in section if line.depth]
    prose = [line.text for line in section if line.rank == _BELOW_HEADINGS]
    found = items or ([_unmarked(beside_title)] if beside_title else prose)
    return [text for text in found if not _EMPTY.fullmatch(text)]
