"""What the words of a heading or label say of the list under it."""

import re

from acc.reading.outline import untagged

LONGEST = 120

_EMOJI = re.compile(r"(?<![^\W_]):[a-z0-9_+-]++:|\u2139")  # Unicode takes that one for a letter.
_CRITERIA = r"criteri(?:a|on|as)"


def _title(words: str) -> re.Pattern[str]:
    end = r"(?: ?\([^()]*+\))?(?:[\W_]*+$|[*_]*+ ?:[*_]*+ (?P<rest>.+))"
    return re.compile(rf"[\W\d_]*+(?:{words}){end}", re.I)


EXACT = _title(rf"acceptance(?:[ _-]++(?:{_CRITERIA}|checklist|conditions))*")
QUALIFIED = re.compile(
    r"[\W\d_]*+(?!(?:no|not|missing|without|old|previous|example|about|writing)\b)"
    r"(?:.{1,40}(?:[/&+|:\u2013—-]| and| or) ?|(?:[\w.-]++ ){1,2}(?<! on )(?<! of ))?"
    rf"acceptance {_CRITERIA}[*_]*+"
    r"(?: ?[/&+|,(\[\u2013—-].*| (?:for|of|and|or|v\d+|mvp)\b.*|\W*+)$",
    re.I,
)
TESTS = _title(rf"acceptance(?:[ _-]++(?:{_CRITERIA}|checklist|conditions|tests?))*")
SYNONYM = _title(r"A[/.]?Cs?|(?:success |completion )?criteria|definition of done|DoD|done when")
TITLES = (EXACT, QUALIFIED, TESTS, SYNONYM)
"""The first of these that has criteria under it wins."""

_KIND = "tech|technical|implementation|design|dev|developer|additional|other|further|general"
ASIDE = re.compile(
    rf"[\W\d_]*+(?:(?:(?:{_KIND}) )?(?:notes?|references|links|hints)"
    r"|(?:technical|implementation) (?:details|ideas)|additional (?:context|info|information)"
    r"|(?:out[ -]of[ -]scope|non[ -]?goals|not in scope)(?: (?:for|in|of|here)\b.*)?"
    r"|related(?: (?:issues?|tickets?|PRs?|pull requests?|links|work|to))?|see also"
    r"|blocked by|depends on|open questions|steps to reproduce)(?: ?\([^()]*+\))?[\W_]*+$",
    re.I,
)
"""What it heads is never a criterion."""
OTHER = re.compile(
    r"[\W\d_]*+(?:description|summary|context|background|motivation|environment|steps|workaround"
    r"|(?:actual|current) (?:behaviou?r|results?)|(?:proposed )?solution|alternatives"
    r"|(?:sub-?)?tasks|to ?do|checklist|questions|risks|dependencies|resources|screenshots?"
    r"|(?:\w++ )?(?:logs?|output)|stack ?trace|implementation(?: plan)?)[\W_]*+$",
    re.I,
)
"""Mostly another part of the issue, but it may name a group of criteria."""
INTRO = re.compile(r".*\b(?:following|below|all of|these|must)\b", re.I)


def match(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """As it was typed if that will do, so that what stands beside a title keeps its text."""
    if len(text) > LONGEST and "rest" not in pattern.groupindex:
        return None
    if (found := pattern.match(text)) or not re.search(r"[<:&\u2139]", text):
        return found
    return pattern.match(
        untagged(_EMOJI.sub("", text).replace("&amp;", "&").replace("&nbsp;", " "))
    )
