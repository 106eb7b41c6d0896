import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from acc import gh
from acc.core.issues import Draft
from acc.core.lifecycle import Category
from acc.errors import Refusal, Unavailable
from acc.trackers.github import failures, feed, labels, markers, status
from acc.trackers.github.api import Api, listing
from acc.trackers.github.blockers import Blockers, Known, as_blocker, preface
from acc.trackers.github.issues import NEEDS_ACCESS, Issues
from acc.trackers.github.labels import among
from acc.trackers.github.recent import Recent
from acc.trackers.github.shapes import Comment, Issue, Label, Repository
from acc.trackers.protocol import Gone, Page, Site, Ticket

MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")
LONGEST_TITLE = 256
MOST_KNOWN = 100_000
# Beyond the skew that we measure: our clock may have been set since the first try.
CLOCK_MARGIN = 900


class GitHubTracker:
    name = "GitHub"
    short = "GH"
    token_env = "GITHUB_TOKEN"

    def __init__(self, site: Site) -> None:
        url = (site.config.api_url or gh.API_URL).rstrip("/")
        self.source = f"{url}/repos/{site.config.repo}".lower()
        self._site = site
        self._api = Api(site, url, site.config.token_env or self.token_env)
        self._issues = Issues(self._api)
        self._blockers = Blockers(self._api, self._issues, site.config.repo)
        self._statuses = labels.Statuses(site.config.statuses)
        self._listed: Known = Recent(MOST_KNOWN)

    async def probe(self) -> Refusal | None:
        name, repo = self._site.config.repo, await self._api.get("", Repository)
        if not repo.has_issues:
            raise failures.issues_disabled(name)
        await self._api.check_access()  # A token may see a repository and not its issues.
        if wanted := self._site.config.labels:
            there = [label.name async for label in self._api.each(listing("/labels"), list[Label])]
            if missing := labels.first_missing(wanted, there, name):
                return missing
        if repo.archived:
            return Refusal("archived", f"{name} is archived.", "Unarchive it in its settings.")
        if repo.permissions and not (repo.permissions.push or repo.permissions.triage):
            cause = f"The token may not label or close issues in {name}."
            return Refusal("read_only", cause, NEEDS_ACCESS)
        return None

    async def changes(self, cursor: str) -> Page:
        start = feed.resume(cursor, self._site.config.labels)
        found, end = await feed.advance(self._api, start)
        self._listed.update((issue.number, as_blocker(issue)) for issue in found)
        if start.first_pass:
            found = [issue for issue in found if issue.is_open and self._is_wanted(issue)]
        tickets = []
        for issue in found:
            if issue.pull_request is None:
                with suppress(Gone):
                    tickets.append(await self._ticket(issue, self._listed))
        return Page(tickets, str(end), end.more)

    async def read(self, ids: Sequence[str]) -> list[Ticket]:
        tickets = []
        fresh: Known = {}
        for id in ids:
            with suppress(Gone):
                issue = await self._issues.get(id)
                fresh[issue.number] = as_blocker(issue)
                if issue.pull_request is None:
                    tickets.append(await self._ticket(issue, fresh))
        self._listed.update(fresh)  # No list shows that a blocker was deleted.
        return tickets

    async def create(self, draft: Draft, once: str, since: float) -> Ticket:
        marker = markers.marker(once)
        names = [*self._plain(draft.labels), *labels.priority_label(draft.priority)]
        if not (issue := await self._find(marker, since)):
            body = markers.marked(draft.body, marker, spare=len(preface(draft.blocked_by)))
            fields = {"title": _title(draft), "body": body, "labels": names}
            issue = await self._api.write("POST", "/issues", fields, Issue)
        if names and not issue.labels:
            await self._try_labels(issue, names)
        await self._blockers.add(issue, draft.blocked_by)
        return await self._ticket(await self._issues.get(issue.ticket_id), {})

    async def update(self, id: str, before: Draft, after: Draft) -> None:
        issue = await self._issues.get(id)
        unblocked = _only_in(before.blocked_by, after.blocked_by)
        body = after.body if after.body != before.body else issue.body or ""
        await self._blockers.refuse_named(issue, body, unblocked)
        fields = {"title": _title(after)} if after.title != before.title else {}
        if after.body != before.body:
            fields["body"] = markers.replaced(issue.body, after.body)
        if any(getattr(issue, name) != value for name, value in fields.items()):
            await self._issues.patch(issue, **fields)
        await self._relabel(issue, before, after)
        await self._blockers.add(issue, _only_in(after.blocked_by, before.blocked_by))
        await self._blockers.remove(issue, unblocked)

    async def rewrite(self, id: str, change: Callable[[str], str]) -> None:
        def edit(issue: Issue) -> dict[str, str]:
            old = markers.visible(issue.body)
            new = change(old)
            return {} if new == old else {"body": markers.edited(issue.body or "", new)}

        await self._issues.amend(id, lambda issue: asyncio.to_thread(edit, issue))

    async def set_status(self, id: str, category: Category, if_open: bool = False) -> None:
        issue = await self._issues.get(id)
        if issue.is_open or not if_open:
            await status.set_status(self._issues, self._statuses, issue, category)

    async def comment(self, id: str, text: str, once: str) -> None:
        issue, marker = await self._issues.get(id), markers.marker(once)
        path = f"/issues/{issue.number}/comments"
        async for comment in self._api.each(listing(path), list[Comment]):
            if marker in (comment.body or ""):
                return
        await self._api.write("POST", path, {"body": markers.marked(text, marker)}, Comment)

    async def _find(self, marker: str, since: float) -> Issue | None:
        """The oldest, since a person may have copied its text."""
        recent = feed.changed_since(since + await self._api.skew() - CLOCK_MARGIN)
        async for issue in self._api.each(recent, list[Issue]):
            if issue.pull_request is None and marker in (issue.body or ""):
                return issue
        return None

    async def _try_labels(self, issue: Issue, names: list[str]) -> None:
        """Triage access may add those that a create drops. With less, the issue goes without."""
        try:
            await self._issues.add_labels(issue, names)
        except Refusal as failure:
            if isinstance(failure, Unavailable):
                raise

    async def _relabel(self, issue: Issue, before: Draft, after: Draft) -> None:
        add = self._plain(_only_in(after.labels, before.labels))
        remove = self._plain(_only_in(before.labels, after.labels))
        if after.priority != before.priority:
            add += labels.priority_label(after.priority)
            remove += labels.in_the_way(issue.label_names, before.priority, after.priority)
        await self._issues.add_labels(issue, add)
        stale = [name for name in issue.label_names if among(name, remove) and not among(name, add)]
        await self._issues.remove_labels(issue, stale)

    async def _ticket(self, issue: Issue, known: Known) -> Ticket:
        blockers, names = await self._blockers.of(issue, known), issue.label_names
        draft = Draft(
            title=issue.title,
            body=markers.visible(issue.body),
            labels=tuple(name for name in self._plain(names) if not labels.is_our_priority(name)),
            priority=labels.priority_of(names),
            blocked_by=tuple(each.id for each in blockers),
        )
        return Ticket(
            id=issue.ticket_id,
            key=f"{self._site.prefix()}-{issue.number}",
            draft=draft,
            status=self._statuses.of(issue),
            url=issue.html_url,
            open_blockers={each.id: each.name for each in blockers if each.is_open},
            wanted=self._is_wanted(issue),
            claimed=issue.claimed,
            author=issue.user.login if issue.user else "",
            member=issue.author_association in MEMBERS,
        )

    def _is_wanted(self, issue: Issue) -> bool:
        wanted = self._site.config.labels
        return not wanted or any(among(name, wanted) for name in issue.label_names)

    def _plain(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self._statuses.is_ours(name)]


def _title(draft: Draft) -> str:
    title = draft.title
    return title if len(title) <= LONGEST_TITLE else f"{title[: LONGEST_TITLE - 1]}…"


def _only_in(these: Iterable[str], those: Sequence[str]) -> list[str]:
    return [each for each in these if each not in those]
