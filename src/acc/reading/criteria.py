"""Finds the acceptance checklist in an issue's body, and ticks its boxes."""

import re
from collections.abc import Collection, Iterator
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
_BOX = re.compile(r"(?:[\s>•◦‣·\u2013—*+-]|\d{1,3}[.)])*+(?P<box>\[[ xX]?\])(?!\()")
_LINE_END = re.compile(r"(\r\n|\r|\n)")
# An issue form fences the answer to a field that has `render`.
_RENDERED = ("markdown", "md", "text")


class _Line(NamedTuple):
    text: str
    number: int
    rank: int = _BELOW_HEADINGS
    """A heading's level."""
    depth: int = 0
    """How many lists it is in."""


def parse(body: str) -> list[str]:
    return [line.text for line in _checklist(body)]


def tick(body: str, wanted: Collection[str], met: bool) -> str:
    """Changes those criteria's boxes, and not one other character."""
    parts, texts = _LINE_END.split(body), set(wanted)
    for line in _checklist(body):
        source = parts[line.number * 2]
        found = _BOX.match(source)
        if line.text in texts and found and met != ("x" in found["box"].lower()):
            start, end = found.span("box")
            parts[line.number * 2] = f"{source[:start]}[{'x' if met else ' '}]{source[end:]}"
    return "".join(parts)


def _checklist(body: str) -> list[_Line]:
    lines = list(_lines(body.removeprefix("\ufeff").replace("\xa0", " ")))
    for title in _TITLES:
        index = 0
        while index < len(lines):
            line, index = lines[index], index + 1
            if match := title.match(line.text):
                section = list(_section(lines, index, line))
                beside = match["rest"] and _Line(_unmarked(match["rest"]), line.number)
                if criteria := _criteria(section, beside or None):
                    return criteria
                index += len(section)
    return []


def _lines(body: str, offset: int = 0) -> Iterator[_Line]:
    """Each heading, list item and line of prose."""
    tokens = _MARKDOWN.parse(body)
    depth = 0
    for index, token in enumerate(tokens):
        start = offset + (token.map[0] if token.map else 0)
        if token.tag == "li":
            depth += token.nesting
        is_answer = index > 0 and not offset and tokens[index - 1].type == "heading_close"
        if token.type == "fence" and is_answer and token.info.strip().lower() in _RENDERED:
            yield from _lines(token.content, start + 1)
        if token.type != "inline":
            continue
        texts = [line.strip() for line in _COMMENT.sub("", token.content).split("\n")]
        if tokens[index - 1].type == "heading_open":
            yield _Line(texts[0], start, rank=int(tokens[index - 1].tag[1]))
        elif not depth:
            for number, text in enumerate(texts, start):
                yield _Line(_unmarked(text), number, depth=int(_unmarked(text) != text))
        elif tokens[index - 2].type == "list_item_open":
            yield from _item(texts, start, depth)


def _item(texts: list[str], start: int, depth: int) -> Iterator[_Line]:
    """Markdown runs a label, or an item with a mistyped bullet, into the item above it."""
    parts = texts[:1]
    for number, line in enumerate(texts[1:], start + 1):
        if _unmarked(line) != line or _LABEL.fullmatch(line):
            yield _Line(_unmarked(" ".join(parts)), start, depth=depth)
            parts, start, depth = [], number, int(_unmarked(line) != line)
        parts.append(line)
    yield _Line(_unmarked(" ".join(parts)), start, depth=depth)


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


def _criteria(section: list[_Line], beside_title: _Line | None) -> list[_Line]:
    items = [line for line in section if line.depth]
    prose = [line for line in section if line.rank == _BELOW_HEADINGS]
    found = items or ([beside_title] if beside_title else prose)
    return [line for line in found if not _EMPTY.fullmatch(line.text)]
