"""The digest."""

from typing import Any

from acc.daemon import Daemon


def routes(daemon: Daemon) -> list[Any]:
    return []
