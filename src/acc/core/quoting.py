"""Keep other people's text as text inside a prompt."""

import re
from datetime import datetime

from acc.core.names import printable


def fenced(text: str) -> str:
    """A code block that nothing inside can close."""
    longest = max((len(run) for run in re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}\n{text.strip()}\n{fence}"


def code(text: str, limit: int = 500) -> str:
    """A Markdown code span that nothing inside can close."""
    line = one_line(text, limit) or "-"
    ticks = "`" * (1 + max(map(len, re.findall(r"`+", line)), default=0))
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def listed(items: list[str], limit: int = 10) -> str:
    """Safe for file names, which need not be UTF-8."""
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(map(printable, items[:limit])) + more


def when(moment: float) -> str:
    """In this machine's time zone."""
    return f"{datetime.fromtimestamp(moment):%H:%M on %a %d %b}"
