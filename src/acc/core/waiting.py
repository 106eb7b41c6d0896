"""What queued work waits for, and which of it starts next."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from acc.core import acceptance, logins, picking, spending, team
from acc.core.assignments import Assignment
from acc.core.quoting import when
from acc.core.team import Problem

if TYPE_CHECKING:
    from acc.core.state import State


class Wait(NamedTuple):
    kind: Literal["owner", "disk", "blocker", "time", "slot"]
    text: str


def queued(state: State) -> list[Assignment]:
    waiting = (a for a in state.assignments.live() if a.status == "queued")
    return sorted(waiting, key=lambda assignment: assignment.position)


def waits(state: State, assignment: Assignment) -> Iterator[Wait]:
    """All that keeps its own agent from starting it, with the weightiest first."""
    for problem in dead_ends(state, assignment):
        yield Wait("owner", f"you, since {problem.cause.removesuffix('.')}")
    yield from passing(state, assignment)


def passing(state: State, assignment: Assignment) -> Iterator[Wait]:
    yield from _of_project(state)
    yield from _of_work(state, assignment)
    if assignment.agent in state.config.agents:
        yield from _of_budgets(state, assignment.agent, assignment.issue)
        yield from _of_agent(state, assignment.agent)


def waits_for(state: State, assignment: Assignment) -> str | None:
    if first := next(waits(state, assignment), None):
        return first.text
    return None if is_automatic(state, assignment) else f"`acc start {assignment.issue}`"


def of_issue(state: State, key: str) -> str | None:
    """What its queued work, or its queued review, waits for."""
    return by_issue(state, [each for each in queued(state) if each.issue == key]).get(key)


def by_issue(state: State, assignments: list[Assignment]) -> dict[str, str]:
    return {
        each.issue: f"{text}, for {each.agent}'s review" if each.submission else text
        for each in assignments
        if (text := waits_for(state, each))
    }


def will_start(state: State, assignment: Assignment) -> bool:
    """Whether time alone stands in its way."""
    kinds = {wait.kind for wait in waits(state, assignment)}
    return kinds <= {"time", "slot"} and is_automatic(state, assignment)


def is_automatic(state: State, assignment: Assignment) -> bool:
    """Without the refill rule, work that has begun still goes on."""
    return state.config.policies.rules.refill or bool(assignment.runs or assignment.submission)


def next_start(state: State) -> tuple[Assignment, str] | None:
    """With its agent. An agent's own queue comes before what it could take from another's."""
    free = {name for name in state.config.agents if not any(_of_agent(state, name))}
    if not free or any(_of_project(state)):
        return None
    ready = [a for a in queued(state) if is_automatic(state, a) and not any(_of_work(state, a))]
    for assignment in ready:
        if assignment.agent in free and not any(waits(state, assignment)):
            return assignment, assignment.agent
    for assignment in ready:
        key, kind = assignment.issue, assignment.kind
        if any(not any(team.misfits(state, name, key, kind)) for name in free):
            for name in picking.stand_ins(state, assignment):
                if name in free and not any(_of_budgets(state, name, key)):
                    return assignment, name
    return None


def dead_ends(state: State, assignment: Assignment) -> Iterator[Problem]:
    """Why it will never start by itself."""
    yield from team.objections(state, assignment.agent, assignment.issue, assignment.kind)
    if assignment.kind == "implement":
        yield from acceptance.problems(state, assignment.issue, assignment.terms.extra_checks)
    for key in blockers(state, assignment):
        blocker = state.issues[key]
        is_only_filtered = blocker.link and not blocker.link.wanted
        if blocker.state == "canceled" and not is_only_filtered:
            remedy = f"`acc retry {key}`, or drop the blocker with `acc issue edit`."
            yield Problem("blocker_canceled", f"{key}, which blocks it, is canceled.", remedy)


def blockers(state: State, assignment: Assignment) -> list[str]:
    keys = state.issues[assignment.issue].blocked_by if assignment.kind != "review" else ()
    return [key for key in keys if state.issues[key].blocks]


def _of_project(state: State) -> Iterator[Wait]:
    if state.project.kill_switch:
        yield Wait("owner", "the kill switch to be released")
    if state.project.disk_low:
        yield Wait("disk", "room on the disk")


def _of_work(state: State, assignment: Assignment) -> Iterator[Wait]:
    if assignment.terms.held:
        yield Wait("owner", f"`acc start {assignment.issue}`")
    for key in blockers(state, assignment):
        yield Wait("blocker", f"{key} to be merged")
    if (link := state.issues[assignment.issue].link) and assignment.kind != "review":
        if link.closed:
            yield Wait("owner", "you, since it is closed in the tracker")
        for name in link.waits_on.values():
            yield Wait("blocker", f"{name} to be closed in the tracker")
    if any(trial.run in assignment.runs for trial in state.trials.live()):
        yield Wait("time", "its trial of the checks")
    stack = state.stacks.exactly(assignment.issue)
    if stack and stack.awaited and stack.asked_by in assignment.runs:
        yield Wait("time", "its stack") if stack.busy else Wait("owner", "your word on its stack")
    if assignment.not_before:
        yield Wait("time", f"its next try at {when(assignment.not_before)}")
    for run in state.runs.live():
        if run.worktree == assignment.worktree:
            yield Wait("slot", f"{run.id} to end")


def _of_budgets(state: State, agent: str, key: str) -> Iterator[Wait]:
    for budget in spending.exhausted(state, key) if state.config.bills(agent) else ():
        if budget.refused and budget.ends:
            yield Wait("time", f"the day's budget, which starts to free up at {when(budget.ends)}")
        else:
            yield Wait("owner", f"your word on {'the day' if budget.ends else key}'s budget")


def _of_agent(state: State, name: str) -> Iterator[Wait]:
    if team.standing(state, name).paused:
        yield Wait("owner", f"`acc resume {name}`")
    if text := logins.wait(state, name):
        yield Wait("owner" if logins.of(state, name).for_long else "time", text)
    if sum(run.agent == name for run in state.runs.live()) >= state.config.agents[name].concurrency:
        yield Wait("slot", "a free slot")
