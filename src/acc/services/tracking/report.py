"""How the tracker and the log stand."""

from msgspec import Struct
from msgspec.structs import asdict

from acc.core import outbox, statuses
from acc.core.outbox import Comment, FollowUp, Tick, TrackerWrite
from acc.core.state import State
from acc.services.tracking.binding import Binding
from acc.services.tracking.courier import Courier
from acc.services.tracking.poller import Poller


class TrackerStanding(Struct, kw_only=True):
    kind: str
    name: str
    place: str
    """The repository, or the team."""
    live: bool
    busy: bool
    importing: int | None
    """How many issues a first import has read so far."""
    polled_at: float | None
    problem: str
    unwritten: int
    """Issues with writes in the outbox."""


class WaitingWrite(Struct):
    issue: str
    what: str
    text: str
    held: bool
    failure: str


class Drifted(Struct):
    issue: str
    title: str
    drift: str


class TrackerReport(TrackerStanding, kw_only=True):
    issues: int
    """Without the canceled ones."""
    labels: tuple[str, ...]
    writes: list[WaitingWrite]
    drift: list[Drifted]
    awaiting_upstream: list[str]
    """Verified issues that are not yet Done there."""


def standing(state: State, binding: Binding, poller: Poller, unwritten: int) -> TrackerStanding:
    config, walk, remote = state.config.tracker, poller.walk, binding.remote
    return TrackerStanding(
        kind=config.kind,
        name=(remote or binding.local).name,
        place=" / ".join(filter(None, [config.repo, config.team, config.project]))
        if remote
        else "",
        live=config.live or not remote,
        busy=poller.busy,
        importing=len(walk.seen) if remote and walk and not walk.start.cursor else None,
        polled_at=poller.polled_at if remote else None,
        problem=str(poller.problem or "") if remote else "",
        unwritten=unwritten,
    )


def whole(
    state: State, brief: TrackerStanding, binding: Binding, courier: Courier
) -> TrackerReport:
    writes = [
        WaitingWrite(
            write.issue,
            outbox.describe(write),
            _text(write),
            held=fate == "hold",
            failure=str(courier.failures.get(write.issue, "")),
        )
        for write, fate in courier.waiting()
    ]
    return TrackerReport(
        **asdict(brief),
        issues=sum(binding.owns(each) and each.state != "canceled" for each in state.issues),
        labels=state.config.tracker.labels,
        writes=writes,
        drift=[Drifted(i.id, i.title, i.drift) for i in state.issues.newest_first() if i.drift],
        awaiting_upstream=[change.issue for change in statuses.awaiting_upstream(state)],
    )


def _text(write: TrackerWrite) -> str:
    match write:
        case Comment():
            return write.text
        case FollowUp():
            return write.draft.body
        case Tick():
            return "\n".join(f"- [{'x' if write.met else ' '}] {text}" for text in write.criteria)
    return ""
