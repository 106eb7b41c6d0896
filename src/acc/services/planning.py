"""Turns an approved plan's items into issues, where its goal lives."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

from acc.core import checks, plan_rules, plans
from acc.core.issues import Draft
from acc.core.plans import ItemFiled
from acc.core.reports import PlanItem
from acc.core.state import State
from acc.kernel import Job, Log
from acc.reading import check_names, criteria
from acc.services.tracking.filing import Filing


class Planning:
    def __init__(
        self,
        log: Log,
        filing: Filing,
        project: str,
        before_assigning: Callable[[], Awaitable[object]],
    ) -> None:
        self._before_assigning = before_assigning
        self._log = log
        self._filing = filing
        self._project = project

    def owed(self, state: State) -> Iterator[Job]:
        for plan in state.reports.live():
            if plan.stage == "filing":
                yield Job("plan", plan.id, plan.issue, partial(self._file, plan.id), 2, 2)

    def examine(self, goal: str, items: Sequence[PlanItem]) -> None:
        """What the core cannot tell: how the words will be read, and what the tracker takes."""
        state, faults = self._log.state, []
        known = [*state.config.checks.required]
        there = self._filing.home_of(goal)
        for item in plan_rules.tidied(state, items):
            read = criteria.parse(_body(item))
            if len(read) != len(item.criteria):
                faults.append(f"In {item.id}, a criterion says nothing, or reads as a heading.")
            for name in {n for text in read for n in check_names.parse(text, known)} - {*known}:
                names = ", ".join(known) or "none"
                faults.append(f"In {item.id}, there is no check {name!r}. The checks are: {names}.")
            for other in filter(None, map(state.issues.get, item.depends_on)):
                if there and not self._filing.home_of(other.id):
                    faults.append(f"In {item.id}, it depends on {other.id}, not in {there.name}.")
        plan_rules.refuse(faults)

    async def _file(self, id: str) -> None:
        reports = self._log.state.reports
        for item in reports[id].items:
            plan = reports[id]
            if item.id not in plan.keys:
                blockers = tuple(plan.keys.get(name, name) for name in item.depends_on)
                body = await asyncio.to_thread(_body, item)
                draft = Draft(item.title, body, item.labels, item.priority, blockers, plan.issue)
                once = checks.digest([self._project, plan.id, plan.approved_at, item.id])
                key = await self._filing.file_beside(plan.issue, draft, once, plan.approved_at)
                self._log.execute(plans.RecordItem(ItemFiled(id, item.id, key)))
        await self._before_assigning()
        self._log.execute(plans.QueuePlan(id))


def _body(item: PlanItem) -> str:
    """The checklist goes first if the description would hide it, or has one of its own."""
    checklist = "\n".join(["## Acceptance criteria", "", *(f"- [ ] {c}" for c in item.criteria)])
    usual = f"{item.description}\n\n{checklist}".lstrip()
    if criteria.parse(usual) == criteria.parse(checklist):
        return usual
    return f"{checklist}\n\n## Description\n\n{item.description}"
