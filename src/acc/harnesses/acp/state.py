"""What we remember of an ACP conversation between two lines."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from acc.core.runs import Say
from acc.core.transcript import Usage
from acc.harnesses.acp.tool_calls import Call, Dialect
from acc.harnesses.acp.wire import Id

OPENING_FILE = "opening.json"


class Opening(Struct, frozen=True):
    """Kept in a private file that never changes, since the state goes into the database."""

    prompt: str = ""
    servers: list[Any] = []
    """Those that the agent can only be told of in `session/new`."""


class Asked(Struct, frozen=True):
    """A permission request that we have not answered."""

    id: Id
    call: str
    options: dict[str, str]
    """By kind."""
    put: bool = False
    """To the engine."""


class Conversation(Struct, frozen=True, omit_defaults=True):
    folder: str = ""
    """The run's. Empty for a console, which only listens."""
    worktree: str = ""
    model: str = ""
    """The rule, until the session is open."""
    served: str = ""
    dialect: Dialect = ""
    takes_http: bool = False
    session: str = ""
    open: bool = False
    """Until then, updates are history."""
    turns: int = 0
    """Those that have ended."""
    unsent: tuple[Say, ...] = ()
    requests: int = 0
    """The agent's, so far. We number them ourselves, since it may use an id again."""
    asked: dict[str, Asked] = {}
    calls: dict[str, Call] = {}
    message_id: str | None = None
    unshown: str = ""
    shown: tuple[str, ...] = ()
    """With `unshown`, what the agent has said since its last tool call."""
    endings: tuple[str, ...] = ()
    """The last words of each turn. A later message must not cost us a handoff among them."""
    used: Usage = Usage()

    def opening(self) -> Opening:
        if not self.folder:
            return Opening()
        return msgspec.json.decode(Path(self.folder, OPENING_FILE).read_bytes(), type=Opening)
