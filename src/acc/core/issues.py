"""Issues. The tracker owns what they ask for; the log owns how far they have come."""

from collections import defaultdict
from collections.abc import Iterable, Set
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from acc.core import lifecycle
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.handoff import Blocker
from acc.core.lifecycle import IssueState
from acc.core.links import Link
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

Priority = Literal["urgent", "high", "medium", "low", "none"]
ReleaseState = Literal["release_candidate", "deployed", "verified"]
ReleaseKind = Literal["", "production", "device"]
LONGEST_TITLE, LONGEST_BODY, LONGEST_LABEL, MOST_LABELS = 1000, 200_000, 100, 100
Title = Annotated[str, Meta(max_length=LONGEST_TITLE)]
Body = Annotated[str, Meta(max_length=LONGEST_BODY)]
Label = Annotated[str, Meta(max_length=LONGEST_LABEL)]
Labels = Annotated[tuple[Label, ...], Meta(max_length=MOST_LABELS)]

FOLLOW_UP = "follow-up"


class Draft(Struct, frozen=True, forbid_unknown_fields=True):
    """An issue as a tracker holds it."""

    title: Title
    body: Body = ""
    labels: Labels = ()
    priority: Priority = "none"
    blocked_by: Labels = ()
    follows: str | None = None
    """The issue whose review found this one."""


class Reversal(Struct, frozen=True):
    commit: str
    reason: str


class ReleaseRecord(Struct, frozen=True):
    time: float
    actor: str
    state: ReleaseState
    kind: ReleaseKind
    """Empty unless it is evidence."""
    source: str
    note: str
    commit: str


class Issue(Record, frozen=True, kw_only=True):
    table = "issues"
    title: str
    labels: tuple[str, ...]
    priority: Priority
    blocked_by: tuple[str, ...]
    follows: str | None
    criteria: tuple[str, ...]
    imported_at: int
    """The event that holds the body."""
    state: IssueState = "backlog"
    reason: str = ""
    blocker: Blocker | None = None
    assignment: str | None = None
    submission: str | None = None
    authors: tuple[str, ...] = ()
    reversals: tuple[Reversal, ...] = ()
    brings: str = ""
    """The upstream commit that it is to merge."""
    merged_at: float = 0.0
    auto_merge: bool | None = None
    """The owner's word for this issue. None leaves it to the policy."""
    named_checks: tuple[tuple[str, ...], ...] = ()
    """For each criterion, the checks that it names. Empty if none names any."""
    releases: tuple[ReleaseRecord, ...] = ()
    """Of the merge that stands."""
    link: Link | None = None
    """None if it is in the local tracker."""
    outsider: str = ""
    """Its author, or that of the issue that it follows, if they are not on the team."""
    drift: str = ""
    report: str | None = None
    plan_merged: bool = False

    def checks_for(self, index: int) -> tuple[str, ...]:
        """By a criterion's number, from 1."""
        return self.named_checks[index - 1] if self.named_checks else ()

    @property
    def live(self) -> bool:
        return self.blocker is not None

    @property
    def landed(self) -> bool:
        return self.state in lifecycle.LANDED

    @property
    def closed_there(self) -> bool:
        return bool(self.link and self.link.closed)

    @property
    def blocks(self) -> bool:
        """Whether those that name it must still wait. A teammate may have finished it."""
        is_theirs = self.closed_there and self.state == "canceled"
        return not (self.landed or self.plan_merged or is_theirs)

    @property
    def urgency(self) -> int:
        """The lowest comes first."""
        return get_args(Priority).index(self.priority)


class IssueImported(Event, frozen=True):
    issue: str
    draft: Draft
    criteria: tuple[str, ...]
    cursor: str
    named_checks: tuple[tuple[str, ...], ...] = ()
    link: Link | None = None
    reworded: bool = False

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        asked = asdict(self.draft)
        asked.update(criteria=self.criteria, named_checks=self.named_checks, imported_at=stamp.seq)
        asked.update(link=self.link, outsider=_outsider(state, self.draft, self.link))
        del asked["body"]
        known = state.issues.get(self.issue)
        yield replace(known, **asked) if known else Issue(id=self.issue, **asked)
        if not self.link:
            yield replace(state.project, tracker_cursor=self.cursor)
        if known and known.assignment and self.reworded:
            yield replace(state.assignments[known.assignment], reworded=True)


