"""Adding and editing issues, in the tracker where they belong."""

import asyncio
import uuid
from contextlib import suppress

from msgspec.structs import replace

from acc.core import checks, issues
from acc.core.base import ENGINE, Actor
from acc.core.issues import Draft, Issue
from acc.core.state import State
from acc.errors import Refusal, Unavailable
from acc.kernel import Clock, Log
from acc.services.tracking import wording
from acc.services.tracking.binding import Binding
from acc.services.tracking.importer import Importer
from acc.services.tracking.wording import Wording
from acc.trackers.protocol import Tracker

TRIES = 3


class Filing:
    def __init__(self, log: Log, clock: Clock, binding: Binding, importer: Importer) -> None:
        self._log = log
        self._clock = clock
        self._binding = binding
        self._importer = importer

    async def add(self, draft: Draft, actor: Actor) -> Issue:
        """A dry run writes nothing outside, so the local tracker takes it."""
        state, once, remote = self._log.state, uuid.uuid4().hex, self._binding.remote
        draft = (await self._tidy(draft)).draft
        if not (remote and state.config.tracker.live):
            return state.issues[await self.file_locally(draft, once, actor)]
        since = self._clock.now()
        for _ in range(TRIES - 1):
            with suppress(Unavailable):
                return state.issues[await self.file(remote, draft, once, since, actor)]
            await self._clock.sleep(1)
        try:
            return state.issues[await self.file(remote, draft, once, since, actor)]
        except Unavailable as failure:
            if failure.code in ("bad_token", "no_token"):
                raise
            remedy = f"See whether {remote.name} has the issue before you add it again."
            raise Refusal(failure.code, failure.cause, remedy) from None

    async def file(
        self, tracker: Tracker, draft: Draft, once: str, since: float, actor: Actor = ENGINE
    ) -> str:
        """The same `once` gives the same issue."""
        ticket = await tracker.create(self._with_ids(tracker, draft), once, since)
        return await self._importer.take_filed(tracker, ticket, draft.follows, actor)

    def home_of(self, key: str) -> Tracker | None:
        """The outside tracker that has the issue, if we write to it."""
        state = self._log.state
        is_ours = state.config.tracker.live and self._binding.owns(state.issues[key])
        return self._binding.remote if is_ours else None

    async def file_beside(self, key: str, draft: Draft, once: str, since: float) -> str:
        if tracker := self.home_of(key):
            return await self.file(tracker, draft, once, since)
        return await self.file_locally(draft, once)

    async def file_locally(self, draft: Draft, once: str, actor: Actor = ENGINE) -> str:
        ticket = await self._binding.local.create(draft, once, 0)
        await self._importer.pull_local(actor)
        return ticket.key

    async def edit(self, key: str, changes: dict[str, object], actor: Actor) -> Issue:
        state = self._log.state
        issue = state.issues[key]
        before = self._importer.draft_of(issue)
        after, criteria = await self._tidy(replace(before, **changes))
        if after.blocked_by != before.blocked_by:
            issues.refuse_cycle(state, issue.id, after.blocked_by)
        if _are_fixed(state, issue.id, criteria):
            cause = f"{issue.id} is {issue.state}, and that edit would change its criteria."
            raise Refusal("criteria_fixed", cause, "Send the work back first, or add a new issue.")
        if not issue.link:
            await self._binding.local.update(issue.id, before, after)
            await self._importer.pull_local(actor)
        elif after != before:
            await self._edit_there(issue, issue.link.id, before, after, actor)
        return state.issues[key]

    async def _edit_there(
        self, issue: Issue, id: str, before: Draft, after: Draft, actor: Actor
    ) -> None:
        tracker, state = self.home_of(issue.id), self._log.state
        if not tracker:
            cause = f"{issue.id} is in a tracker that we do not write to."
            raise Refusal("not_live", cause, "Edit it there, or set `live = true` under [tracker].")
        began, tickets = self._importer.moment(), await tracker.read([id])
        await self._importer.take(tracker, tickets, began)
        theirs = self._importer.draft_of(state.issues[issue.id])
        for name in ("title", "body", "priority"):
            if len({getattr(draft, name) for draft in (before, after, theirs)}) == 3:
                cause = f"Somebody has just changed the {name} of {issue.id} in {tracker.name}."
                raise Refusal("stale", cause, "Read it again, and then make your edit.")
        if after.body != before.body and any(each.draft.body != theirs.body for each in tickets):
            cause = f"Our copy of the text of {issue.id} is redacted or cut, and would replace it."
            raise Refusal("redacted", cause, f"Edit it in {tracker.name}.")
        await tracker.update(id, self._with_ids(tracker, before), self._with_ids(tracker, after))
        self._importer.note_write(id)
        await self._importer.refresh(tracker, [id], actor)

    def _with_ids(self, tracker: Tracker, draft: Draft) -> Draft:
        def id_of(key: str) -> str:
            issue = self._log.state.issues[key]
            if issue.link and self._binding.owns(issue):
                return issue.link.id
            cause = f"{key} is not in {tracker.name}, so no issue there can name it."
            raise Refusal("not_linked", cause, "Leave it out.")

        follows = draft.follows and id_of(draft.follows)
        return replace(draft, blocked_by=tuple(map(id_of, draft.blocked_by)), follows=follows)

    async def _tidy(self, draft: Draft) -> Wording:
        if not draft.title.strip():
            raise Refusal("empty_title", "The issue has no title.", "Say in a line what to do.")
        keys = (self._log.state.issues[key].id for key in draft.blocked_by if key)
        draft = replace(draft, blocked_by=tuple(dict.fromkeys(keys)))
        return await asyncio.to_thread(wording.read, draft, self._log.redactor)


def _are_fixed(state: State, key: str, wanted: tuple[str, ...]) -> bool:
    """Whether an edit to those criteria would void a judgement that is made or under way."""
    issue = state.issues[key]
    submission = state.submissions.get(issue.submission or "")
    if not submission or wanted == issue.criteria or checks.digest(wanted) == submission.criteria:
        return False
    lacks_a_check = submission.stage == "stuck" and not submission.verdict
    return issue.landed or (submission.live and not lacks_a_check)
