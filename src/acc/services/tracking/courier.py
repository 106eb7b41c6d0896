"""Delivers the outbox: in order for each issue, and with no issue waiting on another."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from acc.core import backlog, checks, links, outbox
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.backlog import BacklogAnswered, Fate
from acc.core.base import ENGINE, Actor
from acc.core.drift import ReviewDrift
from acc.core.intake import RecordStatus
from acc.core.issues import Issue
from acc.core.links import TRACKER
from acc.core.outbox import Comment, FollowUp, SetStatus, Tick, TrackerWrite
from acc.core.quoting import listed
from acc.core.state import State
from acc.core.transaction import Transaction
from acc.errors import Refusal
from acc.kernel import Job, Log
from acc.reading import criteria
from acc.services.tracking.binding import Binding, Outbox
from acc.services.tracking.filing import Filing
from acc.services.tracking.importer import Importer
from acc.trackers.protocol import Gone, Tracker

AT_ONCE = 4
ALERT_AT = 2
NAMED_IN_ALERT = 5
LISTED_IN_DECISION = 200


class Courier:
    def __init__(
        self,
        log: Log,
        outbox: Outbox,
        binding: Binding,
        importer: Importer,
        filing: Filing,
        project: str,
    ) -> None:
        self._log = log
        self._outbox = outbox
        self._binding = binding
        self._importer = importer
        self._filing = filing
        self._project = project
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._due: set[str] = set()
        """Issues that may have something to send. A dry run's rows must not slow each commit."""
        self._attempts = Counter[str]()
        self._dropping: set[str] = set()
        self.failures: dict[str, Refusal] = {}

    def start_over(self) -> None:
        """With new settings."""
        self._due = set(self._outbox.issues())
        state, remote = self._log.state, self._binding.remote
        if remote and state.config.tracker.live and state.project.backlog == "hold":
            ours = (
                write
                for write, _ in self.waiting()
                if self._binding.owns(state.issues[write.issue])
            )
            if held := [write for write in ours if self._fate(write) == "hold"]:
                lines = [f"{write.issue}: {outbox.describe(write)}" for write in held]
                if lines[LISTED_IN_DECISION:]:
                    lines[LISTED_IN_DECISION:] = ["… and more. See `acc tracker`."]
                self._log.execute(backlog.AskAboutBacklog(remote.name, len(held), "\n".join(lines)))
        self._review_stranded()
        self._review_alert()

    def notice(self, transaction: Transaction) -> None:
        self._due.update(write.issue for write in transaction.writes)
        if any(isinstance(each.event, BacklogAnswered) for each in transaction.applied):
            self._due.update(self._outbox.issues())

    def owed(self, state: State) -> Iterator[Job]:
        for key in self._due - self._dropping:
            subject = f"{key} {self._binding.version}"
            yield Job("deliver", subject, key, partial(self._attempt, key), None, ALERT_AT)

    def waiting(self) -> Iterator[tuple[TrackerWrite, Fate]]:
        """What would be written, as it would be."""
        for key in self._outbox.issues():
            for _, write in _current(self._outbox.of(key)):
                yield self._for_others(write), self._fate(write)

    async def drop(self, key: str, actor: Actor) -> list[str]:
        """An issue's writes, which the tracker will never take."""
        key = self._log.state.issues[key].id
        if not (rows := self._outbox.of(key)):
            raise Refusal("nothing_waits", f"No write waits for {key}.", "See `acc tracker`.")
        self._dropping.add(key)
        try:
            dropped = await self._discard(key, rows, actor)
        finally:
            self._dropping.discard(key)
        if not self._outbox.of(key):
            self._due.discard(key)
        self._review_stranded()
        self._forget_failure(key)
        return dropped

    async def _attempt(self, key: str) -> None:
        try:
            await self._deliver(key)
        except Exception as error:
            internal = Refusal("internal", "Our own delivery failed.", "See daemon.log.")
            self.failures[key] = error if isinstance(error, Refusal) else internal
            self._attempts[key] += 1
            self._review_alert()
            raise
        if key in self._dropping:
            return
        self._due.discard(key)
        self._forget_failure(key)
        if link := self._log.state.issues[key].link:
            if link.source != self._binding.source and not self._due:
                self._review_stranded()
            unwritten = frozenset([key] * bool(self._outbox.of(key)))
            self._log.execute(ReviewDrift(self._binding.source, unwritten, key), TRACKER)

    async def _deliver(self, key: str) -> None:
        while key not in self._dropping:
            rows = self._outbox.of(key)
            if stale := {id: write for id, write in rows.items() if self._fate(write) == "drop"}:
                await self._discard(key, stale, ENGINE)
                continue
            ready = ((id, write) for id, write in _current(rows) if self._fate(write) == "send")
            if not (first := next(ready, None)):
                return
            id, write = first
            await self._send(self._for_others(write))
            self._outbox.remove(
                [id, *(each for each in rows if _replaces(first, each, rows[each]))]
            )
            self._attempts.pop(key, None)

    async def _send(self, write: TrackerWrite) -> None:
        link, remote = self._log.state.issues[write.issue].link, self._binding.remote
        if not (link and remote):
            return await self._write(self._binding.local, write.issue, write)
        async with self._slots:
            try:
                if isinstance(write, FollowUp) or not link.gone:
                    await self._write(remote, link.id, write)
            except Gone:
                # It may be the new issue that is gone, and then a person has deleted it.
                await self._importer.refresh(remote, [link.id])
                now = self._log.state.issues[write.issue].link
                if isinstance(write, FollowUp) and now and now.gone:
                    await self._keep(write)

    async def _write(self, tracker: Tracker, id: str, write: TrackerWrite) -> None:
        is_local = tracker is self._binding.local
        match write:
            case SetStatus() if is_local or await self._may_move(tracker, id, write):
                link = self._log.state.issues[write.issue].link
                await tracker.set_status(
                    id, write.category, bool(link and link.status not in links.CLOSED)
                )
                self._importer.note_write(id)
                self._log.execute(RecordStatus(write.issue, write.category))
            case Comment():
                await tracker.comment(id, write.text, self._once(write.issue, write.text))
            case Tick():
                await tracker.rewrite(
                    id, partial(criteria.tick, wanted=write.criteria, met=write.met)
                )
            case FollowUp() if is_local:
                await self._keep(write)
            case FollowUp() if not self._was_filed(write):
                once = self._once(write.issue, write.draft.title.casefold())
                await self._filing.file(tracker, write.draft, once, write.time)

    async def _may_move(self, tracker: Tracker, id: str, write: SetStatus) -> bool:
        """Not if a person has closed it, is at work on it, or has moved it since our event."""
        await self._importer.refresh(tracker, [id])
        link = self._log.state.issues[write.issue].link
        assert link
        if link.gone or write.forced or link.ours:
            return not link.gone
        if link.started and not links.alike(write.category, "in_progress"):
            return write.category == "done" and links.alike(write.seen or "backlog", link.status)
        is_as_seen = write.seen is not None and links.alike(link.status, write.seen)
        return is_as_seen or link.status == write.category == "done"

    def _filed_as(self, write: FollowUp) -> list[Issue]:
        """A second review may well find the same thing again."""
        same = write.issue, write.draft.title.casefold()
        return [
            each for each in self._log.state.issues if (each.follows, each.title.casefold()) == same
        ]

    def _was_filed(self, write: FollowUp) -> bool:
        """To the end: one that a poll has found may still lack its labels."""
        return any(not each.link or each.link.filed_here for each in self._filed_as(write))

    async def _keep(self, write: FollowUp) -> None:
        once = checks.digest([write.issue, write.draft.title.casefold()])
        await self._filing.file_locally(write.draft, once)

    async def _discard(self, key: str, rows: dict[int, TrackerWrite], actor: Actor) -> list[str]:
        """A finding is never lost: the local tracker takes it."""
        for write in rows.values():
            if isinstance(write, FollowUp) and not self._filed_as(write):
                await self._keep(write)
        dropped = [outbox.describe(write) for _, write in _current(rows)]
        self._log.execute(backlog.RecordDrop(backlog.WritesDropped(key, tuple(dropped))), actor)
        self._outbox.remove(rows)
        return dropped

    def _fate(self, write: TrackerWrite) -> Fate:
        return backlog.fate(self._log.state, write, self._binding.source)

    def _once(self, *parts: str) -> str:
        """Several people may each run One Connect on one tracker."""
        return checks.digest([self._project, *parts])

    def _for_others(self, write: TrackerWrite) -> TrackerWrite:
        """Teammates have no need of the owner's home folder."""
        home = f"{Path.home()}/"
        match write:
            case Comment() if len(home) > 2:
                return replace(write, text=write.text.replace(home, "~/"))
            case FollowUp() if len(home) > 2:
                body = write.draft.body.replace(home, "~/")
                return replace(write, draft=replace(write.draft, body=body))
        return write

    def _forget_failure(self, key: str) -> None:
        self.failures.pop(key, None)
        self._attempts.pop(key, None)
        self._review_alert()

    def _review_stranded(self) -> None:
        found = map(self._log.state.issues.__getitem__, self._outbox.issues())
        if keys := [each.id for each in found if each.link and not self._binding.owns(each)]:
            title = f"Writes wait for a tracker that the settings no longer name: {listed(keys)}"
            remedy = "Put the settings back, or give them up with `acc tracker drop KEY`."
            self._log.execute(RaiseAlert("stranded", "outbox", None, title, remedy, once=True))
        else:
            self._log.execute(ClearAlert("stranded", "outbox"))

    def _review_alert(self) -> None:
        """One alert, however many issues an outage holds up."""
        keys = sorted(key for key in self.failures if self._attempts[key] >= ALERT_AT)
        if keys and self._log.state.config.policies.rules.sync:
            failure, only = self.failures[keys[0]], None if keys[1:] else keys[0]
            named = ", ".join(keys[:NAMED_IN_ALERT]) + " and more" * bool(keys[NAMED_IN_ALERT:])
            title = f"The tracker is out of sync{'' if only else f' for {named}'}: {failure.cause}"
            remedy = f"{failure.remedy} The writes are kept: see `acc tracker`.".lstrip()
            self._log.execute(RaiseAlert("sync", "outbox", only, title, remedy, critical=True))
        elif not (self.failures or self._due) or not self._log.state.config.policies.rules.sync:
            self._log.execute(ClearAlert("sync", "outbox"))


def _replaces(row: tuple[int, TrackerWrite], id: int, write: TrackerWrite) -> bool:
    return id < row[0] and type(write) is type(row[1]) and isinstance(write, SetStatus | Tick)


def _current(rows: dict[int, TrackerWrite]) -> list[tuple[int, TrackerWrite]]:
    """Of several statuses or ticks, only the last is written."""
    last = {type(write): (id, write) for id, write in rows.items()}
    return [
        (id, write) for id, write in rows.items() if not _replaces(last[type(write)], id, write)
    ]
