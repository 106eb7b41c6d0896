"""Goals, and the plans and reports that agents write."""

import asyncio
from typing import Any

from litestar import get, post, put
from msgspec import Struct

from acc.core import decisions, plan_rules, plans, reports
from acc.core.assignments import Kind
from acc.core.base import OWNER
from acc.core.consent import SetAutoMerge
from acc.core.dispatch import Assign
from acc.core.issues import Body, Draft
from acc.core.quoting import one_line
from acc.core.reports import PlanItem, PlanItems, Reported, ReportStage
from acc.daemon import Daemon
from acc.errors import Refusal

LONGEST_TITLE = 120


class Goal(Struct, forbid_unknown_fields=True):
    goal: Body
    agent: str = ""
    auto_merge: bool = False


class Planned(Struct):
    key: str


class PlanEdit(Struct, forbid_unknown_fields=True):
    version: int
    items: PlanItems


class ReportDetail(Struct, kw_only=True):
    issue: str
    kind: Kind
    stage: ReportStage
    agent: str
    summary: str
    text: str
    items: tuple[PlanItem, ...]
    in_words: str
    unasked: list[str]
    """The items that standing permission covers."""
    billing: list[str]
    """The agents whose work costs money."""
    keys: dict[str, str]
    version: int
    decision: str | None


def routes(daemon: Daemon) -> list[Any]:
    log, state = daemon.engine, daemon.engine.state

    def detail(key: str) -> ReportDetail:
        if not (report := reports.latest(state, key)):
            cause = f"{state.issues[key].id} has no plan or report yet."
            raise Refusal("not_found", cause, f"See `acc issue show {state.issues[key].id}`.")
        written = log.event(report.written_at, Reported)
        return ReportDetail(
            issue=report.issue,
            kind=report.kind,
            stage=report.stage,
            agent=state.runs[report.run].agent,
            summary=report.summary,
            text=written.text,
            items=written.items,
            in_words=plan_rules.describe(state, report.issue, written.items),
            unasked=[
                i.id for i in written.items if plan_rules.goes_unasked(state, report.issue, i)
            ],
            billing=list(filter(state.config.bills, state.config.agents)),
            keys=report.keys,
            version=report.written_at,
            decision=next((each.id for each in decisions.pending(state, report.id)), None),
        )

    @post("/plans")
    async def start_plan(data: Goal) -> Planned:
        goal = log.redactor.text(data.goal).strip()
        title = one_line(goal.splitlines()[0] if goal else "", LONGEST_TITLE)
        draft = Draft(title, "" if goal == title else goal, labels=("plan",))
        daemon.readiness.require_someone(data.agent, "plan", draft.labels)
        key = (await daemon.tracking.filing.add(draft, OWNER)).id
        if data.auto_merge:
            log.execute(SetAutoMerge((key,)), OWNER)
        try:
            await daemon.desk.perform(Assign(key, data.agent, kind="plan"))
        except Refusal as refusal:
            remedy = f"{refusal.remedy} The goal is kept: then run `acc plan {key}`."
            raise Refusal(refusal.code, refusal.cause, remedy) from None
        return Planned(key)

    @get("/issues/{key:str}/report")
    async def show_report(key: str) -> ReportDetail:
        return detail(key)

    @put("/issues/{key:str}/report")
    async def edit_plan(key: str, data: PlanEdit) -> ReportDetail:
        goal = plans.awaiting_word(state, key).issue
        await asyncio.to_thread(daemon.planning.examine, goal, data.items)
        log.execute(plans.EditPlan(goal, data.version, detail(key).text, data.items), OWNER)
        return detail(key)

    return [start_plan, show_report, edit_plan]
