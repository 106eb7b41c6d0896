"""Looking back: the digest, and what the work has used."""

import asyncio
from operator import attrgetter
from typing import Annotated, Any

from litestar import get
from litestar.params import Parameter
from msgspec import Struct

from acc.core import usage
from acc.core.usage import Total
from acc.daemon import Daemon
from acc.services.digest import Digest, compose
from acc.store import history

Moment = Annotated[float | None, Parameter(ge=0, le=2**40)]


class Used(Struct):
    total: Total
    agents: dict[str, Total]
    issues: dict[str, Total]


def routes(daemon: Daemon) -> list[Any]:
    state = daemon.engine.state

    @get("/digest")
    async def digest(since: Moment = None) -> Digest:
        database, now = daemon.data.database, daemon.clock.now()
        if since is None:
            since = await asyncio.to_thread(history.when_the_owner_left, database, now)
        return compose(state, since, await asyncio.to_thread(history.since, database, since))

    @get("/usage")
    async def used(since: Moment = None) -> Used:
        runs = [run for run in state.runs if run.ended is None or run.ended > (since or 0)]
        by_agent, by_issue = (usage.totals(runs, attrgetter(name)) for name in ("agent", "issue"))
        return Used(usage.total(runs), by_agent, by_issue)

    return [digest, used]
