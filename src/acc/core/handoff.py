"""What an agent says when it hands work back, and how far we believe it."""

import re
from typing import Literal

from msgspec import Struct


class Evidence(Struct, frozen=True):
    command: str
    result: str = ""


class Blocker(Struct, frozen=True):
    on: Literal["human", "issue", "agent"]
    whom: str
    """Empty for a human; else an upper-case issue key, or an agent's id."""
    reason: str


class Handoff(Struct, frozen=True):
    done: str
    evidence: tuple[Evidence, ...] = ()
    commit: str = ""
    """The hex SHA alone."""
    blocked: Blocker | None = None
    next: str = ""


class Claim(Struct, frozen=True):
    command: str
    result: str
    status: Literal["verified", "claimed", "contradicted"]
    reason: str


def render(handoff: Handoff) -> str:
    lines = [
        "## Handoff",
        _field("Done:", handoff.done),
        "Evidence:",
        *(_field("-", _evidence(each)) for each in handoff.evidence),
        _field("Commit:", handoff.commit),
        _field("Blocked:", _blocker(handoff.blocked) if handoff.blocked else "none"),
        _field("Next:", handoff.next),
    ]
    return "\n".join(lines) + "\n"


def _field(label: str, value: str) -> str:
    # Indented, a value's later lines cannot pass for labels or for prose after the block.
    return f"{label} {value}".rstrip().replace("\n", "\n    ")


def _evidence(evidence: Evidence) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", evidence.command)), default=0))
    pad = " " if "`" in evidence.command else ""
    code = f"{ticks}{pad}{evidence.command}{pad}{ticks}"
    return f"{code} → {evidence.result}" if evidence.result or "→" in code else code


def _blocker(blocker: Blocker) -> str:
    return f"{blocker.reason} (on {blocker.on} {blocker.whom}".strip() + ")"
