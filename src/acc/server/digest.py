"""Looking back: the digest, and what the work has used."""

import asyncio
from operator import attrgetter
from typing import Annotated, Any

from litestar import get
from litestar.params import Parameter
from msgspec import Struct

from acc.core import periods, usage
from acc.core.periods import Period
from acc.core.runs import Run
from acc.core.usage import Total, UsagePeriod
from acc.daemon import Daemon
from acc.services.digest import Digest, compose
from acc.store import history

Moment = Annotated[float | None, Parameter(ge=0, le=2**40)]


class Used(Struct):
    total: Total
    agents: dict[str, Total]
    issues: dict[str, Total]
    models: dict[str, Total]
    by: Period
    """Longer than was asked for, if there would have been too many."""
    series: list[UsagePeriod]


def _add_up(runs: list[Run], since: float | None, now: float, by: Period) -> Used:
    runs = [run for run in runs if run.ended is None or run.ended > (since or 0)]
    first = min((run.started for run in runs), default=now) if since is None else since
    by, starts = periods.covering(first, now, by)
    return Used(
        total=usage.total(runs),
        agents=usage.totals(runs, attrgetter("agent")),
        issues=usage.totals(runs, attrgetter("issue")),
        models=usage.totals(runs, lambda run: run.served or run.model or "unknown"),
        by=by,
        series=usage.series(runs, starts),
    )


def routes(daemon: Daemon) -> list[Any]:
    state = daemon.engine.state

    @get("/digest")
    async def digest(since: Moment = None) -> Digest:
        database, now = daemon.data.database, daemon.clock.now()
        if since is None:
            since = await asyncio.to_thread(history.when_the_owner_left, database, now)
        return compose(state, since, await asyncio.to_thread(history.since, database, since))

    @get("/usage")
    async def used(since: Moment = None, by: Period = "day") -> Used:
        return await asyncio.to_thread(_add_up, list(state.runs), since, daemon.clock.now(), by)

    return [digest, used]
