"""Cleanup."""

from typing import Any

from litestar import post

from acc.daemon import Daemon
from acc.services.sweep import Report


def routes(daemon: Daemon) -> list[Any]:
    @post("/clean", status_code=200)
    async def clean(dry_run: bool = False) -> Report:
        return await daemon.cleaner.clean(dry_run=dry_run)

    return [clean]
