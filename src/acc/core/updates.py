"""Syncs and reverts: commits that we build ourselves, and that wait in the merge queue too."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from acc.core import checks, issues, proof, reports, submissions
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.changes import Change
from acc.core.issues import IssueMoved, Reversal
from acc.core.project import TipSet
from acc.core.quoting import one_line
from acc.core.submissions import Flag, Flagged
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

Stage = Literal[
    "merging",
    "landing",
    "merged",
    "clashed",  # A sync that needs an agent, and has no issue yet.
    "handed_over",
    "failed",
]


class Update(Record, frozen=True, kw_only=True):
    table = "updates"
    kind: Literal["sync", "revert"]
    issue: str | None
    """The one that is reverted, or that resolves the sync."""
    source: str
    """The upstream commit, or the id of the change to undo."""
    words: str
    """The upstream branch's name, or the owner's reason."""
    stage: Stage = "merging"
    queued_at: int = 0
    merge: str = ""
    onto: str = ""
    problem: str = ""
    detail: str = ""
    to_merge: tuple[str, ...] = ()
    """The commits, in order, that give an agent the same merge as ours."""

    @property
    def live(self) -> bool:
        return self.stage in ("merging", "landing", "clashed")


class UpdateQueued(Event, frozen=True):
    update: Update

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(self.update, queued_at=stamp.seq)


class UpdateBuilt(Event, frozen=True):
    update: str
    merge: str
    onto: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.updates[self.update], merge=self.merge, onto=self.onto)


class UpdateAdvanced(Event, frozen=True):
    update: str
    stage: Stage
    problem: str = ""
    detail: str = ""
    to_merge: tuple[str, ...] = ()

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        update = state.updates[self.update]
        yield replace(
            update,
            stage=self.stage,
            problem=self.problem,
            detail=self.detail,
            to_merge=self.to_merge,
        )


class Reverted(Event, frozen=True):
    update: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        update = state.updates[self.update]
        issue = state.issues[update.issue or ""]
        reversals = (*issue.reversals, Reversal(update.merge, update.words))
        yield replace(issue, assignment=None, submission=None, auto_merge=None, reversals=reversals)
        yield Change(
            id=update.id,
            kind="revert",
            issue=issue.id,
            onto=update.onto,
            commit=update.merge,
            head=update.merge,
            landed_at=stamp.seq,
        )


class RecordUpdate(Command, frozen=True):
    built: UpdateBuilt

    def decide(self, ctx: Context) -> Events:
        if ctx.state.updates[self.built.update].stage == "merging":
            yield self.built


class ConcludeUpdate(Command, frozen=True):
    update: str
    changed: list[str]
    log_ends: dict[str, str]

    def decide(self, ctx: Context) -> Events:
        state, update = ctx.state, ctx.state.updates[self.update]
        specs = checks.required(state, self.changed, {})
        results = checks.results(state, update.id, update.merge, specs)
        if update.stage != "merging" or update.onto != state.project.tip or results is None:
            return
        if failed := [check for check in results if check.status == "failed"]:
            problem = f"{proof.failed_checks(failed)} (`acc logs {failed[0].id}`)"
            detail = "\n\n".join(proof.reports(failed, self.log_ends))
            yield from ReportSetback(update.id, problem, detail, True, (update.merge,)).decide(ctx)
        else:
            yield UpdateAdvanced(update.id, "landing")


class ReportSetback(Command, frozen=True):
    update: str
    problem: str
    detail: str = ""
    clash: bool = False
    """The two sides do not go together, as against git failing."""
    to_merge: tuple[str, ...] = ()

    def decide(self, ctx: Context) -> Events:
        update = ctx.state.updates[self.update]
        if update.stage not in ("merging", "landing"):
            return
        yield from checks.abandon(ctx, update.id, self.problem)
        if self.clash and update.kind == "sync":
            yield UpdateAdvanced(update.id, "clashed", self.problem, self.detail, self.to_merge)
            return
        yield UpdateAdvanced(update.id, "failed", self.problem)
        what = f"revert {update.issue}" if update.kind == "revert" else "sync"
        first = "Revert what builds on it" if self.clash else "Mend the cause"
        remedy = f"The branch has not moved. {first}, then `acc {what}` again."
        title = f"The {update.kind} failed: {self.problem}"
        yield from RaiseAlert("update", what, update.issue, title, remedy).decide(ctx)


class RecordUpdateLanding(Command, frozen=True):
    update: str

    def decide(self, ctx: Context) -> Events:
        update = ctx.state.updates[self.update]
        if update.stage == "merged":
            return
        if update.stage != "landing":
            raise Refusal("no_evidence", f"The {update.kind} {update.id} is not proved.")
        yield TipSet(update.merge)
        yield UpdateAdvanced(update.id, "merged")
        yield from checks.abandon(ctx, update.id, "its definition changed")
        if update.kind == "revert" and update.issue:
            yield from _reopen(ctx, update, update.issue)


def queue(ctx: Context, update: Update) -> Events:
    what = f"revert {update.issue}" if update.kind == "revert" else "sync"
    yield from ClearAlert("update", what).decide(ctx)
    yield UpdateQueued(update)


def _reopen(ctx: Context, update: Update, key: str) -> Events:
    yield Reverted(update.id)
    # No walk leads back from a merge, so that nothing but a revert can go this way.
    yield IssueMoved(key, "backlog", f"Reverted: {one_line(update.words, 500)}")
    yield from reports.reopen_goal(ctx, key)
    for dependent in issues.dependents(ctx.state, key):
        if submission := submissions.open_for(ctx.state, dependent):
            yield Flagged(submission.id, Flag("blocker_reverted", f"{key} has been reverted"))