class IssueMoved(Event, frozen=True):
    issue: str
    state: IssueState
    reason: str = ""
    blocker: Blocker | None = None
    echo: bool = False
    """It follows the tracker, which so needs no telling."""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        issue = state.issues[self.issue]
        issue = replace(issue, merged_at=stamp.time) if self.state == "merged" else issue
        if issue.auto_merge and self.state in ("canceled", "backlog"):
            issue = replace(issue, auto_merge=None)
        if issue.releases and self.state not in lifecycle.LANDED:
            issue = replace(issue, releases=())  # What was seen of reverted work proves nothing.
        yield replace(issue, state=self.state, reason=self.reason, blocker=self.blocker)


class ImportIssue(Command, frozen=True):
    key: str
    draft: Draft
    criteria: tuple[str, ...]
    cursor: str
    named_checks: tuple[tuple[str, ...], ...] = ()
    link: Link | None = None
    reworded: bool = False

    def decide(self, ctx: Context) -> Events:
        from acc.core import rejudging, submissions  # both build on this module

        known, named = ctx.state.issues.exactly(self.key), self.named_checks
        is_judged = known and (known.landed or submissions.open_for(ctx.state, known.id))
        named = () if _outsider(ctx.state, self.draft, self.link) else named
        if known and is_judged and known.criteria == self.criteria:
            named = known.named_checks  # The same words keep the meaning that they were judged by.
        yield IssueImported(
            self.key, self.draft, self.criteria, self.cursor, named, self.link, self.reworded
        )
        yield from rejudging.if_outdated(ctx, self.key)


def _outsider(state: State, draft: Draft, link: Link | None) -> str:
    """What an agent files while it reads a stranger's text is no safer than that text."""
    origin = state.issues.get(draft.follows or "")
    return (link.outsider if link else "") or (origin.outsider if origin else "")


def waits_on(state: State, issue: Issue) -> tuple[str, ...]:
    """Its blockers, and the issues of its plan."""
    plan = state.reports.get(issue.report) if issue.report else None
    return (*issue.blocked_by, *plan.keys.values()) if plan and plan.live else issue.blocked_by


def refuse_cycle(state: State, key: str, blocked_by: Iterable[str]) -> None:
    chains, seen = [[key, blocker] for blocker in blocked_by], set()
    while chains:
        chain = chains.pop()
        if chain[-1] == key:
            cause = f"These would wait for each other: {' → '.join(chain)}."
            raise Refusal("cycle", cause, "Drop one of the blockers.")
        if chain[-1] not in seen:
            seen.add(chain[-1])
            chains += [[*chain, blocker] for blocker in waits_on(state, state.issues[chain[-1]])]


def dependents(state: State, key: str) -> list[str]:
    """The issues that it blocks, directly or through others."""
    blocks: defaultdict[str, list[str]] = defaultdict(list)
    for issue in state.issues:
        for blocker in waits_on(state, issue):
            blocks[blocker].append(issue.id)
    found, frontier = {key: None}, list(blocks[key])
    for each in frontier:
        if each not in found:
            found[each] = None
            frontier += blocks[each]
    return list(found)[1:]


def move(
    ctx: Context,
    key: str,
    goal: IssueState,
    reason: str = "",
    proved: Set[IssueState] = frozenset(),
) -> Events:
    """`proved` are gates that the caller has evidence for, beyond its submission's."""
    issue = ctx.state.issues[key]
    submission = ctx.state.submissions[issue.submission] if issue.submission else None
    for step in lifecycle.walk(
        issue.state, goal, submission.proves | proved if submission else set()
    ):
        yield IssueMoved(issue.id, step, reason if step == goal else "")


def block(key: str, blocker: Blocker) -> Events:
    yield IssueMoved(key, "blocked", blocker.reason, blocker)


def block_on_owner(key: str, reason: str) -> Events:
    yield from block(key, Blocker("human", "", reason))
