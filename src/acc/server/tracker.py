"""The outside tracker: how it stands, what waits to be written, and drift."""

from typing import Any

from litestar import delete, get, post
from msgspec import Struct

from acc.core.base import OWNER
from acc.daemon import Daemon
from acc.services.tracking.report import TrackerReport, TrackerStanding


class Dropped(Struct):
    writes: list[str]


def routes(daemon: Daemon) -> list[Any]:
    tracking = daemon.tracking

    @get("/tracker")
    async def show_tracker() -> TrackerReport:
        return tracking.report()

    @get("/tracker/standing")
    async def show_standing() -> TrackerStanding:
        return tracking.standing()

    @post("/tracker/pull", status_code=200)
    async def pull() -> TrackerStanding:
        """Starts a poll, and tries again whatever has failed. It is over once `busy` is false."""
        tracking.poller.ask()
        daemon.hurry()
        return tracking.standing()

    @delete("/tracker/writes/{key:str}", status_code=200)
    async def drop_writes(key: str) -> Dropped:
        return Dropped(await tracking.courier.drop(key, OWNER))

    return [show_tracker, show_standing, pull, drop_writes]
