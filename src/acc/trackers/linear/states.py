"""Our six categories, and each team's workflow states."""

import re
from typing import get_args

from acc.core.config import StatusNames
from acc.core.lifecycle import Category
from acc.core.quoting import listed
from acc.errors import Refusal
from acc.kernel import Clock
from acc.trackers.linear import queries
from acc.trackers.linear.api import Api
from acc.trackers.linear.shapes import Nodes, State, Team, TeamState

CLOSED: tuple[Category, ...] = ("done", "canceled")
CATEGORIES: dict[str, Category] = {
    "triage": "backlog",
    "backlog": "backlog",
    "unstarted": "todo",
    "started": "in_progress",
    "completed": "done",
    "canceled": "canceled",
    "duplicate": "canceled",
}
# These say more than their category does, so we choose them only by name.
SPECIAL = ("triage", "duplicate")
STAND_INS: dict[Category, Category] = {"in_review": "in_progress", "backlog": "todo"}
# A state that is new or renamed makes no write fail, so it would never be noticed.
KEPT_FOR = 600


class States:
    def __init__(self, api: Api, names: StatusNames, clock: Clock) -> None:
        self._api = api
        self._clock = clock
        self._names: dict[Category, str] = {
            category: name for category in get_args(Category) if (name := getattr(names, category))
        }
        self._known: dict[str, tuple[float, list[TeamState]]] = {}

    def category(self, state: State) -> Category:
        usual = _usual(state)
        named = [each for each, name in self._names.items() if _is_called(state, name)]
        return named[0] if named and usual not in named else usual

    def open_filter(self) -> dict[str, object]:
        closed = [kind for kind, category in CATEGORIES.items() if category in CLOSED]
        named = [name for category, name in self._names.items() if category not in CLOSED]
        return {"or": [{"type": {"nin": closed}}, *({"name": {"eqIgnoreCase": n}} for n in named)]}

    async def choose(self, team: Team, category: Category) -> TeamState:
        expiry, states = self._known.get(team.id, (0, []))
        if expiry <= self._clock.uptime():
            states = await self._api.all(queries.STATES, Nodes[TeamState], team=team.id)
            states.sort(key=lambda state: state.position)
            self._known[team.id] = self._clock.uptime() + KEPT_FOR, states
        if state := self._among(states, category):
            return state
        self.forget(team)
        name = self._names.get(category)
        lack = f'"{name}"' if name else f"for {category}"
        names = listed([state.name for state in states], 30)
        remedy = f"Set `{category}` in [tracker.statuses] to one of {names}."
        raise Refusal("no_state", f"Linear's team {team.key} has no state {lack}.", remedy)

    async def check(self, team: Team) -> None:
        self.forget(team)
        for category in get_args(Category):
            await self.choose(team, category)

    def forget(self, team: Team) -> None:
        self._known.pop(team.id, None)

    def _among(self, states: list[TeamState], category: Category) -> TeamState | None:
        if name := self._names.get(category):
            return next((state for state in states if _is_called(state, name)), None)
        usual = [each for each in states if _usual(each) == category and each.type not in SPECIAL]
        if usual:
            return next((each for each in usual if self.category(each) == category), usual[0])
        return self._among(states, STAND_INS[category]) if category in STAND_INS else None


def _usual(state: State) -> Category:
    if state.type == "started" and re.search(r"\breview", state.name, re.IGNORECASE):
        return "in_review"
    return CATEGORIES.get(state.type, "backlog")


def _is_called(state: State, name: str) -> bool:
    return state.name.casefold() == name.casefold()
