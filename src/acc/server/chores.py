"""What the owner's own commands do, for a client that has no terminal."""

from typing import Annotated, Any

from litestar import get, post
from msgspec import Meta, Struct

from acc.daemon import Daemon
from acc.services.chores import (
    BaselineResult,
    Delivered,
    DoctorFinding,
    Initialised,
    OfferStanding,
    OwnCheckout,
)
from acc.services.settings_editor import KnownFailuresEdit, SettingsFile


class BaselineRecord(Struct, forbid_unknown_fields=True):
    checks: Annotated[list[KnownFailuresEdit], Meta(max_length=1000)]
    version: str | None = None
    """That of the settings when the baseline began, to be refused if they were edited since."""


def routes(daemon: Daemon) -> list[Any]:
    @get("/checkout")
    async def checkout() -> OwnCheckout:
        return await daemon.chores.checkout()

    @get("/offers/{id:str}/standing")
    async def standing(id: str) -> OfferStanding:
        return await daemon.chores.standing(id)

    @post("/offers/{id:str}/deliver", status_code=200)
    async def deliver(id: str) -> Delivered:
        return await daemon.chores.deliver(id)

    @post("/doctor", status_code=200)
    async def doctor() -> list[DoctorFinding]:
        return await daemon.chores.doctor()

    @post("/init", status_code=200)
    async def init() -> Initialised:
        return await daemon.chores.init()

    @post("/baseline", status_code=200)
    async def baseline() -> list[BaselineResult]:
        return await daemon.chores.baseline()

    @post("/baseline/record", status_code=200)
    async def record_baseline(data: BaselineRecord) -> SettingsFile:
        return await daemon.editor.record(data.version, data.checks)

    return [checkout, standing, deliver, doctor, init, baseline, record_baseline]
