"""Keeps the tracker and the log in step: issues come in, and the outbox goes out."""

import asyncio
import uuid
from collections.abc import Iterator
from functools import partial
from typing import Protocol

import msgspec
from msgspec.structs import replace

from acc.core import assignments, checks, issues
from acc.core.base import ENGINE, Actor
from acc.core.issues import Draft, ImportIssue, Issue, IssueImported
from acc.core.outbox import Comment, FollowUp, SetStatus, TrackerWrite
from acc.core.state import State
from acc.errors import Refusal
from acc.kernel import Job, Log
from acc.reading import check_names, criteria
from acc.trackers.protocol import Tracker


class Outbox(Protocol):
    def issues(self) -> list[str]: ...

    def first(self, issue: str) -> tuple[int, TrackerWrite] | None: ...

    def remove(self, id: int) -> None: ...


class Tracking:
    def __init__(self, log: Log, outbox: Outbox, tracker: Tracker) -> None:
        self._log = log
        self._outbox = outbox
        self._tracker = tracker
        self._pulling = asyncio.Lock()

    def owed(self, state: State) -> Iterator[Job]:
        alert_at = 2 if state.config.policies.rules.sync else None
        for key in self._outbox.issues():
            yield Job("tracker", key, key, partial(self._deliver, key), alert_at, critical=True)

    def draft_of(self, issue: Issue) -> Draft:
        return self._log.event(issue.imported_at, IssueImported).draft

    async def add(self, draft: Draft, actor: Actor) -> Issue:
        return self._log.state.issues[await self.file(self._tidy(draft), uuid.uuid4().hex, actor)]

    async def file(self, draft: Draft, once: str, actor: Actor = ENGINE) -> str:
        """The same `once` gives the same issue."""
        key = await self._tracker.create(self._log.state.config, draft, once)
        await self.pull(actor)
        return key

    async def edit(self, key: str, changes: dict[str, object], actor: Actor) -> Issue:
        state = self._log.state
        issue = state.issues[key]
        draft = self._tidy(replace(self.draft_of(issue), **changes))
        issues.refuse_cycle(state, issue.id, draft.blocked_by)
        if _are_fixed(state, issue.id, await _criteria(draft)):
            cause = f"{issue.id} is {issue.state}, and that edit would change its criteria."
            raise Refusal("criteria_fixed", cause, "Send the work back first, or add a new issue.")
        await self._tracker.update(issue.id, draft)
        await self.pull(actor)
        return state.issues[key]

    async def pull(self, actor: Actor = ENGINE) -> None:
        async with self._pulling:
            cursor = self._log.state.project.tracker_cursor
            for key, draft, after in await self._tracker.changes(cursor):
                found = await _criteria(draft)
                named = await asyncio.to_thread(_named_checks, found, self._checks_of(key))
                self._log.execute(ImportIssue(key, draft, found, after, named), actor)

    def _checks_of(self, key: str) -> list[str]:
        state = self._log.state
        assignment = assignments.latest(state, key) if state.issues.get(key) else None
        return [
            *state.config.checks.required,
            *(assignment.terms.extra_checks if assignment else ()),
        ]

    def _tidy(self, draft: Draft) -> Draft:
        if not draft.title.strip():
            raise Refusal("empty_title", "The issue has no title.", "Say in a line what to do.")
        labels = (" ".join(label.split()) for label in draft.labels)
        draft = replace(
            draft,
            title=" ".join(draft.title.split()),
            labels=tuple(dict.fromkeys(filter(None, labels))),
            blocked_by=tuple(
                dict.fromkeys(self._log.state.issues[k].id for k in draft.blocked_by if k)
            ),
        )
        return msgspec.json.decode(self._log.redactor.json(msgspec.json.encode(draft)), type=Draft)

    async def _deliver(self, key: str) -> None:
        while row := self._outbox.first(key):
            id, write = row
            match write:
                case SetStatus():
                    await self._tracker.set_status(key, write.category)
                case Comment():
                    await self._tracker.comment(key, write.text, f"outbox-{id}")
                case FollowUp():
                    # A second review may well find the same thing again.
                    once = checks.digest([key, write.draft.title.casefold()])
                    await self.file(write.draft, once)
            self._outbox.remove(id)


def _are_fixed(state: State, key: str, wanted: tuple[str, ...]) -> bool:
    """Whether an edit to those criteria would void a judgement that is made or under way."""
    issue = state.issues[key]
    submission = state.submissions.get(issue.submission or "")
    if not submission or wanted == issue.criteria or checks.digest(wanted) == submission.criteria:
        return False
    lacks_a_check = submission.stage == "stuck" and not submission.verdict
    return issue.landed or (submission.live and not lacks_a_check)


def _named_checks(found: tuple[str, ...], known: list[str]) -> tuple[tuple[str, ...], ...]:
    named = tuple(check_names.parse(criterion, known) for criterion in found)
    return named if any(named) else ()


async def _criteria(draft: Draft) -> tuple[str, ...]:
    return tuple(await asyncio.to_thread(criteria.parse, draft.body)) or (draft.title,)
