"""How each agent's and each model's work has fared."""

from typing import Any

from litestar import get

from acc.core.scorecards import Scorecards
from acc.daemon import Daemon
from acc.server.digest import Moment
from acc.services.scorecards import gather


def routes(daemon: Daemon) -> list[Any]:
    @get("/scorecards")
    async def scorecards(since: Moment = None) -> Scorecards:
        return await gather(daemon.engine.state, daemon.data.database, since or 0.0)

    return [scorecards]
