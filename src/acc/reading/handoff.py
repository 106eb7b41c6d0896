"""Finds the handoff block in a final message or a commit body.

This reads lines, not Markdown: the block means the same inside a fence, a quote or a list.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from acc.core.handoff import Blocker, Handoff
from acc.reading import evidence

_QUOTE = re.compile(r"^(?: {0,3}> ?)++")
_HEADING = re.compile(
    r"(?!- `)[\W\d_]*+(?:final |my )?hand[- ]?off(?: \w++)?[\W_]*+(?:\w+-\d+\W*+)?", re.I
)
_LABEL = re.compile(
    r"(?P<lead>[\W\d_]*+)(?P<name>done|evidence|commit|block(?=ed|er)|next)"
    r"(?:s|\(s\)|ed|ed on|ed by|ers?| steps?| sha| hash)?"
    r"(?P<close>[*_`]*+) *+(?:[:\uff1a]|(?<= )[-\u2013—→](?= |$)|(?P<bare>$))(?P<value>.*)",
    re.I,
)
_FENCE = re.compile(r" *+(?:`{3,}+|~{3,}+)[\w ]*+")
_BREAK = re.compile(r"#++ |[-*_=]{3,}+ *$|[\w-]+-by: |</\w+> *$", re.I)
_PLACEHOLDER = re.compile(r"<[^<>]*>")
_SHA = re.compile(r"(?<![^\W_])(?<!-)[0-9a-f]{7,64}(?![^\W_]|-)", re.I)

_NOTHING = (
    r"[\W_]*+(?:none|no|nope|n/?a|nothing|nil|null|false|not|unblocked|not applicable)"
    r"(?: (?:blocked|blockers?|blocking|issues|known|currently|anymore|(?:right |for )?now|so far"
    r"|at (?:all|present|the moment|this time)))*"
)
_ALL_CLEAR = re.compile(
    r"[\W_]*+(?:nothing is (?:blocking|blocked)(?: me| this| it)?|i(?:'m| am) not blocked"
    r"|(?:there (?:is|are)|i have) no block(?:er|ing issue)s?)[\W_]*+",
    re.I,
)
_JUST_NOTHING = re.compile(rf"(?:{_NOTHING})?[\W_]*+", re.I)
_OPENS_WITH_NOTHING = re.compile(rf"{_NOTHING}[*_`]*+(?: *+[.,;:!(|\n\u2013—]| --? )", re.I)
_WAITING = r"(?:(?:blocked|waiting|depends) )?(?:on|by|for):? "
_TAG = re.compile(rf"[(\[]{_WAITING}([^()\[\]]*+)[)\]][.*_`]*+", re.I)
_KEY = r"[a-z][a-z0-9_]*+-\d++"
_NAMED = re.compile(rf"\b(?:on|by|for) (issue {_KEY})", re.I)


@dataclass
class _Block:
    headed: bool
    fields: dict[str, list[str]] = field(default_factory=dict)


def parse(text: str, agents: Collection[str] = ()) -> Handoff | None:
    handoffs = (_handoff(block, agents) for block in reversed(list(_blocks(text))))
    return next(filter(None, handoffs), None)


def parse_blocked(text: str, agents: Collection[str] = ()) -> Blocker | None:
    """Whoever cannot be made out is taken to be the owner, who can pass it on."""
    text = text.strip()
    if tags := list(_TAG.finditer(text)):
        tag = tags[-1]
        reason = (text[: tag.start()].rstrip() + text[tag.end() :]).strip()
        if _PLACEHOLDER.search(tag[1]) or (reason and _JUST_NOTHING.fullmatch(reason)):
            return None
        return _blocker(tag[1], reason, agents) or Blocker("human", "", text)
    if (
        _ALL_CLEAR.fullmatch(text)
        or _JUST_NOTHING.fullmatch(text)
        or _OPENS_WITH_NOTHING.match(text)
        or not _filled(text)
    ):
        return None
    named = _NAMED.search(text)
    whom = named[1] if named else re.sub(f"(?i)^{_WAITING}", "", text)
    return _blocker(whom, text, agents) or Blocker("human", "", text)


def _blocker(whom: str, reason: str, agents: Collection[str]) -> Blocker | None:
    whom = re.sub(r"[`*@]", "", whom).strip(" .")
    if whom.lower() in (agent.lower() for agent in agents):
        return Blocker("agent", whom, reason)
    if agent := re.fullmatch(r"(?i)agent:? ++(\S+)", whom):
        return Blocker("agent", agent[1], reason)
    if issue := re.fullmatch(rf"(?i)(?:issue:? ++)?({_KEY})", whom):
        return Blocker("issue", issue[1].upper(), reason)
    if re.fullmatch(r"(?i)(?:an? |the )?(?:human|owner|user|you)", whom):
        return Blocker("human", "", reason)
    return None


def _blocks(text: str) -> Iterator[_Block]:
    block = _Block(headed=False)
    name, margin = "", 0  # the field being read, and how far its label is indented
    for line in _lines(text):
        lines = block.fields.get(name, [])
        indent = len(line) - len(line.lstrip(" "))
        inset = line[min(indent, margin) :]
        if name and indent >= margin + 4:
            lines.append(inset)
        elif _HEADING.fullmatch(line.rstrip()):
            yield block
            block, name = _Block(headed=True), ""
        elif label := _label(line):
            (name, value), margin = label, indent
            if name == "done" and name in block.fields:
                yield block
                block = _Block(headed=False)
            if name in block.fields and name != "evidence":
                name = ""  # prose after the block does not overrule it
            else:
                block.fields.setdefault(name, []).append(value)
        elif _FENCE.fullmatch(line):
            if name != "evidence" and lines != [""]:
                name = ""
        elif name and _continues(lines, inset):
            lines.append(inset)
        elif line.strip():
            name = ""
            if not block.headed:  # only their closeness ties these labels together
                yield block
                block = _Block(headed=False)
    yield block


def _lines(text: str) -> Iterator[str]:
    for line in re.split(r"\r\n?|\n", text.removeprefix("\ufeff").replace("\xa0", " ")):
        line = _QUOTE.sub("", line)
        body = line.lstrip(" \t")
        yield line[: len(line) - len(body)].expandtabs(4) + body


def _label(line: str) -> tuple[str, str] | None:
    match = _LABEL.match(line.rstrip())
    if not match:
        return None
    lead, value = match["lead"], match["value"]
    mark = lead[len(lead.rstrip("*_`")) :]
    if match["bare"] is not None and not (mark or "#" in lead):
        return None
    if "`" in lead and (match["name"].islower() or evidence.BULLET.match(lead.lstrip())):
        return None  # a command, such as `next`
    if mark and not match["close"]:  # the emphasis closes after the colon, or after the value
        value = value.removeprefix(mark) if value.startswith(mark) else value.removesuffix(mark)
    return match["name"].lower(), value.strip()


def _continues(lines: list[str], line: str) -> bool:
    if _BREAK.match(line):
        return False
    after_gap = len(lines) > 1 and not lines[-1].strip()
    if not after_gap or not line.strip() or line[0] in " `" or evidence.BULLET.match(line):
        return True
    return not any(each.strip() for each in reversed(lines))


def _handoff(block: _Block, agents: Collection[str]) -> Handoff | None:
    values = {name: _value(lines) for name, lines in block.fields.items()}
    done, commit = values.get("done", ""), values.get("commit", "")
    if block.headed:
        whole = bool(done) or len(values) > 1
    else:
        whole = "done" in values and not values.keys() <= {"done", "next"}
    if not whole or (done and not _filled(done)):
        return None
    sha = None if _OPENS_WITH_NOTHING.match(commit) else _SHA.search(commit)
    handoff = Handoff(
        done=done,
        evidence=tuple(
            each
            for each in evidence.parse(block.fields.get("evidence", [""]))
            if _filled(each.command) and not re.fullmatch(rf"(?i){_NOTHING}\W*+", each.command)
        ),
        commit=sha[0].lower() if sha else "",
        blocked=parse_blocked(values.get("block", ""), agents),
        next=_filled(values.get("next", "")),
    )
    return None if handoff == Handoff("") else handoff


def _value(lines: list[str]) -> str:
    first, *rest = lines
    if first:
        return "\n".join([first, *(line.removeprefix("    ") for line in rest)]).strip()
    text = dedent("\n".join(rest)).strip()
    return text if "\n" in text else evidence.BULLET.sub("", text)


def _filled(value: str) -> str:
    """The value, unless it is still the template's placeholder."""
    return "" if _PLACEHOLDER.fullmatch(value.strip("`*_.")) else value
