"""The road from a merge to Done, for issues whose labels ask for evidence from the real world."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from acc.core import acceptance, issues
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.changes import Change
from acc.core.config import EvidenceKind
from acc.core.issues import Issue, ReleaseKind, ReleaseRecord, ReleaseState
from acc.core.lifecycle import LANDED, IssueState
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

KINDS: tuple[EvidenceKind, ...] = ("production", "device")
STEPS: tuple[ReleaseState, ...] = ("release_candidate", "deployed", "verified")

Words = Annotated[str, Meta(max_length=2000)]


class Unreleased(Struct):
    issue: str
    title: str
    state: IssueState
    needs: list[EvidenceKind]


class Released(Event, frozen=True):
    issue: str
    state: ReleaseState
    """What the owner asked for. The issue's moves are events of their own."""
    kind: ReleaseKind = ""
    source: str = ""
    note: str = ""
    commit: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        issue = state.issues[self.issue]
        yield replace(issue, releases=(*issue.releases, self.record(stamp.time, stamp.actor)))

    def record(self, time: float, actor: str) -> ReleaseRecord:
        return ReleaseRecord(
            time, actor, self.state, self.kind, self.source, self.note, self.commit
        )


class Release(Command, frozen=True):
    """All of the issues, or none. The desk has made sure that the commit holds them."""

    issues: Annotated[list[str], Meta(min_length=1, max_length=1000)]
    state: ReleaseState
    kind: ReleaseKind = ""
    source: Words = ""
    """A URL, or a description of what was seen and where."""
    note: Words = ""
    commit: Annotated[str, Meta(max_length=255)] = ""

    def decide(self, ctx: Context) -> Events:
        if self.kind and not self.source.strip():
            cause = f"The {self.kind} evidence has no source."
            raise Refusal("no_source", cause, "Give a URL or a description with --source.")
        for key in self.issues:
            merge_of(ctx.state, key)
            # A deploy script names all that it ships, and may run twice.
            if (issue := ctx.state.issues[key]).state != "verified":
                yield from self._advance(ctx, issue)

    def _advance(self, ctx: Context, issue: Issue) -> Events:
        source, note = ctx.redact(self.source.strip()), ctx.redact(self.note.strip())
        kind = self._kind_for(ctx.state, issue, source)
        event = Released(issue.id, self.state, kind, source, note, self.commit)
        is_repeat = any(event.record(each.time, each.actor) == each for each in issue.releases)
        is_behind = LANDED.index(self.state) < LANDED.index(issue.state)
        if not is_repeat and (kind or not is_behind):
            yield event
        issue = ctx.state.issues[issue.id]
        if self.state != "verified":
            yield from _move(ctx, issue.id, self.state)
            return
        # With no evidence asked for any more, nobody has said that it was deployed.
        if any(each.kind for each in issue.releases):
            yield from _move(ctx, issue.id, "deployed")
        if not needs(ctx.state, issue):
            _require_acceptance(ctx.state, issue)
            yield from _move(ctx, issue.id, "verified")

    def _kind_for(self, state: State, issue: Issue, source: str) -> ReleaseKind:
        lacking = needs(state, issue)
        if self.kind or self.state != "verified" or not lacking:
            return self.kind
        # Evidence that is given a second time is not evidence of the other kind.
        if source and len(asked := required(state, issue)) == 1:
            return asked[0]
        cause = f"{issue.id} is verified only with {' and '.join(lacking)} evidence."
        remedy = f"Add --kind {lacking[0]} --source URL, or a description in its place."
        raise Refusal("no_evidence", cause, remedy)


def required(state: State, issue: Issue) -> list[EvidenceKind]:
    """By its labels and the settings as they are now."""
    labels, asked = {label.casefold() for label in issue.labels}, set[str]()
    for label, kinds in state.config.release.evidence.items():
        if " ".join(label.split()).casefold() in labels:
            asked.update([kinds] if isinstance(kinds, str) else kinds)
    return [kind for kind in KINDS if kind in asked]


def needs(state: State, issue: Issue) -> list[EvidenceKind]:
    given = {each.kind for each in issue.releases}
    asked = [] if issue.state == "verified" else required(state, issue)
    return [kind for kind in asked if kind not in given]


def unreleased(state: State) -> list[Unreleased]:
    waiting = (issue for issue in state.issues if issue.state in LANDED[:-1])
    return [Unreleased(each.id, each.title, each.state, needs(state, each)) for each in waiting]


def steps_left(state: State, issue: Issue) -> list[ReleaseState]:
    if not issue.landed or _is_being_reverted(state, issue):
        return []
    return list(STEPS[LANDED.index(issue.state) :])


def merge_of(state: State, key: str) -> Change:
    issue = state.issues[key]
    if not (issue.landed and issue.submission):
        cause = f"{issue.id} is {issue.state}, and only merged work can be released."
        raise Refusal("not_merged", cause, f"See `acc issue show {issue.id}`.")
    if _is_being_reverted(state, issue):
        raise Refusal("being_reverted", f"{issue.id} is being reverted.", "See `acc status`.")
    return state.changes[issue.submission]


def after_merge(ctx: Context, key: str) -> Events:
    """The one moment at which an issue is verified unasked, so no later edit can do it."""
    yield from issues.move(ctx, key, "merged")
    issue = ctx.state.issues[key]
    if not required(ctx.state, issue) and _is_accepted(ctx.state, issue):
        yield from _move(ctx, key, "verified")


def _move(ctx: Context, key: str, goal: ReleaseState) -> Events:
    if LANDED.index(goal) > LANDED.index(ctx.state.issues[key].state):
        yield from issues.move(ctx, key, goal, proved={goal})


def _is_accepted(state: State, issue: Issue) -> bool:
    return not acceptance.is_outdated(issue, state.submissions[issue.submission or ""])


def _require_acceptance(state: State, issue: Issue) -> None:
    if not _is_accepted(state, issue):
        cause = f"The criteria of {issue.id} have changed since its review."
        raise Refusal("criteria_changed", cause, f"Put them back, or `acc revert {issue.id}`.")


def _is_being_reverted(state: State, issue: Issue) -> bool:
    return any(update.source == issue.submission for update in state.updates.live())
