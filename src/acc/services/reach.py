"""Lets a sandboxed agent's commands reach the ports of its stack, and no others."""

import os
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from acc.git.files import on_disk, write
from acc.harnesses.protocol import Fence
from acc.relay import inside, pipes

PORTS = "ACC_STACK_PORTS"

_RELAY = (sys.executable, "-I", "-S", str(Path(inside.__file__).with_name("__main__.py")))
_PRELUDE = """\
unset BASH_ENV ZDOTDIR  # once for each command, not for each shell in it
if [ -n "${{ZSH_VERSION-}}" ] && [ -f ~/.zshenv ]; then . ~/.zshenv; fi
# Codex would send HTTP for these to its proxy, which refuses it.
export no_proxy="${{no_proxy:-localhost,127.0.0.1}}" NO_PROXY="${{NO_PROXY:-localhost,127.0.0.1}}"
{start} </dev/null || :
"""
_RELAYED = (
    "Commands in bash or zsh reach your stack at 127.0.0.1, on the ports in `$ACC_STACK_PORTS`. "
    "While a service is down its port accepts a connection and then resets it, so wait for a real "
    "answer, not for an open port."
)
_NOT_RELAYED = (
    "On this system your sandbox allows no direct connection to your stack. In Claude Code, HTTP "
    "gets there through the sandbox's proxy, as with `curl --noproxy ''`. Say in your handoff or "
    "review which tests you could not run."
)


class Reach(NamedTuple):
    fence: Fence | None
    helpers: list[list[str]]
    """To run beside the coding tool, outside its sandbox."""
    notes: list[str]
    """For the agent's instructions."""


async def open_up(fence: Fence | None, env: Mapping[str, str], run: Path) -> Reach:
    """`run` is the run's own folder."""
    ports = [word for word in dict.fromkeys(env.get(PORTS, "").split()) if _is_port(word)]
    if fence is None or not ports:
        return Reach(fence, [], [])
    fence = replace(fence, ports=tuple(map(int, ports)))
    if sys.platform != "linux":
        # Seatbelt shares the host's ports, and the tools can open only all of them or none.
        return Reach(fence, [], [_NOT_RELAYED])
    # Whoever sees a pipe can write it, so these are where no other agent can look.
    desk = run / "stack" / "desk"
    prelude = desk / ".zshenv"
    start = shlex.join([*_RELAY, "inside", str(desk), inside.network(), *ports])

    def lay_out() -> None:
        desk.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.mkfifo(desk / pipes.REQUESTS, 0o600)
        write(prelude, _PRELUDE.format(start=start))

    await on_disk(lay_out)
    fence = replace(fence, shown=(desk,), prelude=prelude)
    return Reach(fence, [[*_RELAY, "outside", str(desk), *ports]], [_RELAYED])


def _is_port(word: str) -> bool:
    return word.isdecimal() and 0 < int(word) < 1 << 16
