"""The blockers that a description names. A missed one lets work start, so a doubtful one counts."""

import re
from collections.abc import Collection, Iterable, Iterator

from acc.reading import outline, titles
from acc.reading.outline import BOLD, PLAIN, Line

MOST_NAMED = 50

_PHRASE = re.compile(
    r"(?<![^\W_])(?:blocked[\s-](?:by|on)|depends[\s-](?:up)?on|^\W*+blockers?)(?![^\W_])",
    re.I | re.M,
)
_HINT = re.compile(r"block(?:ed|er)|depends", re.I)
_DENIED = re.compile(
    r"(?:(?:\b(?:not|no longer|never|was|previously|formerly)|n['\u2019]t)(?: be| being| \w+ly)?"
    r"|#\d+(?: is| are)?,?(?: which| that)(?: is)?|#\d+ (?:is|are))[ *_]*$",
    re.I,
)
_UNSAID = re.compile(r"(~~?)(?=\S)[^~]++(?<=\S)\1|<(s|del|strike)>[^<]*+</\2>|`[^`]++`")
_LINK = re.compile(r"\[([^\[\]]*+)\]\(([^()\s]*+)\)")
_REPO = r"([\w.-]++/[\w.-]++)"
_ELSEWHERE = re.compile(
    rf"(?:<?https?://[^/\s]++/{_REPO}/(?:issues|pull)/|(?<![\w./-]){_REPO}#)"
    r"([0-9]{1,9})\b(?:[/#?][\w#=/-]*+)?>?"
)
_NUMBER = re.compile(r"(?<![^\W_])#([0-9]{1,9})(?![^\W_])")
_GAP = r"(?:[\s,;:&|*_+/\u2013—-]|(?:and|or|both|issues?|PRs?|pull requests?)\b)"
_RUN = re.compile(rf"{_GAP}*+(?:{_NUMBER.pattern}(?:{_GAP}|\([^()]*+\))*+)++", re.I)
_NOTHING_MORE = re.compile(r"(?: (?:the following|these)(?: \w+)?)?[\W_]*+$", re.I)
_NONE = re.compile(r"[\W_]*+(?:none|nothing|n/a)\b", re.I)


def may_name(body: str) -> bool:
    """Quick, whereas `named_in` belongs in a thread."""
    return bool(_HINT.search(body))


def named_in(body: str, repos: Collection[str]) -> list[int]:
    """`repos` are the names of the issue's own repository, in lower case."""
    numbers = _numbers(outline.lines(body, indented_code=True), repos)
    return list(dict.fromkeys(filter(None, numbers)))[:MOST_NAMED]


def preface(numbers: Iterable[int]) -> str:
    """It goes first, since at the end it could be taken for a criterion or for code."""
    names = ", ".join(f"#{number}" for number in numbers)
    return f"Blocked by {names}\n\n" if names else ""


def _numbers(lines: list[Line], repos: Collection[str]) -> Iterator[int]:
    title: Line | None = None
    for line in lines:
        text = _plain(line.text, repos)
        if title and not _is_under(title, line, text):
            title = None
        first = _NUMBER.search(text)
        # An entry such as "No longer blocked by #1" speaks for itself.
        if title and first and not (_NONE.match(text) or _PHRASE.search(text, 0, first.start())):
            yield from _run(text, first.start())
        for phrase in _PHRASE.finditer(text):
            if not _DENIED.search(text, max(phrase.start() - 30, 0), phrase.start()):
                yield from _run(text, phrase.end())
                title = line if _NOTHING_MORE.match(text, phrase.end()) else title


def _is_under(title: Line, line: Line, text: str) -> bool:
    if line.depth or title.depth:
        return line.depth > title.depth
    if line.rank < PLAIN and not _RUN.match(text):
        return False
    in_section = title.rank < BOLD and line.kind != "rule" and not titles.match(titles.ASIDE, text)
    return in_section or bool(_RUN.match(text))


def _run(text: str, start: int) -> Iterator[int]:
    if run := _RUN.match(text, start):
        yield from map(int, _NUMBER.findall(re.sub(r"\([^()]*+\)", "", run[0])))


def _plain(text: str, repos: Collection[str]) -> str:
    """Each reference as `#12`, or as `#0` if it is to another repository."""

    def short(found: re.Match[str]) -> str:
        return f"#{found[3] if (found[1] or found[2]).lower() in repos else 0}"

    text = _UNSAID.sub("", text)
    text = _LINK.sub(lambda link: link[2] if _ELSEWHERE.match(link[2]) else link[1], text)
    return outline.untagged(_ELSEWHERE.sub(short, text))
