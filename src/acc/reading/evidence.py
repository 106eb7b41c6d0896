"""Splits a handoff's evidence into commands and their results."""

import re
from collections.abc import Iterator

from acc.core.handoff import Evidence

BULLET = re.compile(r"^(?:[-*+•◦‣·\u2013—$]|\d{1,3}[.)]) ++(?:\[[ xX]\] ++)?|^-(?=`)")

_ARROW = r"[→⇒⟶➜➔]|-{1,2}>|={1,2}>"
_SEPARATOR = re.compile(rf"\s*+(?:{_ARROW}|[:\u2013—]|--?(?=\s))?")
_OPENING = re.compile(r"(?:[\w *-]{1,40}:\** |(?:I )?r[au]n )?[^\w`]{0,4}?(`++)", re.I)
_NEXT_ON_LINE = re.compile(rf"[;,] (?=`[^`]++` ?(?:{_ARROW}))")
# In order of how surely each one ends a bare command. Quoted text is stepped over.
_SPLITS = [
    re.compile(rf"""'[^']*+'|"[^"]*+"|({separator})""")
    for separator in ("[→⇒⟶➜➔]", _ARROW, r"[\u2013—]", r" - (?!<)|: |\n")
]


def parse(lines: list[str]) -> list[Evidence]:
    """The first line is what followed the label."""
    items = [*_NEXT_ON_LINE.split(BULLET.sub("", lines[0])), *_items(lines[1:])]
    return [_evidence(item.strip()) for item in items if item.strip("- \n")]


def _items(lines: list[str]) -> Iterator[str]:
    item: list[str] = []
    margin, bulleted = 0, False
    for line in lines:
        text = line.lstrip()
        indent, bullet = len(line) - len(text), BULLET.match(text)
        opens = bullet or text.startswith("`") or not (bulleted or re.match(_ARROW, text))
        if text and (not item or (opens and indent <= margin)):
            yield "\n".join(item)
            item, margin, bulleted = [BULLET.sub("", text)], indent, bool(bullet)
        elif item:
            item.append(line[min(indent, margin + 4) :])
    yield "\n".join(item)


def _evidence(item: str) -> Evidence:
    opening = _OPENING.match(item)
    closing = opening and _closing(item, opening)
    if not opening or not closing:
        return _bare(item)
    command, rest = item[opening.end() : closing.start()].strip(), item[closing.end() :]
    if not rest and "→" in command:
        return _bare(command)
    rest = rest.lstrip("*_")
    return Evidence(command, _SEPARATOR.sub("", rest, count=1).strip())


def _closing(item: str, opening: re.Match[str]) -> re.Match[str] | None:
    """The end of a code span, which may hold the shell's own backticks unescaped."""
    depth = 1
    for ticks in re.compile("`+" if len(opening[1]) > 1 else "`").finditer(item, opening.end()):
        if ticks[0] == opening[1]:
            nested = re.match(r"""[ ="(]`\w""", item[ticks.start() - 1 : ticks.end() + 1])
            depth += 1 if nested else -1
            if not depth:
                return ticks
    return None


def _bare(item: str) -> Evidence:
    for pattern in _SPLITS:
        if split := next((each for each in pattern.finditer(item) if each[1]), None):
            return Evidence(_plain(item[: split.start()]), item[split.end() :].strip())
    return Evidence(_plain(item))


def _plain(command: str) -> str:
    return re.sub(r"^(\*\*|\*|__)(.+)\1$", r"\2", command.strip())
