"""Whole issues, by id or by filter."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from acc.trackers.linear import queries
from acc.trackers.linear.api import Api
from acc.trackers.linear.errors import NotFound
from acc.trackers.linear.scope import Reach
from acc.trackers.linear.shapes import Issue, Named, Nodes, Relation
from acc.trackers.linear.states import States
from acc.trackers.linear.tickets import ticket
from acc.trackers.protocol import Gone, Ticket


class Reader:
    def __init__(self, api: Api, reach: Reach, states: States) -> None:
        self._api = api
        self._reach = reach
        self._states = states

    async def find(self, id: str) -> Issue | None:
        """Even if it is in the trash."""
        try:
            return await self._whole(await self._api.ask(queries.ISSUE, Issue, id=id))
        except NotFound:
            return None

    async def get(self, id: str) -> Issue:
        issue = await self.find(id)
        if not issue:
            await self._reach.check()
        if not issue or issue.trashed:
            cause = "The issue was deleted in Linear, or moved to a team that the key cannot see."
            raise Gone("gone", cause, "Restore it there if it is still wanted.")
        return issue

    async def read(self, ids: Sequence[str]) -> list[Ticket]:
        unique = list(dict.fromkeys(ids))
        found: dict[str, Issue] = {}
        for start in range(0, len(unique), queries.PAGE):
            batch = unique[start : start + queries.PAGE]
            page = await self.page({"id": {"in": batch}}, len(batch))
            found |= {issue.id: issue for issue in page.nodes}
        if len(found) < len(unique):
            await self._reach.check()
        return await self.tickets([found[id] for id in unique if id in found])

    async def page(
        self,
        filter: Mapping[str, object],
        size: int,
        after: str | None = None,
        archived: bool = True,
    ) -> Nodes[Issue]:
        page = await self._api.ask(
            queries.ISSUES, Nodes[Issue], filter=filter, first=size, after=after, archived=archived
        )
        issues = []
        for issue in page.nodes:
            with suppress(NotFound):  # It went between two requests.
                issues.append(await self._whole(issue))
        return Nodes(issues, page.page_info)

    async def tickets(self, issues: Sequence[Issue]) -> list[Ticket]:
        scope = await self._reach.scope()
        await self._reach.remember(scope.workspace, (i.team for i in issues if scope.wants(i)))
        return [ticket(issue, scope, self._states) for issue in issues if not issue.trashed]

    async def _whole(self, issue: Issue) -> Issue:
        if after := issue.labels.after:
            labels = self._api.all(queries.MORE_LABELS, Nodes[Named], id=issue.id, after=after)
            issue.labels.nodes.extend(await labels)
        if after := issue.inverse_relations.after:
            more = self._api.all(queries.MORE_RELATIONS, Nodes[Relation], id=issue.id, after=after)
            issue.inverse_relations.nodes.extend(await more)
        return issue
