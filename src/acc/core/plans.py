"""Plans: the owner edits and approves one as a whole, and then the engine queues its issues."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from acc.core import context, decisions, plan_rules, reports, rework, statuses, team
from acc.core.alerts import RaiseAlert
from acc.core.assignments import AssignmentClosed
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.consent import AutoMergeSet
from acc.core.decisions import Decision
from acc.core.dispatch import Assign
from acc.core.issues import IssueMoved
from acc.core.links import CLOSED
from acc.core.quoting import fenced, listed
from acc.core.reports import PlanItem, ReportAdvanced, Reported, ReportStage, WorkReport
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class ItemFiled(Event, frozen=True):
    report: str
    item: str
    key: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        report = state.reports[self.report]
        yield replace(report, keys=report.keys | {self.item: self.key})


class EditPlan(Command, frozen=True):
    issue: str
    version: int
    text: str
    items: tuple[PlanItem, ...]

    def decide(self, ctx: Context) -> Events:
        plan = awaiting_word(ctx.state, self.issue)
        if plan.written_at != self.version:
            cause = f"The plan for {plan.issue} has changed since you read it."
            raise Refusal("stale", cause, "Read it again, and make your change there.")
        if (items := validated(ctx, plan.issue, self.items)) != plan.items:
            yield Reported(plan.id, plan.run, plan.summary, self.text, items)
            yield ReportAdvanced(plan.id, "deciding")
            yield from decisions.void(ctx, plan.id, "the plan was edited")
            yield from ask(ctx, ctx.state.reports[plan.id])


class RecordItem(Command, frozen=True):
    filed: ItemFiled

    def decide(self, ctx: Context) -> Events:
        if self.filed.item not in ctx.state.reports[self.filed.report].keys:
            yield self.filed


class QueuePlan(Command, frozen=True):
    report: str

    def decide(self, ctx: Context) -> Events:
        plan = ctx.state.reports[self.report]
        if plan.stage != "filing":
            return
        for item in plan.items:
            yield from _queue(ctx, plan, item)
        yield ReportAdvanced(plan.id, "under_way")


def awaiting_word(state: State, key: str) -> WorkReport:
    plan = reports.open_for(state, key)
    if not (plan and (plan.kind, plan.stage) == ("plan", "deciding")):
        key = state.issues[key].id
        raise Refusal("no_plan", f"No plan for {key} waits for you.", f"See `acc plan {key}`.")
    return plan


def validated(ctx: Context, goal: str, items: Sequence[PlanItem]) -> tuple[PlanItem, ...]:
    if ctx.looks_secret([(item.id, item.scope, item.depends_on) for item in items]):
        raise Refusal("secret", "An id or a scope holds what looks like a secret.", "Leave it out.")
    if ctx.actor.kind == "agent":  # The owner may take them off again.
        items = [plan_rules.with_safeguards(ctx.state, goal, item) for item in items]
    return plan_rules.in_order(ctx.state, goal, plan_rules.tidied(ctx.state, items))


def ask(ctx: Context, plan: WorkReport) -> Events:
    count = len(plan.items)
    unasked = ", to merge unasked" * bool(ctx.state.issues[plan.issue].auto_merge)
    yield from decisions.ask(
        ctx,
        "plan",
        issue=plan.issue,
        subject=plan.id,
        bound_to=str(plan.written_at),
        title=f"Queue a plan of {count} issue{'s' * (count > 1)}{unasked}: {plan.summary}",
        detail=plan_rules.describe(ctx.state, plan.issue, plan.items),
    )


@decisions.executor("plan", on_expiry="never")
def _answer(ctx: Context, decision: Decision) -> Events:
    plan = ctx.state.reports[decision.subject]
    if decision.status != "approved":
        lead = "The owner asks for another plan."
        if plan.edited:
            theirs = fenced(msgspec.json.encode(plan.items).decode())
            lead = f"The owner has edited your plan to this:\n{theirs}\nThey ask for another."
        yield from rework.reject(ctx, plan.issue, lead, decision.reason)
        return
    try:
        plan_rules.in_order(ctx.state, plan.issue, plan.items)  # The team may have changed.
    except Refusal as refusal:
        remedy = f"Mend that, or edit the plan: `acc plan {plan.issue} --edit`."
        raise Refusal(refusal.code, refusal.cause, remedy) from None
    if problems := context.problems(ctx.state):
        raise team.refusal(problems)
    yield ReportAdvanced(plan.id, "filing")
    yield AssignmentClosed(plan.assignment)
    yield IssueMoved(plan.issue, "approved", "It is done once the issues of its plan are")


def _queue(ctx: Context, plan: WorkReport, item: PlanItem) -> Events:
    key = plan.keys[item.id]
    if ctx.state.issues[key].assignment or ctx.state.issues[key].state == "canceled":
        return  # The owner was quicker.
    try:
        yield from Assign(key, item.assignee, item.scope, kind=item.kind).decide(ctx)
    except Refusal as refusal:
        scopes = "".join(f" --scope '{glob}'" for glob in item.scope)
        title, remedy = f"It could not be queued: {refusal.cause}", refusal.remedy
        command = " ".join(filter(None, [key, item.assignee, f"--as {item.kind}{scopes}"]))
        remedy += f" Then run `acc assign {command}`."
        yield from RaiseAlert("run", key, key, title, remedy).decide(ctx)
    if (allowed := ctx.state.issues[plan.issue].auto_merge) is not None:
        yield AutoMergeSet(key, allowed)


def stage_due(state: State, plan: WorkReport) -> ReportStage:
    """Of a plan whose issues are queued."""
    found = [state.issues[key] for key in plan.keys.values()]
    if any(issue.blocks for issue in found):
        return "under_way"
    is_done = all(statuses.due(state, issue) in CLOSED for issue in found)
    return "accepted" if is_done else "merged"


def follow(ctx: Context, plan: WorkReport) -> Events:
    yield ReportAdvanced(plan.id, stage := stage_due(ctx.state, plan))
    if stage == "accepted":
        yield IssueMoved(plan.issue, "verified", "Every issue of its plan is done")


def stuck(state: State) -> Iterator[RaiseAlert]:
    """A goal that is only partly met is not closed on our own say."""
    for plan in state.reports.live():
        if dropped := reports.given_up(state, plan):
            title = f"Its plan has ended without {listed(dropped)}"
            remedy = (
                f"`acc retry {dropped[0]}` takes that up again, `acc plan {plan.issue} --again` "
                f"plans the rest, and `acc cancel {plan.issue}` gives up."
            )
            yield RaiseAlert("plan", plan.id, plan.issue, title, remedy)
