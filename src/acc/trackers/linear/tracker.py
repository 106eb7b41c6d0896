"""Issues in Linear, read and written."""

import asyncio
import hashlib
import uuid
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from acc.core.issues import Draft
from acc.core.lifecycle import Category
from acc.core.links import CLOSED
from acc.core.quoting import listed
from acc.errors import Refusal, Unavailable
from acc.trackers.linear import queries
from acc.trackers.linear.api import Api
from acc.trackers.linear.errors import Exists, Invalid, NotFound
from acc.trackers.linear.labels import check_labels, label_id
from acc.trackers.linear.polling import Poller
from acc.trackers.linear.reader import Reader
from acc.trackers.linear.scope import Reach
from acc.trackers.linear.shapes import Entity, Issue, Nodes, Team, TeamState
from acc.trackers.linear.states import States
from acc.trackers.linear.tickets import PRIORITIES
from acc.trackers.protocol import Page, Site, Ticket

NUMBERS = {priority: int(number) for number, priority in PRIORITIES.items()}


class LinearTracker:
    name = "Linear"
    short = "LIN"
    token_env = "LINEAR_API_KEY"

    def __init__(self, site: Site) -> None:
        self._api = Api(site, site.config.token_env or self.token_env)
        self._reach = Reach(self._api, site)
        self._states = States(self._api, site.config.statuses, site.clock)
        self._reader = Reader(self._api, self._reach, self._states)
        self._poller = Poller(self._api, self._reach, self._reader, self._states)
        self.source = self._api.url

    async def probe(self) -> Refusal | None:
        """What a key may write shows only by writing."""
        scope = await self._reach.refresh()
        try:
            await check_labels(self._api, scope)
            home, _ = await self._home()
            await self._states.check(home)
        except Unavailable:
            raise
        except Refusal as refusal:
            return refusal
        return None

    async def changes(self, cursor: str) -> Page:
        return await self._poller.changes(cursor)

    async def read(self, ids: Sequence[str]) -> list[Ticket]:
        return await self._reader.read(ids)

    async def create(self, draft: Draft, once: str, since: float) -> Ticket:
        id = _client_id("issue", once)
        if not await self._reader.find(id):
            with suppress(Exists):
                await self._file(id, draft)
        issue = await self._reader.get(id)
        if draft.labels or draft.blocked_by or draft.follows:
            await self._finish(issue, draft)
            issue = await self._reader.get(id)
        [ticket] = await self._reader.tickets([issue])
        return ticket

    async def update(self, id: str, before: Draft, after: Draft) -> None:
        issue = await self._reader.get(id)
        old = _fields(before)
        fields = {name: new for name, new in _fields(after).items() if new != old[name]}
        if fields := fields | await self._label_changes(issue, before.labels, after.labels):
            await self._change(id, fields)
        for relation in issue.blocks:
            if relation.issue.id in set(before.blocked_by) - set(after.blocked_by):
                with suppress(NotFound):
                    await self._api.write(queries.DELETE_RELATION, id=relation.id)
        for blocker in after.blocked_by:
            if blocker not in before.blocked_by:
                await self._relate(blocker, "blocks", issue)

    async def rewrite(self, id: str, change: Callable[[str], str]) -> None:
        body = (await self._reader.get(id)).description or ""
        if (changed := await asyncio.to_thread(change, body)) != body:
            await self._change(id, {"description": changed})

    async def set_status(self, id: str, category: Category, if_open: bool = False) -> None:
        issue = await self._reader.get(id)
        current = self._states.category(issue.state)

        async def move(state: TeamState) -> None:
            # A stand-in, as for a team with no review state, is of another category.
            if self._states.category(state) != current:
                await self._change(id, {"stateId": state.id})

        if current != category and not (if_open and current in CLOSED):
            await self._with_state(issue.team, category, move)

    async def comment(self, id: str, text: str, once: str) -> None:
        await self._reader.get(id)  # Linear may take a comment on an issue in the trash.
        comment = {"id": _client_id("comment", once), "issueId": id, "body": text}
        try:
            await self._api.write(queries.CREATE_COMMENT, input=comment)
        except Invalid as refusal:
            with suppress(NotFound):
                await self._api.ask(queries.COMMENT, Entity, id=comment["id"])
                return
            await self._reader.get(id)
            # One that exists and cannot be read was deleted by a person, and stays so.
            if not isinstance(refusal, Exists):
                raise

    async def _file(self, id: str, draft: Draft) -> None:
        team, project = await self._home(draft.follows)
        fields = _fields(draft) | {"id": id, "teamId": team.id}
        if project:
            fields["projectId"] = project

        async def send(state: TeamState) -> None:
            await self._api.write(queries.CREATE_ISSUE, input=fields | {"stateId": state.id})

        await self._with_state(team, "backlog", send)

    async def _finish(self, issue: Issue, draft: Draft) -> None:
        """Each by itself, so that a label that is retired or clashes costs only that label."""
        for name in draft.labels:
            with _unless_refused():
                if fields := await self._label_changes(issue, (), [name]):
                    await self._change(issue.id, fields)
        for blocker in draft.blocked_by:
            await self._relate(blocker, "blocks", issue)
        # Two issues have one relation, so this would replace a blocker's.
        if draft.follows and draft.follows not in draft.blocked_by:
            await self._relate(draft.follows, "related", issue)

    async def _home(self, follows: str | None = None) -> tuple[Team, str | None]:
        """The team and the project of a new issue."""
        scope = await self._reach.scope()
        projects = {
            team: project
            for project in scope.projects
            for team in await self._api.all(queries.PROJECT_TEAMS, Nodes[Team], id=project)
        }
        teams = list(projects) or scope.teams
        if scope.team:
            teams = [scope.team]
        elif follows and (origin := await self._reader.find(follows)):
            teams = [origin.team] if not projects or origin.team in projects else teams
        if len(teams) != 1 or (projects and teams[0] not in projects):
            keys = listed(sorted(team.key for team in projects or scope.teams))
            cause = f"A new issue in Linear needs a team{' of its project' if projects else ''}."
            raise Refusal("no_team", cause, f"Set `team` in [tracker] to one of {keys}.")
        return teams[0], projects.get(teams[0])

    async def _with_state(
        self, team: Team, category: Category, write: Callable[[TeamState], Awaitable[None]]
    ) -> None:
        state = await self._states.choose(team, category)
        try:
            await write(state)
        except Invalid:
            self._states.forget(team)
            fresh = await self._states.choose(team, category)
            if fresh.id == state.id:
                raise
            await write(fresh)

    async def _label_changes(
        self, issue: Issue, before: Sequence[str], after: Sequence[str]
    ) -> dict[str, object]:
        """Linear refuses to remove a label that is not on the issue."""
        old, new = ({name.casefold(): name for name in names} for names in (before, after))
        has = {label.id: label.name.casefold() for label in issue.labels.nodes}
        missing = [name for key, name in new.items() if key not in (*old, *has.values())]
        changes = {
            "addedLabelIds": [await label_id(self._api, issue.team, name) for name in missing],
            "removedLabelIds": [id for id, key in has.items() if key in old and key not in new],
        }
        return {field: ids for field, ids in changes.items() if ids}

    async def _relate(self, other: str, kind: str, issue: Issue) -> None:
        if any((r.issue.id, r.type) == (other, kind) for r in issue.inverse_relations.nodes):
            return
        relation = {"issueId": other, "type": kind, "relatedIssueId": issue.id}
        try:
            await self._api.write(queries.CREATE_RELATION, input=relation)
        except NotFound:
            # If only the other one is gone, it blocks nothing.
            await self._reach.check()
            await self._reader.get(issue.id)

    async def _change(self, id: str, fields: dict[str, object]) -> None:
        try:
            await self._api.write(queries.UPDATE_ISSUE, id=id, input=fields)
        except NotFound:
            await self._reader.get(id)  # It may as well be a state or a label that is missing.
            raise


def _fields(draft: Draft) -> dict[str, object]:
    return {"title": draft.title, "description": draft.body, "priority": NUMBERS[draft.priority]}


def _client_id(kind: str, once: str) -> str:
    """Linear takes only version 4, which is meant to be random."""
    digest = hashlib.sha256(f"{kind} {once}".encode()).digest()
    return str(uuid.UUID(bytes=digest[:16], version=4))


@contextmanager
def _unless_refused() -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except Refusal:
        pass
