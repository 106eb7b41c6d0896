"""GitHub has no idempotency key, so what we post carries a hidden marker to be found by."""

import re
from hashlib import sha256

LONGEST_BODY = 65_535
CUT = "\n\n… (cut here, to fit GitHub's size limit)"

_MARKER = r"<!-- acc:[0-9a-f]{32} -->"
# With the line ends before it, unless somebody has typed on behind it.
_MARKED = re.compile(rf"(?:\n\n|\r\n\r\n|\r?\n){_MARKER}(?![^\r\n])|{_MARKER}")


def marker(once: str) -> str:
    return f"<!-- acc:{sha256(once.encode()).hexdigest()[:32]} -->"


def visible(body: str | None) -> str:
    return _MARKED.sub("", body or "")


def marked(text: str, marker: str, spare: int = 0) -> str:
    """Within the size limit. A marker that came with the text would stand for another write."""
    text, end = visible(text), f"\n\n{marker}" if marker else ""
    room = LONGEST_BODY - len(end) - spare
    return (text if len(text) <= room else text[: room - len(CUT)] + CUT) + end


def replaced(body: str | None, text: str) -> str:
    """A new text, with the marker of the old one."""
    found = re.search(_MARKER, body or "")
    return marked(text, found[0] if found else "")


def edited(body: str, text: str) -> str:
    """`body` once its visible part is `text`. Never cut, since the words are a person's."""
    marks, in_place = list(_MARKED.finditer(body)), text
    for mark in marks:
        in_place = in_place[: mark.start()] + mark[0] + in_place[mark.start() :]
    if len(in_place) == len(body) and visible(in_place) == text:
        return in_place
    return text + "".join(m[0] if m[0][0].isspace() else f"\n\n{m[0]}" for m in marks)
