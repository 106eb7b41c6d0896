"""The upstream branch: how far behind it we are, what of ours it holds, and asking for a sync."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from msgspec import Struct

from acc.core import changes, syncs
from acc.core.alerts import RaiseAlert
from acc.core.base import ENGINE, Actor
from acc.core.changes import ChangeArrived, RecordArrivals
from acc.core.config import UpstreamConfig
from acc.core.state import State
from acc.core.updates import Update
from acc.errors import Refusal
from acc.git import arrivals, carrying, remotes
from acc.git.arrivals import Arrival
from acc.git.remotes import Upstream
from acc.git.trees import Trees
from acc.kernel import Clock, Job, Log

# A laptop is often offline.
ALERT_AT = 5
# A longer look shows in the next `acc status`.
STATUS_PATIENCE = 0.3


class Distance(Struct):
    name: str
    remote: str
    behind: int
    """Commits, as of the last fetch."""
    unshipped: list[str]
    """Merged issues that it lacks."""


class Upstreams:
    def __init__(self, log: Log, clock: Clock, trees: Trees) -> None:
        self._log = log
        self._clock = clock
        self._trees = trees
        self._repository = trees.repository
        self._located: dict[UpstreamConfig, Upstream] = {}
        self._look: asyncio.Task[None] | None = None
        self._looked_at = "", ""
        self._last_sync: float | None = None

    def owed(self, state: State) -> Iterator[Job]:
        if (every := state.config.upstream.sync_every) and not state.project.kill_switch:
            work = partial(self._sync_on_schedule, every)
            yield Job("sync", f"every {every:g} s", None, work, alert_at=ALERT_AT)

    async def distance(self) -> Distance | None:
        state = self._log.state
        with suppress(Refusal):
            upstream = self._located.get(state.config.upstream) or await self.locate()
            apart = ("rev-list", "--count", f"{state.project.tip}..{upstream.ref}", "--")
            behind, _ = await asyncio.gather(
                self._repository.git.line(*apart), self._keep_up(upstream)
            )
            keys = (change.issue for change in changes.unshipped(changes.unsettled(state)))
            return Distance(upstream.name, upstream.remote, int(behind), list(dict.fromkeys(keys)))
        return None

    async def _keep_up(self, upstream: Upstream) -> None:
        """The owner may have pulled, merged or landed since we last looked."""
        if self._log.state.changes.live():
            commit = await remotes.tip_of(self._repository, upstream)
            ends = commit, self._log.state.project.tip
            if self._look is None or (self._look.done() and self._looked_at != ends):
                self._looked_at, self._look = ends, asyncio.create_task(self._record(commit))
            await asyncio.wait([self._look], timeout=STATUS_PATIENCE)

    async def _record(self, commit: str) -> None:
        with suppress(Refusal):
            await self.record_arrivals(commit)

    async def locate(self) -> Upstream:
        config = self._log.state.config.upstream
        self._located[config] = await remotes.locate(self._repository, config)
        return self._located[config]

    async def look(self, *, fetch: bool) -> tuple[Upstream, str]:
        """Its tip, with what has arrived there put on record."""
        upstream = await self.locate()
        if fetch:
            await remotes.fetch(self._repository, upstream)
        commit = await remotes.tip_of(self._repository, upstream)
        await self.record_arrivals(commit)
        await self._notice_rewrite(upstream.name, commit)
        return upstream, commit

    async def arrivals(self, commit: str) -> dict[str, Arrival]:
        state, found = self._log.state, {}
        unsettled = changes.unsettled(state)
        base = await self._repository.merge_base(state.project.tip, commit)
        for each in unsettled:
            # Once a sync has brought that commit in, it is no longer among those that we search.
            if each.arrived and await self._repository.reaches(base, each.arrived):
                found[each.id] = Arrival(each.arrived, each.arrived_as)
        rest = [change for change in unsettled if change.id not in found]
        ids = {change.id for change in rest}
        offers = [o for o in state.offers.newest_first() if o.head and ids.intersection(o.changes)]
        return found | await arrivals.find(self._trees, rest, offers, state.project.tip, commit)

    async def record_arrivals(self, commit: str) -> None:
        state, found = self._log.state, []
        unsettled, tip = changes.unsettled(state), state.project.tip
        arrived = await self.arrivals(commit)
        for change in unsettled:
            sha, steps = arrived.get(change.id, Arrival(""))
            settled = bool(sha) and await self._repository.reaches(tip, sha)
            found.append(ChangeArrived(change.id, sha, steps, settled))
        self._log.execute(RecordArrivals(found))
        await self._settle_resolutions(commit)

    async def _settle_resolutions(self, commit: str) -> None:
        """Those that have left nothing of their own between us and the upstream branch."""
        repository, tip = self._repository, self._log.state.project.tip
        unsettled = changes.unsettled(self._log.state)
        if stranded := changes.stranded(unsettled):
            apart = set(
                await repository.changed_paths(await repository.merge_base(tip, commit), tip)
            )
            for change in changes.standing(unsettled):
                apart -= set() if change.brings else await carrying.paths(repository, change)
            spent = [
                each for each in stranded if not apart & await carrying.paths(repository, each)
            ]
            self._log.execute(RecordArrivals([ChangeArrived(c.id, "", (), True) for c in spent]))

    async def _notice_rewrite(self, name: str, commit: str) -> None:
        state, reaches = self._log.state, self._repository.reaches
        synced = (
            u.source for u in state.updates.newest_first() if (u.kind, u.words) == ("sync", name)
        )
        last = next(synced, commit)
        if not await reaches(commit, last) and await reaches(state.project.tip, last):
            title = f"{name} was rewritten, and the integration branch still holds what it dropped"
            remedy = f"See `git log {commit[:12]}..{last[:12]}`, and add an issue if it must go."
            if not any(alert.subject == last for alert in state.alerts):
                self._log.execute(RaiseAlert("rewritten", last, None, title, remedy))

    async def sync(self, actor: Actor, *, fetch: bool) -> tuple[str, Update | None]:
        """The branch's name, and no update if we have all of it."""
        upstream, commit = await self.look(fetch=fetch)
        state = self._log.state
        if await self._repository.reaches(state.project.tip, commit):
            return upstream.name, None
        # The schedule does not try again what has failed, or what the owner has canceled.
        if actor == ENGINE and (syncs.resolving(state) or syncs.was_tried(state, commit)):
            return upstream.name, None
        self._log.execute(syncs.RequestSync(commit, upstream.name), actor)
        return upstream.name, next(u for u in state.updates.live() if u.source == commit)

    async def _sync_on_schedule(self, every: float) -> None:
        if self._last_sync is not None:
            await self._clock.sleep(max(0, self._last_sync + every - self._clock.now()))
        await self.sync(ENGINE, fetch=True)
        self._last_sync = self._clock.now()
