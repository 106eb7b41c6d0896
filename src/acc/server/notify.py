"""Trying the owner's notification channels."""

from typing import Any

from litestar import post
from msgspec import Struct

from acc.daemon import Daemon


class Attempt(Struct):
    channel: str
    sent: bool
    problem: str


def routes(daemon: Daemon) -> list[Any]:
    @post("/notify", status_code=200)
    async def notify() -> list[Attempt]:
        redact = daemon.engine.redactor.text
        return [
            Attempt(channel, refusal is None, redact(str(refusal or "")))
            for channel, refusal in (await daemon.notifier.try_out()).items()
        ]

    return [notify]
