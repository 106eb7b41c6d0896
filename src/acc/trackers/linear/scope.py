"""The part of Linear that the owner chose, and whether the key still reaches it."""

import asyncio
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from acc.core.quoting import listed
from acc.errors import Refusal, Unavailable
from acc.trackers.linear import queries
from acc.trackers.linear.api import Api
from acc.trackers.linear.errors import RESTART
from acc.trackers.linear.shapes import Issue, Named, Nodes, Team
from acc.trackers.protocol import Site


class Scope(NamedTuple):
    workspace: Named
    teams: list[Team]
    """All that the key sees."""
    team: Team | None
    projects: list[str]
    """The ids of those with the chosen name, which need not be unique."""
    labels: tuple[str, ...]

    def wants(self, issue: Issue) -> bool:
        labels = {label.name.casefold() for label in issue.labels.nodes}
        return (
            (not self.team or issue.team.id == self.team.id)
            and (not self.projects or bool(issue.project and issue.project.id in self.projects))
            and (not self.labels or any(name.casefold() in labels for name in self.labels))
        )

    def filter(self) -> dict[str, object]:
        """The same as `wants`, for Linear to apply."""
        parts: dict[str, object] = {}
        if self.team:
            parts["team"] = {"id": {"eq": self.team.id}}
        if self.projects:
            parts["project"] = {"id": {"in": self.projects}}
        if self.labels:
            names = [{"name": {"eqIgnoreCase": name}} for name in self.labels]
            parts["labels"] = {"some": {"or": names}}
        return parts


class Origin(msgspec.Struct):
    """Where our issues came from. An id does not tell, and a restart may bring another key."""

    workspace: Named
    teams: dict[str, str]


class Reach:
    def __init__(self, api: Api, site: Site) -> None:
        self._api = api
        self._config = site.config
        self._file = site.folder / "linear-origin.json"
        self._filing = asyncio.Lock()
        self._scope: Scope | None = None
        self._origin: Origin | None = None

    async def scope(self) -> Scope:
        return self._scope or await self.refresh()

    async def refresh(self) -> Scope:
        self._scope = None
        workspace = await self._api.ask(queries.WORKSPACE, Named)
        async with self._filing:
            self._origin = origin = await asyncio.to_thread(self._load)
        if origin and origin.workspace.id != workspace.id:
            ours = origin.workspace.name
            raise self._lost(f"is of the workspace {workspace.name}, and our issues are in {ours}")
        teams = await self._api.all(queries.TEAMS, Nodes[Team])
        team, projects = self._team(teams), await self._projects()
        self._scope = Scope(workspace, teams, team, projects, self._config.labels)
        return self._scope

    async def check(self) -> None:
        """Raises unless an issue that cannot be found must have been deleted or moved away."""
        seen = {team.id for team in (await self.refresh()).teams}
        known = self._origin.teams if self._origin else {}
        if lost := [key for id, key in known.items() if id not in seen]:
            raise self._lost(f"no longer sees the team {listed(lost)}")

    async def remember(self, workspace: Named, teams: Iterable[Team]) -> None:
        async with self._filing:
            known = self._origin.teams if self._origin else {}
            if new := {team.id: team.key for team in teams if team.id not in known}:
                origin = Origin(workspace, known | new)
                await asyncio.to_thread(self._save, origin)
                self._origin = origin

    def _team(self, teams: list[Team]) -> Team | None:
        if not (name := self._config.team.casefold()):
            return None
        by_key = [team for team in teams if team.key.casefold() == name]
        if found := by_key or [team for team in teams if team.name.casefold() == name]:
            return found[0]
        raise self._unknown("team", self._config.team, [f"{t.key} ({t.name})" for t in teams])

    async def _projects(self) -> list[str]:
        if not (name := self._config.project):
            return []
        called = {"name": {"eqIgnoreCase": name}}
        if found := await self._api.all(queries.PROJECTS, Nodes[Named], filter=called):
            return [project.id for project in found]
        projects = await self._api.all(queries.PROJECTS, Nodes[Named])
        raise self._unknown("project", name, [project.name for project in projects])

    def _unknown(self, kind: str, name: str, names: list[str]) -> Refusal:
        sees = listed(sorted(names), 30) or "none"
        cause = (
            f'The key in {self._api.variable} sees no {kind} "{name}" in Linear; it sees {sees}.'
        )
        remedy = f"Correct `{kind}` in [tracker], or give the key access to it."
        return Refusal(f"no_{kind}", cause, remedy)

    def _lost(self, how: str) -> Unavailable:
        remedy = f"Use a key that reaches them, or delete {self._file} to give them up. {RESTART}"
        cause = f"Our issues cannot be read: the key in {self._api.variable} {how}."
        return Unavailable("no_access", cause, remedy)

    def _load(self) -> Origin | None:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=Origin)
        except FileNotFoundError, msgspec.DecodeError:
            return None

    def _save(self, origin: Origin) -> None:
        draft = self._file.with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(origin))
        draft.replace(self._file)
