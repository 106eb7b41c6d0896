"""What happens in a run, in the same terms for every vendor.

Consoles show every entry. The log keeps only the facts, so it does not grow with chatter.
"""

from operator import add
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

Action = Literal["command", "edit", "read", "network", "other"]


class _Entry(Struct, frozen=True, gc=False, tag_field="type", omit_defaults=True):
    pass


class Message(_Entry, frozen=True, tag="message"):
    text: str
    speaker: Literal["agent", "user"] = "agent"


class Output(_Entry, frozen=True, tag="output"):
    """A line that is no part of the vendor's protocol."""

    text: str


class ToolCalled(_Entry, frozen=True, tag="tool_called"):
    tool: str
    subject: str
    action: Action = "other"


class Question(_Entry, frozen=True, tag="question"):
    """A call of our `ask_human` tool, in place of its `ToolCalled`."""

    text: str


class Patch(_Entry, frozen=True, tag="patch"):
    """What the `FileEdited` before it changed."""

    path: str
    diff: str
    """Unified hunks, with no file header."""
    cut: bool = False
    """There was more. If not even a line can be shown, `diff` is empty."""


class TestsRan(_Entry, frozen=True, tag="tests"):
    """What the `CommandRan` before it printed as its totals. For display, and never evidence."""

    passed: int
    failed: int
    skipped: int


class SessionOpened(_Entry, frozen=True, tag="session"):
    session: str
    model: str = ""
    """The model that the tool means to ask for."""


class ModelServed(_Entry, frozen=True, tag="model"):
    """The model that really answered, each time that it changes."""

    model: str


class CommandRan(_Entry, frozen=True, tag="command"):
    command: str
    exit_code: int | None
    """None where the vendor does not show how the command ended."""
    output: str = ""
    """The end of what it printed."""


class FileEdited(_Entry, frozen=True, tag="edit"):
    path: str


class ToolDenied(_Entry, frozen=True, tag="denied"):
    tool: str
    subject: str


class PermissionAsked(_Entry, frozen=True, tag="permission"):
    request: str
    action: Action
    tool: str
    subject: str
    """The exact command, host, or paths (one a line); for other tools, their whole input."""
    leaves_sandbox: bool = False
    altered: bool = False
    """The subject was redacted or cut, so it is not the text that would run."""
    detail: str = ""
    """What an edit would write, where the tool says."""


class PermissionWithdrawn(_Entry, frozen=True, tag="permission_withdrawn"):
    request: str


class Usage(_Entry, frozen=True, tag="usage"):
    """What was used since the last such entry."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float = 0.0

    def __add__(self, other: Usage) -> Usage:
        return Usage(*map(add, astuple(self), astuple(other), strict=True))


class Window(Struct, frozen=True):
    """One of a subscription's allowances."""

    name: str
    """Short, as in `5h` or `7d`."""
    used_percent: float
    resets_at: float | None = None


class QuotaReported(_Entry, frozen=True, tag="quota"):
    """Windows that it leaves out stay as they were."""

    windows: tuple[Window, ...]


class Finished(_Entry, frozen=True, tag="finished"):
    """The agent has nothing more to do, or cannot go on."""

    message: str = ""
    failure: str | None = None
    """A name from `failures.FAILURES`."""
    resets_at: float | None = None
    """With `usage_limit`: when the vendor says that it ends."""


Fact = (
    SessionOpened
    | ModelServed
    | CommandRan
    | FileEdited
    | ToolDenied
    | PermissionAsked
    | PermissionWithdrawn
    | Usage
    | QuotaReported
    | Finished
)
Entry = Message | Output | ToolCalled | Question | Patch | TestsRan | Fact
