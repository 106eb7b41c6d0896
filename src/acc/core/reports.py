"""Reports: what work without commits comes to. A plan is a report that proposes issues."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from acc.core import decisions
from acc.core.assignments import Kind
from acc.core.base import Context, Event, Events, Record, Stamp
from acc.core.issues import IssueMoved, Labels, Priority

if TYPE_CHECKING:
    from acc.core.state import State

ReportStage = Literal[
    "drafted",  # Its run may still replace it.
    "deciding",
    "filing",  # An approved plan, whose issues are being made.
    "under_way",
    "merged",  # Its issues are, but not all of them are done.
    "accepted",
    "returned",
    "void",
]
MOST_ITEMS = 50
Line = Annotated[str, Meta(max_length=1000)]
Lines = Annotated[tuple[Line, ...], Meta(max_length=50)]


class PlanItem(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: Annotated[str, Meta(max_length=40, description="A short name, for `depends_on`.")]
    title: Annotated[str, Meta(max_length=200)]
    description: Annotated[str, Meta(max_length=10_000)] = ""
    criteria: Annotated[Lines, Meta(description="What must be true, one testable fact each.")] = ()
    scope: Annotated[Lines, Meta(description="Globs of the paths that it may change.")] = ()
    depends_on: Annotated[Lines, Meta(description="Ids in this plan, or keys of issues.")] = ()
    assignee: Annotated[Line, Meta(description="An agent. Empty for whoever suits it.")] = ""
    kind: Literal["implement", "research", "qa"] = "implement"
    labels: Labels = ()
    priority: Priority = "none"


PlanItems = Annotated[tuple[PlanItem, ...], Meta(max_length=MOST_ITEMS)]


class WorkReport(Record, frozen=True, kw_only=True):
    table = "reports"
    issue: str
    assignment: str
    run: str
    kind: Kind
    summary: str
    stage: ReportStage = "drafted"
    written_at: int = 0
    """The event that holds its text and its items. It is also its version."""
    items: tuple[PlanItem, ...] = ()
    """Only until they are issues, each after those that it depends on."""
    keys: dict[str, str] = {}
    """Of the issues made so far, by their items' ids."""
    edited: bool = False
    posted: bool = False
    """Its agent handed it in as that, and we did not make it from last words."""
    approved_at: float = 0.0

    @property
    def live(self) -> bool:
        return self.stage in ("deciding", "filing", "under_way", "merged")


class Reported(Event, frozen=True):
    report: str
    run: str
    summary: str
    text: str
    items: tuple[PlanItem, ...] = ()

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        assignment = state.assignments[state.runs[self.run].assignment]
        yield WorkReport(
            id=self.report,
            issue=assignment.issue,
            assignment=assignment.id,
            run=self.run,
            kind=assignment.kind,
            summary=self.summary,
            written_at=stamp.seq,
            items=self.items,
            edited=stamp.actor.startswith("human"),
            posted=stamp.actor.startswith("agent"),
        )
        yield replace(assignment, report=self.report)


class ReportAdvanced(Event, frozen=True):
    report: str
    stage: ReportStage

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        report = replace(state.reports[self.report], stage=self.stage)
        if self.stage == "filing":
            report = replace(report, approved_at=stamp.time)
        yield report if self.stage in ("deciding", "filing") else replace(report, items=())
        issue = replace(state.issues[report.issue], plan_merged=self.stage == "merged")
        if self.stage == "deciding":
            issue = replace(issue, report=report.id)
        # No earlier, abandoned commit is what made it done.
        yield replace(issue, submission=None) if self.stage == "accepted" else issue


def latest(state: State, key: str) -> WorkReport | None:
    return state.reports.get(state.issues[key].report or "")


def open_for(state: State, key: str) -> WorkReport | None:
    report = latest(state, key)
    return report if report and report.live else None


def given_up(state: State, plan: WorkReport) -> list[str]:
    """The canceled issues of a plan, once they are all that it waits for."""
    left = [each for key in plan.keys.values() if (each := state.issues[key]).blocks]
    is_stuck = plan.stage == "under_way" and all(each.state == "canceled" for each in left)
    return [each.id for each in left] if is_stuck else []


def close_open(ctx: Context, key: str, stage: Literal["returned", "void"], reason: str) -> Events:
    if report := open_for(ctx.state, key):
        yield ReportAdvanced(report.id, stage)
        yield from decisions.void(ctx, report.id, reason)


def reopen_goal(ctx: Context, key: str) -> Events:
    """An issue has been reverted, so the goals that it was part of are not met any more."""
    plan = latest(ctx.state, goal) if (goal := ctx.state.issues[key].follows) else None
    if plan and plan.stage == "accepted" and key in plan.keys.values():
        yield ReportAdvanced(plan.id, "under_way")
        yield IssueMoved(plan.issue, "approved", f"{key}, of its plan, is no longer done")
        yield from reopen_goal(ctx, plan.issue)
