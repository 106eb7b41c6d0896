"""What an issue waits for: GitHub's dependencies, and lines such as `Blocked by #12`."""

import re
from collections.abc import Iterable, MutableMapping, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt

from acc.errors import Refusal, Unavailable
from acc.trackers.github.api import Api, listing
from acc.trackers.github.failures import NotFound
from acc.trackers.github.issues import Issues
from acc.trackers.github.shapes import Issue, split_id
from acc.trackers.protocol import Gone

MOST_NAMED = 50

_PHRASE = re.compile(r"(?:blocked[ -]by|depends[ -]on)", re.I)
_LINE = re.compile(
    rf"^(?:\[[ x]\])?[ *_]*+{_PHRASE.pattern}[ \t:*_]*+"
    r"((?:#[0-9]{1,9}\b(?:[ \t,;&]|and\b|\([^()\n]*+\))*+)++)",
    re.I | re.M,
)
_BLOCKS = MarkdownIt().disable("inline")


class Blocker(NamedTuple):
    id: str
    name: str
    is_open: bool


Known = MutableMapping[int, Blocker | None]
"""By number, with None where there is no such issue."""


def as_blocker(issue: Issue, repo: str = "") -> Blocker:
    return Blocker(issue.ticket_id, f"{repo}#{issue.number}", issue.is_open)


def named_in(body: str) -> list[int]:
    if not _PHRASE.search(body):
        return []
    prose = "\n".join(token.content for token in _BLOCKS.parse(body) if token.type == "inline")
    numbers = re.findall(r"#([0-9]+)", re.sub(r"\(.*?\)", "", " ".join(_LINE.findall(prose))))
    return list(dict.fromkeys(map(int, numbers)))[:MOST_NAMED]


class Blockers:
    def __init__(self, api: Api, issues: Issues) -> None:
        self._api = api
        self._issues = issues

    async def of(self, issue: Issue, known: Known) -> list[Blocker]:
        found, summary = [], issue.issue_dependencies_summary
        if summary and (summary.total_blocked_by or summary.blocked_by):
            found += await self._linked(issue)
        for number in named_in(issue.body or ""):
            if number != issue.number and (blocker := await self._numbered(number, known)):
                found.append(blocker)
        return list({each.id: each for each in found}.values())

    async def change(self, issue: Issue, add: Sequence[str], remove: Sequence[str] = ()) -> None:
        if not (add or remove):
            return
        linked = {each.id for each in await self._linked(issue)}
        for id in dict.fromkeys(add):
            if id not in linked:
                await self._link(issue, id)
        for id in linked.intersection(remove):
            await self._api.write("DELETE", f"{_path(issue)}/{split_id(id)[1]}", None, Issue)

    async def _numbered(self, number: int, known: Known) -> Blocker | None:
        if number not in known:
            try:
                known[number] = as_blocker(await self._issues.numbered(number))
            except Gone:
                known[number] = None
            except Refusal as failure:
                if failure.code != "forbidden":
                    raise
                # A token for issues may be denied a pull request. One line must not stop all polls.
                await self._api.check_access()
                name = f"#{number} (which the token may not read)"
                known[number] = Blocker(f"{number}:0", name, is_open=True)
        return known[number]

    async def _linked(self, issue: Issue) -> list[Blocker]:
        try:
            # GitHub allows fewer than a page of them.
            found = await self._api.get(listing(_path(issue)), list[Issue])
        except NotFound:
            await self._issues.get(issue.ticket_id)
            cause = "This GitHub server has no issue dependencies."
            remedy = "Put a line such as `Blocked by #12` in the description instead."
            raise Refusal("no_dependencies", cause, remedy) from None
        return [as_blocker(each, _other_repo(each, issue)) for each in found]

    async def _link(self, issue: Issue, id: str) -> None:
        try:
            await self._api.write("POST", _path(issue), {"issue_id": split_id(id)[1]}, Issue)
        except Unavailable:
            raise
        except Refusal:
            try:
                await self._issues.get(id)
            except Gone:
                return  # It blocks nothing any more, and no later try could link it.
            raise


def refuse_named(body: str, removed: Iterable[str]) -> None:
    """We do not edit a person's words to drop a blocker."""
    for number, _ in map(split_id, removed):
        if number in named_in(body):
            cause = f"The description names #{number} as a blocker."
            raise Refusal("named_blocker", cause, "Take it out of the description.")


def _path(issue: Issue) -> str:
    return f"/issues/{issue.number}/dependencies/blocked_by"


def _other_repo(blocker: Issue, issue: Issue) -> str:
    url = blocker.repository_url
    return "" if url == issue.repository_url else url.partition("/repos/")[2]
