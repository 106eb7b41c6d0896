"""Research, QA and planning: from the agent's report to the owner's word on it."""

from typing import TYPE_CHECKING

from acc.core import consent, decisions, issues, plans, releases, rework, runs
from acc.core.assignments import Assignment, AssignmentClosed
from acc.core.base import Command, Context, Events
from acc.core.decisions import Decision
from acc.core.issues import IssueMoved
from acc.core.quoting import one_line
from acc.core.reports import PlanItem, ReportAdvanced, Reported, WorkReport
from acc.core.runs import Run
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

NAMES = {"research": "note", "qa": "QA report"}


class PostReport(Command, frozen=True):
    summary: str
    text: str
    items: tuple[PlanItem, ...] = ()

    def decide(self, ctx: Context) -> Events:
        run = runs.live(ctx.state, ctx.actor.run)
        assignment = ctx.state.assignments[run.assignment]
        if not (assignment.live and assignment.is_study):
            raise Refusal("not_assigned", "This assignment takes no report.", "End your turn.")
        if not self.summary.strip():
            raise Refusal("empty_message", "The summary is empty.", "Say it in a line.")
        is_plan = assignment.kind == "plan"
        items = plans.validated(ctx, run.issue, self.items) if is_plan else ()
        yield _reported(ctx, run, self.summary, self.text, items)


class ReviewReports(Command, frozen=True):
    def decide(self, ctx: Context) -> Events:
        for report in due(ctx.state):
            if report.kind == "plan":
                yield from plans.follow(ctx, report)
            else:
                yield from decisions.void(ctx, report.id, "standing permission covers it")
                yield from _accept(ctx, report)


def due(state: State) -> list[WorkReport]:
    return [
        report
        for report in state.reports.live()
        if (
            report.stage in ("under_way", "merged")
            and report.stage != plans.stage_due(state, report)
        )
        or (report.stage == "deciding" and _permission(state, report))
    ]


def failure(state: State, assignment: Assignment, last_words: str) -> str | None:
    """Of a run that ended well. Its final message will do for a note, but not for a plan."""
    if _draft(state, assignment):
        return None
    return "no_plan" if assignment.kind == "plan" else None if last_words.strip() else "no_report"


def offer(ctx: Context, run: Run, last_words: str, earlier_text: str) -> Events:
    state = ctx.state
    draft = _draft(state, state.assignments[run.assignment])
    # A note from an earlier run knows nothing of what the agent has heard since.
    if not draft or (draft.run != run.id and draft.kind != "plan"):
        earlier = f"\n\n## Its earlier answer\n\n{draft.summary}\n\n{earlier_text}" if draft else ""
        first_line = last_words.strip().partition("\n")[0].strip("# ")
        summary = first_line or (draft.summary if draft else "")
        yield _reported(ctx, run, summary, f"{last_words}{earlier}".strip(), ())
    report = state.reports[state.assignments[run.assignment].report or ""]
    yield ReportAdvanced(report.id, "deciding")
    yield from issues.move(ctx, report.issue, "in_review")
    if report.kind == "plan":
        yield from plans.ask(ctx, report)
    elif _permission(state, report):
        yield from _accept(ctx, report)
    else:
        yield from decisions.ask(
            ctx,
            "report",
            issue=report.issue,
            subject=report.id,
            bound_to=str(report.written_at),
            title=f"Close it with {run.agent}'s {NAMES[report.kind]}: {report.summary}",
        )


@decisions.executor("report", on_expiry="never")
def _answer(ctx: Context, decision: Decision) -> Events:
    report = ctx.state.reports[decision.subject]
    if decision.status == "approved":
        yield from _accept(ctx, report)
    else:
        yield from rework.reject(ctx, report.issue, "The owner asks for more.", decision.reason)


def _permission(state: State, report: WorkReport) -> str:
    """Only where a report is all that the issue asks for: a bug is not fixed by a note on it."""
    issue = state.issues[report.issue]
    is_the_point = report.kind in NAMES and report.kind in map(str.casefold, issue.labels)
    is_plain = report.posted and not (issue.closed_there or releases.required(state, issue))
    return consent.granted(state, issue) if is_the_point and is_plain else ""


def _accept(ctx: Context, report: WorkReport) -> Events:
    by = "the owner" if ctx.actor.kind == "human" else _permission(ctx.state, report)
    yield ReportAdvanced(report.id, "accepted")
    yield AssignmentClosed(report.assignment)
    # There is nothing to merge, and no walk leads round that.
    yield IssueMoved(report.issue, "verified", f"Its {NAMES[report.kind]} was accepted by {by}")


def _draft(state: State, assignment: Assignment) -> WorkReport | None:
    report = state.reports.get(assignment.report or "")
    return report if report and report.stage == "drafted" else None


def _reported(
    ctx: Context, run: Run, summary: str, text: str, items: tuple[PlanItem, ...]
) -> Reported:
    draft = _draft(ctx.state, ctx.state.assignments[run.assignment])
    id = draft.id if draft else ctx.state.reports.next_id()
    return Reported(id, run.id, one_line(ctx.redact(summary)), text, items)
