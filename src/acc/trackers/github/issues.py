"""Read and change one issue."""

from collections.abc import Sequence
from urllib.parse import quote

from acc.errors import Refusal
from acc.trackers.github.api import Api, Edit
from acc.trackers.github.failures import NotFound, gone
from acc.trackers.github.labels import among
from acc.trackers.github.shapes import Issue, Label, split_id

NEEDS_ACCESS = "Give the token's account write access to the repository."


class Issues:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def numbered(self, number: int) -> Issue:
        try:
            return await self._api.get(f"/issues/{number}", Issue)
        except NotFound:
            await self._api.check_access()  # A token that has lost its access gets 404 too.
            raise gone("can no longer be found") from None

    async def get(self, id: str) -> Issue:
        return _same(await self.numbered(split_id(id)[0]), id)

    async def patch(self, issue: Issue, **fields: str) -> Issue:
        return await self._api.write("PATCH", f"/issues/{issue.number}", fields, Issue)

    async def amend(self, id: str, edit: Edit) -> None:
        try:
            path = f"/issues/{split_id(id)[0]}"
            await self._api.amend(path, lambda issue: edit(_same(issue, id)))
        except NotFound:
            await self.get(id)  # Says so if it is gone. If not, the write was not allowed.
            raise

    async def add_labels(self, issue: Issue, names: Sequence[str]) -> None:
        if missing := [name for name in names if not among(name, issue.label_names)]:
            path = f"/issues/{issue.number}/labels"
            now = await self._api.write("POST", path, {"labels": missing}, list[Label])
            for name in missing:
                if not among(name, (label.name for label in now)):
                    raise _ignored(f"add the label `{name}`")

    async def remove_labels(self, issue: Issue, names: Sequence[str]) -> None:
        for name in names:
            # A label named `.` would make it the path that removes all labels.
            path = f"/issues/{issue.number}/labels/{quote(name, safe='').replace('.', '%2E')}"
            try:
                labels = await self._api.write("DELETE", path, None, list[Label])
                rest = [label.name for label in labels]
            except NotFound:  # Somebody was quicker, or we may not.
                rest = (await self.get(issue.ticket_id)).label_names
            if among(name, rest):
                raise _ignored(f"remove the label `{name}`")


def _same(issue: Issue, id: str) -> Issue:
    if issue.ticket_id != id:
        raise gone("has lost its number to another")
    return issue


def _ignored(request: str) -> Refusal:
    return Refusal("labels_dropped", f"GitHub ignored the request to {request}.", NEEDS_ACCESS)
