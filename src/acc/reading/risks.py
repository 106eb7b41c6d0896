"""The reasons for which a command waits for the owner."""

from typing import NamedTuple


class Risk(NamedTuple):
    reason: str
    irreversible: bool


PUSH = Risk("pushes to a remote", False)
FORCE_PUSH = Risk("overwrites or deletes work on a remote", True)
DEPLOY = Risk("deploys or changes a live system", True)
MIGRATE = Risk("migrates or changes a database", True)
PUBLISH = Risk("publishes a package or a release", True)
MESSAGE = Risk("sends a message", True)
DELETE = Risk("deletes files outside the worktree", True)
WIPE = Risk("deletes the whole worktree", True)
NETWORK = Risk("uses the network", False)
FORGE = Risk("acts on a code host in your name", False)
DATABASE = Risk("connects to a database", False)
PRIVILEGE = Risk("runs as another user", False)
CONTAINERS = Risk("controls containers", False)
AGENT = Risk("starts another coding agent", False)
ENGINE = Risk("controls One Connect", False)
SYSTEM = Risk("changes this machine", False)
SIGNAL = Risk("signals other processes", False)
CREDENTIALS = Risk("touches credentials", False)
REFS = Risk("moves or deletes other git refs", False)
BRANCH = Risk("leaves its own branch", False)
GIT_CONFIG = Risk("changes git's settings or files", False)
OUTSIDE = Risk("writes outside the worktree", False)
ELSEWHERE = Risk("runs outside the worktree", False)
COMPUTED_PATH = Risk("writes to a computed path", False)
COMPUTED_COMMAND = Risk("runs a computed command", False)
INLINE = Risk("runs code that starts programs or uses the network", False)


def unknown(name: str) -> Risk:
    shown = "".join(filter(str.isprintable, name[:60]))
    return Risk(f"runs `{shown}`, which is not known to be safe", False)
