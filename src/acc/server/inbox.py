"""What waits for the owner."""

from typing import Any

from litestar import get
from msgspec import Struct

from acc.core import consent
from acc.core.alerts import Alert
from acc.core.allowances import Allowance
from acc.core.decisions import Decision
from acc.core.reports import Reported
from acc.daemon import Daemon
from acc.services.evidence import Evidence, gather


class Item(Struct, kw_only=True):
    id: str
    kind: str
    issue: str | None
    title: str
    detail: str
    remedy: str = ""
    bound_to: str = ""
    irreversible: bool = False
    can_always_allow: bool = False
    critical: bool = False
    takes_answer: bool = True
    """False for an alert that can only be dismissed."""
    drift: str = ""
    flawless: bool = False
    """A merge that standing permission would have let through."""
    expires: float | None = None
    evidence: Evidence | None = None


def routes(daemon: Daemon) -> list[Any]:
    state = daemon.engine.state

    def asked(decision: Decision) -> Item:
        submission = state.submissions.get(decision.subject)
        detail = decision.detail
        if report := state.reports.get(decision.subject):
            text = daemon.engine.event(report.written_at, Reported).text
            # Quoted beside a plan, so that no line of it can pass for an item.
            text = "\n".join(f"> {line}" for line in text.splitlines()) if detail else text
            detail = f"{text.strip()}\n\n{detail}".strip()
        return Item(
            id=decision.id,
            kind=decision.kind,
            issue=decision.issue,
            title=decision.title,
            detail=detail,
            bound_to=decision.bound_to,
            irreversible=decision.irreversible,
            can_always_allow="rule" in decision.terms,
            flawless=decision.kind == "merge"
            and bool(submission and not consent.flaw_of(state, submission)),
            drift=state.issues[decision.issue].drift if decision.issue else "",
            expires=decision.expires,
            evidence=gather(daemon.engine, submission) if submission else None,
        )

    @get("/inbox")
    async def inbox() -> list[Item]:
        items = [*map(asked, state.decisions.live()), *map(_raised, state.alerts.live())]
        return sorted(items, key=lambda item: not item.critical)

    @get("/allowances")
    async def allowances() -> list[Allowance]:
        return state.allowances.live()

    return [inbox, allowances]


def _raised(alert: Alert) -> Item:
    return Item(
        id=alert.id,
        kind="alert",
        issue=alert.issue,
        title=alert.title,
        detail=alert.detail,
        remedy=alert.remedy,
        critical=alert.critical,
        takes_answer=alert.topic == "handoff",
    )
