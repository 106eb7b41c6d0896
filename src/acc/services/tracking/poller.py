"""Asks the outside tracker what has changed, and the upstream branch what has arrived."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct

from acc.core import checks, intake, statuses
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.drift import ReviewDrift
from acc.core.links import TRACKER
from acc.core.state import State
from acc.errors import Refusal, Unavailable
from acc.kernel import Clock, Cursor, Job, Log
from acc.services.tracking.binding import Binding, Outbox
from acc.services.tracking.importer import Importer
from acc.services.upstream import ALERT_AT, Upstreams
from acc.trackers.protocol import Tracker

CURSOR = "tracker"
# A deletion, or a blocker's end, shows in no list of changes. So each poll also reads a few issues.
REREAD = 20
MOST_UNLISTED = 200
ASSIGNED_AT_ONCE = 100


class Place(Struct):
    filter: str
    cursor: str = ""


class Pass(Struct):
    """A walk through the pages, which goes on from where a failure left it."""

    start: Place
    cursor: str
    seen: set[str] = set()


class Poller:
    def __init__(
        self,
        log: Log,
        clock: Clock,
        outbox: Outbox,
        binding: Binding,
        importer: Importer,
        upstreams: Upstreams,
        after_first_pass: Callable[[], None],
        before_assigning: Callable[[], Awaitable[object]],
    ) -> None:
        self._before_assigning = before_assigning
        self._log = log
        self._clock = clock
        self._outbox = outbox
        self._binding = binding
        self._importer = importer
        self._upstreams = upstreams
        self._after_first_pass = after_first_pass
        self._asked = asyncio.Event()
        self._turn = 0
        self.walk: Pass | None = None
        self.polled_at: float | None = None
        self.problem: Refusal | None = None
        self._polling = False

    @property
    def busy(self) -> bool:
        return bool(self._binding.remote) and (self._polling or self._asked.is_set())

    def ask(self) -> None:
        self._asked.set()

    def owed(self, state: State) -> Iterator[Job]:
        if self._binding.remote:
            alert_at = 2 if state.config.policies.rules.sync else None
            yield Job("poll", self._binding.version, None, self._poll_in_time, alert_at, 2)
            if not state.project.kill_switch and statuses.awaiting_upstream(state):
                yield Job("fetch", "upstream", None, self._watch_upstream, ALERT_AT)

    async def _poll_in_time(self) -> None:
        if not self.problem:
            await self._rest()
        tracker = self._binding.remote
        assert tracker
        self._asked.clear()
        self._polling = True
        try:
            await self._poll(tracker)
        except Refusal as refusal:
            if not isinstance(refusal, Unavailable):
                self.walk = None
            cause = f"{tracker.name} cannot be read. {refusal.cause}"
            self.problem = type(refusal)(refusal.code, cause, refusal.remedy)
            raise self.problem from None
        except Exception:
            self.problem = Refusal("internal", "Our own poll failed.", "See daemon.log.")
            raise
        else:
            self.problem, self.polled_at = None, self._clock.now()
        finally:
            self._polling = False

    async def _rest(self) -> None:
        every = self._log.state.config.tracker.poll_every
        waits = [asyncio.ensure_future(x) for x in (self._clock.sleep(every), self._asked.wait())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()

    async def _poll(self, tracker: Tracker) -> None:
        walk, more = self._resume(tracker), True
        while more:
            began = self._importer.moment()
            tickets, cursor, more = await tracker.changes(walk.cursor)
            await self._importer.take(tracker, tickets, began)
            walk.cursor = cursor
            walk.seen.update(ticket.id for ticket in tickets)
        if walk.seen:
            self._importer.join_blockers()
        if not walk.start.cursor:  # What a first pass has not listed is closed, or not wanted.
            unlisted = [id for id in self._offered() if id not in walk.seen]
            await self._importer.refresh(tracker, unlisted[:MOST_UNLISTED])
            self._importer.relink(unlisted[MOST_UNLISTED:], wanted=False)
            self._after_first_pass()
        place = Place(walk.start.filter, walk.cursor)
        moved = Cursor(CURSOR, 0, msgspec.json.encode(place)) if place != walk.start else None
        self._log.execute(self._review(tracker), TRACKER, cursor=moved)
        self.walk = None
        await self._assign_by_rule()
        if ids := self._to_reread():
            await self._importer.refresh(tracker, ids)
            self._log.execute(self._review(tracker), TRACKER)

    def _resume(self, tracker: Tracker) -> Pass:
        config, stored = self._log.state.config.tracker, self._log.cursor(CURSOR)
        reading = config.team, config.project, config.labels, config.trust, config.statuses
        filter = checks.digest([tracker.source, *reading])
        place = msgspec.json.decode(stored.state, type=Place) if stored else Place("")
        place = place if place.filter == filter else Place(filter)
        if not self.walk or self.walk.start != place:
            self.walk = Pass(place, place.cursor)
        return self.walk

    def _offered(self) -> Iterator[str]:
        """First those that matter most."""
        ours = sorted(
            filter(self._binding.owns, self._log.state.issues),
            key=lambda issue: not (issue.assignment or (issue.link and issue.link.filed_here)),
        )
        return (issue.link.id for issue in ours if issue.link and issue.link.offered)

    def _review(self, tracker: Tracker) -> ReviewDrift:
        return ReviewDrift(tracker.source, frozenset(self._outbox.issues()))

    def _to_reread(self) -> list[str]:
        """In turn, from the issues in hand and their blockers."""
        state = self._log.state
        in_hand = [state.issues[assignment.issue] for assignment in state.assignments.live()]
        blockers = (state.issues[key] for issue in in_hand for key in issue.blocked_by)
        found = filter(self._binding.owns, [*in_hand, *(b for b in blockers if b.blocks)])
        ids = list(dict.fromkeys(issue.link.id for issue in found if issue.link))
        start = self._turn if self._turn < len(ids) else 0
        self._turn = start + REREAD
        return ids[start : self._turn]

    async def _assign_by_rule(self) -> None:
        state, failed = self._log.state, None
        ours = filter(self._binding.owns, state.issues) if state.config.tracker.auto_assign else ()
        found = sorted(
            (issue for issue in ours if intake.is_for_the_rule(state, issue)),
            key=lambda issue: (issue.urgency, len(issue.id), issue.id),
        )
        if found:
            await self._before_assigning()
        room = ASSIGNED_AT_ONCE
        for issue in found:
            try:
                self._log.execute(intake.AssignByRule(issue.id))
            except Refusal as refusal:
                title = f"`auto_assign` cannot assign it: {refusal.cause}"
                alert = RaiseAlert(
                    "auto_assign", "tracker", issue.id, title, refusal.remedy, once=True
                )
                failed = failed or alert
            else:
                if not (room := room - 1):
                    return
        self._log.execute(failed or ClearAlert("auto_assign", "tracker"))

    async def _watch_upstream(self) -> None:
        try:
            await self._upstreams.look(fetch=True)
        except Refusal as refusal:
            with suppress(Refusal):  # The owner's own fetches count too.
                await self._upstreams.look(fetch=False)
            cause = f"Done waits for the upstream branch. {refusal.cause}"
            remedy = f'{refusal.remedy} Or set `done_when = "verified"` under [tracker].'
            raise Unavailable(refusal.code, cause, remedy) from None
        self._log.execute(ClearAlert("job", "fetch upstream"))
        await self._clock.sleep(self._log.state.config.tracker.poll_every)
