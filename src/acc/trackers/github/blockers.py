"""What an issue waits for: GitHub's dependencies, and the issues that its description names."""

import asyncio
from collections.abc import MutableMapping, Sequence
from typing import NamedTuple

from acc.errors import Refusal, Unavailable
from acc.trackers.github import naming
from acc.trackers.github.api import Api, listing
from acc.trackers.github.failures import NotFound
from acc.trackers.github.issues import Issues
from acc.trackers.github.shapes import Issue, split_id
from acc.trackers.protocol import Gone

# As against a rate limit or a bad token, these may be about one issue alone.
SERVER_FAULTS = ("tracker_down", "bad_reply")


class Blocker(NamedTuple):
    id: str
    name: str
    is_open: bool


Known = MutableMapping[int, Blocker | None]
"""By number, with None where there is no such issue."""


def as_blocker(issue: Issue, repo: str = "") -> Blocker:
    return Blocker(issue.ticket_id, f"{repo}#{issue.number}", issue.is_open)


def preface(ids: Sequence[str]) -> str:
    return naming.preface(split_id(id)[0] for id in ids)


class Blockers:
    def __init__(self, api: Api, issues: Issues, repo: str) -> None:
        self._api = api
        self._issues = issues
        self._repo = repo
        self._failing: set[str] = set()

    async def of(self, issue: Issue, known: Known) -> list[Blocker]:
        found = await self._dependencies(issue)
        for number in await self._named(issue, issue.body or ""):
            if number != issue.number and (blocker := await self._numbered(number, known)):
                found.append(blocker)
        return list({each.id: each for each in found}.values())

    async def add(self, issue: Issue, ids: Sequence[str]) -> None:
        """What cannot be linked, as on a server with no dependencies, is named in the text."""

        async def edit(now: Issue) -> dict[str, str]:
            named = await self._named(now, now.body or "")
            line = preface([id for id in unlinked if split_id(id)[0] not in named])
            return {"body": line + (now.body or "")} if line else {}

        if unlinked := [id for id in dict.fromkeys(ids) if not await self._link(issue, id)]:
            await self._issues.amend(issue.ticket_id, edit)

    async def remove(self, issue: Issue, ids: Sequence[str]) -> None:
        try:
            linked = await self._linked(issue) if ids else []
        except NotFound:
            await self._issues.get(issue.ticket_id)  # If it is there, the server has no links.
            return
        for id in {each.id for each in linked}.intersection(ids):
            await self._api.write("DELETE", f"{_path(issue)}/{split_id(id)[1]}", None, Issue)

    async def refuse_named(self, issue: Issue, body: str, removed: Sequence[str]) -> None:
        """We do not edit a person's words to drop a blocker."""
        named = await self._named(issue, body) if removed else []
        for number, _ in map(split_id, removed):
            if number in named:
                cause = f"The description names #{number} as a blocker."
                raise Refusal("named_blocker", cause, "Take it out of the description.")

    async def _named(self, issue: Issue, body: str) -> list[int]:
        if not naming.may_name(body):
            return []
        repos = {self._repo.lower(), _repo(issue).lower()}  # It may have been renamed.
        return await asyncio.to_thread(naming.named_in, body, repos)

    async def _dependencies(self, issue: Issue) -> list[Blocker]:
        summary = issue.issue_dependencies_summary
        if not (summary and (summary.total_blocked_by or summary.blocked_by)):
            return []
        try:
            found = await self._linked(issue)
        except Refusal as failure:
            why = await self._unreadable(_path(issue), failure)
            return [Blocker(f"{issue.number}:0", f"a dependency ({why})", summary.blocked_by > 0)]
        self._failing.discard(_path(issue))
        return found

    async def _numbered(self, number: int, known: Known) -> Blocker | None:
        if number not in known:
            try:
                known[number] = as_blocker(await self._issues.numbered(number))
                self._failing.discard(f"#{number}")
            except Gone:
                known[number] = None
            except Refusal as failure:  # A token for issues may be denied a pull request.
                why = await self._unreadable(f"#{number}", failure)
                known[number] = Blocker(f"{number}:0", f"#{number} ({why})", is_open=True)
        return known[number]

    async def _unreadable(self, what: str, failure: Refusal) -> str:
        """Says why, so that one issue stops no poll. Raises what concerns all, or may soon pass."""
        if isinstance(failure, Gone):
            raise failure
        if failure.code in SERVER_FAULTS and what not in self._failing:
            self._failing.add(what)
            raise failure
        if isinstance(failure, Unavailable) and failure.code not in SERVER_FAULTS:
            raise failure
        await self._api.check_access()
        is_denied = failure.code == "forbidden"
        return "which the token may not read" if is_denied else "which GitHub does not show"

    async def _linked(self, issue: Issue) -> list[Blocker]:
        # GitHub allows fewer than a page of them.
        found = await self._api.get(listing(_path(issue)), list[Issue])
        return [as_blocker(e, "" if _repo(e) == _repo(issue) else _repo(e)) for e in found]

    async def _link(self, issue: Issue, id: str) -> bool:
        """Returns whether that is settled."""
        try:
            if all(each.id != id for each in await self._linked(issue)):
                await self._api.write("POST", _path(issue), {"issue_id": split_id(id)[1]}, Issue)
        except Unavailable:
            raise
        except Refusal:
            try:
                await self._issues.get(id)
            except Gone:
                return True  # It blocks nothing any more.
            return False
        return True


def _path(issue: Issue) -> str:
    return f"/issues/{issue.number}/dependencies/blocked_by"


def _repo(issue: Issue) -> str:
    return issue.repository_url.partition("/repos/")[2]
