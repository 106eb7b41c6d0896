"""Having the builder, a child process, make an index."""

import os
import signal
import site
import sys
from pathlib import Path

import msgspec
from msgspec import Struct

from acc import helpers
from acc.errors import Refusal
from acc.graph.index import Edition

STOPPED = 10
"""The builder's exit status once the kill switch is engaged, or its parent has gone."""


class Order(Struct, frozen=True, kw_only=True):
    source: str
    """The folder to read."""
    out: str
    """The folder for Graphify's cache."""
    draft: str
    edition: Edition
    timeout: float
    kill_switch: str
    base: str = ""
    """An index to patch, where `source` has only what changed since."""
    changed: tuple[str, ...] = ()


async def place(order: Order) -> bool:
    """Whether the draft is ready. If not, the builder was stopped."""
    env = {
        "GRAPHIFY_OUT": order.out,
        "HOME": order.out,
        "PATH": os.devnull,
        "PYTHONHASHSEED": "0",
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONUTF8": "1",
    }
    # -P keeps the working folder off `sys.path`.
    argv = [sys.executable, "-P", "-m", "acc.graph.builder", msgspec.json.encode(order).decode()]
    code, output = await helpers.run(argv, stdin=None, env=env, cwd=Path("/"))
    if code == -signal.SIGALRM:
        remedy = "Raise `timeout` under [graph], or list folders to leave out in .graphifyignore."
        raise Refusal("graph_timeout", f"Graphify took over {order.timeout:g} s.", remedy)
    if code not in (0, STOPPED):
        reason = output.rpartition("\n")[2] if code > 0 else f"it was ended by signal {-code}"
        raise Refusal("graph_failed", f"Graphify failed: {reason.rstrip('.')}.")
    return code == 0
