"""What makes a plan sound, and how it reads."""

import re
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import issues, labels, quality, scope, team
from acc.core.config import CONFIG_FILE
from acc.core.quoting import one_line
from acc.core.reports import PlanItem
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

MOST_TOLD = 20


def tidied(state: State, items: Sequence[PlanItem]) -> list[PlanItem]:
    """Models and people choose their own letter case and spacing."""
    ids = {item.id.strip().casefold(): item.id.strip() for item in items}
    agents = {name.casefold(): name for name in state.config.agents}

    def dependency(name: str) -> str:
        issue = state.issues.get(name)
        return ids.get(name.casefold()) or (issue.id if issue else name)

    return [
        replace(
            item,
            id=item.id.strip(),
            title=one_line(item.title),
            description=item.description.replace("\r\n", "\n").strip(),
            criteria=_lines([re.sub(r"^\s*(?:[-*] +)?\[[ xX]\]", "", c) for c in item.criteria]),
            scope=tuple(glob.strip() for glob in item.scope if glob.strip()),
            depends_on=tuple(dict.fromkeys(map(dependency, _lines(item.depends_on)))),
            assignee=agents.get(item.assignee.strip().casefold(), item.assignee.strip()),
            labels=_lines([*item.labels, "" if item.kind == "implement" else item.kind]),
        )
        for item in items
    ]


def with_safeguards(state: State, goal: str, item: PlanItem) -> PlanItem:
    """The goal's labels that a policy is strict about hold for its parts too."""
    config = state.config
    evidence = {label.casefold() for label in config.release.evidence if item.kind == "implement"}
    strict = (
        label
        for label in state.issues[goal].labels
        if labels.excepts(config.policies.auto_merge, [label])
        or labels.covering(config.policies.require_proving_test, [label]) not in ("", "*")
        or quality.floor(config, [label])[0]
        or label.casefold() in evidence
    )
    return replace(item, labels=(*strict, *item.labels)[: issues.MOST_LABELS - 1])


def goes_unasked(state: State, goal: str, item: PlanItem) -> bool:
    """Whether standing permission will cover its issue."""
    issue, policy = state.issues[goal], state.config.policies.auto_merge
    if issue.auto_merge is not None:
        return issue.auto_merge
    return not issue.outsider and bool(labels.covering(policy, item.labels))


def in_order(state: State, goal: str, items: Sequence[PlanItem]) -> tuple[PlanItem, ...]:
    """Each after those that it depends on, and otherwise as given. Refused with every fault."""
    refuse(list(_faults(state, goal, items)))
    done: dict[str, PlanItem] = {}
    ids = {item.id for item in items}
    while len(done) < len(items):
        ready = (i for i in items if i.id not in done and ids & {*i.depends_on} <= done.keys())
        item = next(ready)
        done[item.id] = item
    return tuple(done.values())


def refuse(faults: Sequence[str]) -> None:
    if faults:
        cause = " ".join(list(dict.fromkeys(faults))[:MOST_TOLD])
        raise Refusal("bad_plan", cause, "Correct the plan, and give all of it again.")


def describe(state: State, goal: str, items: Sequence[PlanItem]) -> str:
    """All that the owner agrees to. Only our own words begin a line."""
    lines = []
    for item in items:
        bills = " (bills)" * state.config.bills(item.assignee)
        facts = {
            "for": f"{item.assignee or 'whoever suits it'}{bills}",
            "kind": "" if item.kind == "implement" else item.kind,
            "after": ", ".join(item.depends_on),
            "scope": ", ".join(item.scope) or "everything" * (item.kind == "implement"),
            "labels": ", ".join(item.labels),
            "priority": "" if item.priority == "none" else item.priority,
            "merges": "unasked" * goes_unasked(state, goal, item),
        }
        lines.append(f"{item.id}: {item.title}")
        lines.append("  " + "; ".join(f"{name} {value}" for name, value in facts.items() if value))
        lines += [f"  > {line}" for line in item.description.splitlines()]
        lines += [f"  [ ] {criterion}" for criterion in item.criteria]
    return "\n".join(lines)


def _lines(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (" ".join(text.split()) for text in texts))))


def _faults(state: State, goal: str, items: Sequence[PlanItem]) -> Iterator[str]:
    if not items:
        yield "The plan has no issues."
    ids = [item.id.casefold() for item in items]
    behind_goal = {goal, *issues.dependents(state, goal)}
    for item in items:
        if not re.fullmatch(r"\w[\w.-]*", item.id):
            yield f"The id {item.id!r} is not a short name of letters, digits and dashes."
        elif ids.count(item.id.casefold()) > 1:
            yield f"The id {item.id} is used twice."
        elif state.issues.get(item.id):
            yield f"The id {item.id} is the key of an issue."
        faults = [*_of_words(item), *_of_agent(state, item)]
        for name in (name for name in item.depends_on if name.casefold() not in ids):
            other = state.issues.get(name)
            if other is None:
                faults.append(f"it depends on {name!r}, which is neither in the plan nor an issue.")
            elif other.id in behind_goal:
                faults.append(f"it depends on {other.id}, which waits for this very plan.")
            elif other.state == "canceled" and other.blocks:
                faults.append(f"it depends on {other.id}, which is canceled.")
        yield from (f"In {item.id}, {fault}" for fault in faults)
    try:
        TopologicalSorter({item.id: item.depends_on for item in items}).prepare()
    except CycleError as error:
        yield f"These would wait for each other: {' → '.join(error.args[1])}."


def _of_words(item: PlanItem) -> Iterator[str]:
    if not item.title:
        yield "the title is empty."
    if not item.criteria:
        yield "there are no criteria."
    if CONFIG_FILE in item.scope:
        yield f"the scope has {CONFIG_FILE}, which only the owner changes."
    if any(not glob.isprintable() for glob in item.scope):
        yield "the scope has a line break, or a character that does not show."
    try:
        scope.validate(item.scope or scope.EVERYTHING)
    except Refusal as refusal:
        yield f"the scope is wrong: {refusal.cause} Give one glob in each entry."


def _of_agent(state: State, item: PlanItem) -> Iterator[str]:
    agents = state.config.agents
    fit = [name for name in agents if not any(team.unfit_for(state, name, item.kind, item.labels))]
    others = f"These can: {', '.join(fit)}." if fit else "No agent can."
    if item.assignee and item.assignee not in agents:
        yield f"there is no agent {item.assignee!r} to do it. {others}"
    elif item.assignee and item.assignee not in fit:
        problem = next(team.unfit_for(state, item.assignee, item.kind, item.labels))
        yield f"{problem.cause} {others}"
    elif not fit:
        yield "no agent can do it."
