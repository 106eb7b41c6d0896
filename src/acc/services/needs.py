"""What needs the owner, and how a notification words it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from acc.core import decisions, names
from acc.core.alerts import Alert
from acc.core.decisions import Decision
from acc.core.quoting import one_line
from acc.core.state import State
from acc.kernel import Notification
from acc.terminal import printable

# These mend themselves, or are about teammates' work.
QUIET = ("conflict", "scope", "drift_elsewhere", "graph")
# What is answered or cleared within this is never sent, and a burst becomes one message.
SETTLE = 3
# Most failing jobs mend on a retry.
JOB_PATIENCE = 120
MOST_LINES = 4


class Need(NamedTuple):
    issue: str | None
    title: str
    remedy: str
    critical: bool = False
    job: str = ""
    """The failing job that it reports."""

    @property
    def patience(self) -> float:
        return 0 if self.critical else JOB_PATIENCE if self.job else SETTLE


def current(state: State) -> dict[str, Need]:
    """By a name that outlasts a new wording, and a Decision's reissue."""
    asked = {_name(each): _asked(each) for each in state.decisions.live()}
    return asked | {a.id: _raised(a) for a in state.alerts.live() if a.topic not in QUIET}


def notification(project: str, needs: Sequence[Need], redact: Callable[[str], str]) -> Notification:
    def plain(text: str) -> str:
        return one_line(printable(redact(names.printable(text))), 160)

    needs = sorted(needs, key=lambda need: not need.critical)
    lines = [f"{need.issue}: {need.title}" if need.issue else need.title for need in needs]
    if len(needs) > MOST_LINES:
        lines[MOST_LINES:] = [f"… and {len(needs) - MOST_LINES} more"]
    if len(needs) == 1 and needs[0].remedy:
        lines.append(needs[0].remedy)
    body = "\n".join([*map(plain, lines), "See `acc inbox`."])
    return Notification(plain(f"One Connect: {project}"), body, needs[0].critical)


def _name(decision: Decision) -> str:
    if decisions.KINDS[decision.kind].on_expiry == "reissue":
        return f"{decision.kind} {decision.subject} {decision.bound_to}"
    return decision.id


def _asked(decision: Decision) -> Need:
    remedy = f"Answer with `acc decide {decision.id} approve|reject`."
    return Need(decision.issue, decision.title, remedy)


def _raised(alert: Alert) -> Need:
    job = alert.subject if alert.topic == "job" else ""
    return Need(alert.issue, alert.title, alert.remedy, alert.critical, job)
