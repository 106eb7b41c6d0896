"""Which check runtime this machine has."""

import sys

from acc import plugins
from acc.errors import Unavailable

PREFERRED = ("docker", "bubblewrap")


async def find_runtime() -> str | None:
    for name in PREFERRED:
        if await why_unusable(name) is None:
            return name
    return None


async def why_unusable(name: str) -> Unavailable | None:
    try:
        await plugins.load("runtimes", name)().probe()
    except Unavailable as error:
        return error
    return None


def likely_runtime() -> str:
    """The one that is easiest to get here."""
    return "bubblewrap" if sys.platform == "linux" else "docker"
