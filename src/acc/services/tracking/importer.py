"""Turns what a tracker says into events, if it says anything new."""

import asyncio
import itertools
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from acc.core import assignments, links
from acc.core.base import Actor
from acc.core.intake import Sighting, TakeIn
from acc.core.issues import MOST_LABELS, Draft, ImportIssue, Issue, IssueImported
from acc.core.links import TRACKER, Link
from acc.core.outbox import SetStatus
from acc.core.quoting import one_line
from acc.kernel import Log
from acc.services.tracking import wording
from acc.services.tracking.binding import Binding, Outbox
from acc.services.tracking.wording import Wording
from acc.trackers.protocol import Ticket, Tracker

# For one transaction, during which nothing else happens.
BATCH = 100
# Trackers cut long titles, but none sooner than this.
SHORTEST_CUT = 200


class Importer:
    def __init__(self, log: Log, outbox: Outbox, binding: Binding) -> None:
        self._log = log
        self._outbox = outbox
        self._binding = binding
        self._pulling = asyncio.Lock()
        self._moments = itertools.count()
        self._changed_at: dict[str, int] = {}

    @cached_property
    def keys(self) -> dict[str, str]:
        """Of the issues from outside trackers, by their ids there."""
        return {issue.link.id: issue.id for issue in self._log.state.issues if issue.link}

    def draft_of(self, issue: Issue) -> Draft:
        return self._log.event(issue.imported_at, IssueImported).draft

    def moment(self) -> int:
        """Take one before asking the tracker, so that a reply that was overtaken shows as that."""
        return next(self._moments)

    def note_write(self, id: str) -> None:
        self._changed_at[id] = self.moment()

    async def pull_local(self, actor: Actor) -> None:
        async with self._pulling:
            page = await self._binding.local.changes(self._log.state.project.tracker_cursor)
            pairs = zip(page.tickets, await self._read(page.tickets), strict=True)
            found = [Sighting(t.key, None, self._content(t.key, w, page.cursor)) for t, w in pairs]
            self._log.execute(TakeIn(found), actor)

    async def refresh(self, tracker: Tracker, ids: Sequence[str], actor: Actor = TRACKER) -> None:
        began = self.moment()
        tickets = await tracker.read(ids)
        await self.take(tracker, tickets, began, actor)
        self.relink(set(ids) - {ticket.id for ticket in tickets}, gone=True)

    def relink(self, ids: Iterable[str], **changes: object) -> None:
        found = (self._log.state.issues[self.keys[id]] for id in ids if id in self.keys)
        seen = [Sighting(each.id, replace(each.link, **changes)) for each in found if each.link]
        self._log.execute(TakeIn(seen), TRACKER)

    async def take(
        self, tracker: Tracker, tickets: Sequence[Ticket], began: int, actor: Actor = TRACKER
    ) -> None:
        latest = {ticket.id: ticket for ticket in tickets}.values()
        ours = [
            t for t in latest if t.id in self.keys or (t.wanted and t.status not in links.CLOSED)
        ]
        overtaken = []
        if self._follow_rename(tracker, ours):  # Their keys were made for another repository.
            overtaken = [ticket.id for ticket in ours if ticket.id not in self.keys]
            ours = [ticket for ticket in ours if ticket.id in self.keys]
        for start in range(0, len(ours), BATCH):
            batch = ours[start : start + BATCH]
            pairs = list(zip(batch, await self._read(batch), strict=True))
            overtaken += (late := [t.id for t in batch if self._changed_at.get(t.id, -1) > began])
            self._commit(tracker, [pair for pair in pairs if pair[0].id not in late], actor)
        if overtaken:
            await self.refresh(tracker, overtaken, actor)

    async def take_filed(
        self, tracker: Tracker, ticket: Ticket, follows: str | None, actor: Actor
    ) -> str:
        """It is kept whatever the filter says."""
        [words] = await self._read([ticket])
        self._commit(tracker, [(ticket, words.following(follows))], actor, filed=True)
        return self.keys[ticket.id]

    def join_blockers(self) -> None:
        """A blocker may be imported after the issue that it blocks."""
        found = []
        for issue in self._log.state.issues:
            if issue.link and (known := [id for id in issue.link.waits_on if id in self.keys]):
                keys = (*issue.blocked_by, *map(self.keys.__getitem__, known))
                draft = replace(self.draft_of(issue), blocked_by=keys[:MOST_LABELS])
                rest = {id: name for id, name in issue.link.waits_on.items() if id not in known}
                content = ImportIssue(issue.id, draft, issue.criteria, "", issue.named_checks)
                found.append(Sighting(issue.id, replace(issue.link, waits_on=rest), content))
        self._log.execute(TakeIn(found), TRACKER)

    def _follow_rename(self, tracker: Tracker, tickets: list[Ticket]) -> bool:
        """An id that we know from elsewhere shows that it is the same place, by a new name."""
        issues = self._log.state.issues
        known = (issues[self.keys[ticket.id]].link for ticket in tickets if ticket.id in self.keys)
        if old := {link.source for link in known if link} - {tracker.source}:
            ids = [each.link.id for each in issues if each.link and each.link.source in old]
            self.relink(ids, source=tracker.source)
            self._binding.follow_settings()
        return bool(old)

    async def _read(self, tickets: Sequence[Ticket]) -> list[Wording]:
        def read() -> list[Wording]:
            return [wording.read(ticket.draft, self._log.redactor) for ticket in tickets]

        return await asyncio.to_thread(read) if tickets else []

    def _commit(
        self,
        tracker: Tracker,
        pairs: list[tuple[Ticket, Wording]],
        actor: Actor,
        filed: bool = False,
    ) -> None:
        new: dict[str, str] = {}
        for ticket, _ in pairs:
            if ticket.id not in self.keys:
                new[ticket.id] = self._binding.free_key(ticket.key, set(new.values()))
        if new and not filed and self._log.state.config.tracker.live:
            pairs = self._with_origins(pairs, new)
        sightings = [self._sighting(tracker, *pair, new, filed) for pair in pairs]
        changed = self._log.execute(TakeIn(sightings), actor).records
        self.keys.update(new)
        for ticket, _ in pairs:
            if (Issue.table, self.keys[ticket.id]) in changed:
                self.note_write(ticket.id)

    def _with_origins(
        self, pairs: list[tuple[Ticket, Wording]], new: dict[str, str]
    ) -> list[tuple[Ticket, Wording]]:
        """A follow-up whose reply was lost must not pass for a person's issue meanwhile."""
        origins = {
            write.draft.title[:SHORTEST_CUT]: write.issue for write in self._outbox.follow_ups()
        }
        return [
            (ticket, words.following(origins.get(words.draft.title[:SHORTEST_CUT])))
            if ticket.id in new
            else (ticket, words)
            for ticket, words in pairs
        ]

    def _sighting(
        self, tracker: Tracker, ticket: Ticket, words: Wording, new: dict[str, str], filed: bool
    ) -> Sighting:
        state, key = self._log.state, new.get(ticket.id) or self.keys[ticket.id]
        known = state.issues.exactly(key)
        before = known.link if known else None
        filed_before = bool(before and before.filed_here)
        blockers = {id: new.get(id) or self.keys.get(id) for id in ticket.draft.blocked_by}
        draft = replace(
            words.draft,
            blocked_by=tuple(k for k in blockers.values() if k and k != key)[:MOST_LABELS],
            follows=known.follows if known and not filed else words.draft.follows,
        )
        outside = ((id, name) for id, name in ticket.open_blockers.items() if not blockers.get(id))
        link = Link(
            source=tracker.source,
            id=ticket.id,
            url=ticket.url if ticket.url.startswith(("https://", "http://")) else "",
            status=ticket.status,
            ours=bool(before and self._is_ours(key, before, ticket)),
            wanted=ticket.wanted,
            filed_here=filed or filed_before,
            outsider="" if filed or filed_before else self._outsider(ticket),
            claimed=one_line(ticket.claimed, 100),
            waits_on={id: one_line(name) for id, name in itertools.islice(outside, MOST_LABELS)},
        )
        if known and before and (draft, link.outsider) == (self.draft_of(known), before.outsider):
            return Sighting(key, link)
        return Sighting(key, link, self._content(key, Wording(draft, words.criteria), ""))

    def _is_ours(self, key: str, before: Link, ticket: Ticket) -> bool:
        if links.alike(before.status, ticket.status):
            return before.ours
        # A write may have arrived though its reply did not.
        waiting = self._outbox.of(key).values() if self._log.state.config.tracker.live else ()
        statuses = (write.category for write in waiting if isinstance(write, SetStatus))
        return any(links.alike(status, ticket.status) for status in statuses)

    def _outsider(self, ticket: Ticket) -> str:
        trusted = {name.casefold().lstrip("@") for name in self._log.state.config.tracker.trust}
        if ticket.member or ticket.author.casefold() in trusted:
            return ""
        return one_line(ticket.author, 60) or "an unknown person"

    def _content(self, key: str, words: Wording, cursor: str) -> ImportIssue:
        state = self._log.state
        known = state.issues.exactly(key)
        assignment = known and assignments.latest(state, key)
        extra = assignment.terms.extra_checks if assignment else {}
        named = wording.named_checks(words.criteria, [*state.config.checks.required, *extra])
        reworded = bool(known and wording.is_reworded(self.draft_of(known), words.draft))
        return ImportIssue(key, words.draft, words.criteria, cursor, named, reworded=reworded)
