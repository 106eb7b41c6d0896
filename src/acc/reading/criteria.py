"""Finds the acceptance checklist in an issue's body, and ticks its boxes."""

import re
from collections.abc import Collection, Iterator

from acc.reading import outline, titles
from acc.reading.outline import Line
from acc.reading.section import Section, is_label

# A line of this length may have been wrapped.
WIDE = 60

_EMPTY = re.compile(r"[\W_]*+(?:no response|none|n/a|tbd|todo)?[\W_]*+", re.I)
_STRUCK = re.compile(r"[*_]*+(?:~~(?:(?!~~).)++~~|~[^~]++~|<(s|del|strike)>[^<]++</\1>)[*_.]*+")
_DANGLING = re.compile(r"(?:,|\s(?:the|an?|of|and|or|than|is|are|must|should))$")
_BOX = re.compile(rf"(?:[\s>•◦‣·\u2013—]|\\?[*+-]|\d{{1,3}}\\?[.)])*+{outline.BOX}")
_LINE_END = re.compile(r"(\r\n|\r|\n)")


def parse(body: str) -> list[str]:
    return [line.text for line in _checklist(body)]


def tick(body: str, wanted: Collection[str], met: bool) -> str:
    """Changes those criteria's boxes, and not one other character."""
    parts, texts = _LINE_END.split(body), set(wanted)
    for line in _checklist(body):
        if not (line.boxed and line.text in texts):
            continue
        source = parts[line.number * 2]
        if (found := _BOX.match(source)) and met != (found["tick"].lower() == "x"):
            start, end = found.span("tick")
            parts[line.number * 2] = f"{source[:start]}{'x' if met else ' '}{source[end:]}"
    return "".join(parts)


def _checklist(body: str) -> list[Line]:
    lines = [line for line in outline.lines(body) if line.kind != "detail"]
    for title in titles.TITLES:
        lists = _lists(lines, title)
        # A title such as "Acceptance criteria for the API" may be one of several.
        parts = lists if title is titles.QUALIFIED else [next(filter(None, lists), [])]
        if found := [line for part in parts for line in part]:
            return found
    return []


def _lists(lines: list[Line], title: re.Pattern[str]) -> Iterator[list[Line]]:
    index = 0
    while index < len(lines):
        line = lines[index]
        match = line.kind in ("text", "summary") and titles.match(title, line.text)
        if not match or (title is titles.QUALIFIED and not is_label(lines, index)):
            index += 1
            continue
        rest = match.groupdict().get("rest")
        section = Section(lines, index, has_text=bool(rest))
        yield _criteria(section.lines, Line(outline.unmarked(rest), line.number) if rest else None)
        index = section.end


def _criteria(section: list[Line], beside_title: Line | None) -> list[Line]:
    found = [line for line in section if line.depth]
    if not found:
        found = _unwrapped([beside_title, *section])[:1] if beside_title else _unwrapped(section)
    return [
        line for line in found if not (_EMPTY.fullmatch(line.text) or _STRUCK.fullmatch(line.text))
    ]


def _unwrapped(prose: list[Line]) -> list[Line]:
    """Each line is a criterion, unless a sentence runs on into it."""
    runs: list[list[Line]] = []
    for line, stop in zip(prose, _full_stops(prose), strict=True):
        if runs and _runs_on(runs[-1], line, stop):
            runs[-1].append(line)
        else:
            runs.append([line])
    return [run[0]._replace(text=" ".join(line.text for line in run)) for run in runs]


def _full_stops(prose: list[Line]) -> list[bool]:
    """For each line, whether a full stop ends it or a later line of its paragraph."""
    stops: dict[int, bool] = {}
    for line in reversed(prose):
        stops[line.number] = line.text.endswith(".") or stops.get(line.number + 1, False)
    return [stops[line.number] for line in prose]


def _runs_on(run: list[Line], line: Line, has_stop: bool) -> bool:
    start, last = run[0].text, run[-1]
    if line.number != last.number + 1 or {last.kind, line.kind} != {"text"}:
        return False
    if last.text.endswith(tuple(".!?:;")) or "given" in start[:8].lower():
        return False
    word = line.text.partition(" ")[0]
    is_mid_sentence = start[:1].isupper() and word[:1].isalpha() and word.islower()
    is_wrapped = len(last.text) >= WIDE or has_stop
    return bool(_DANGLING.search(last.text)) or (is_mid_sentence and is_wrapped)
