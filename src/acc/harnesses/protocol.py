"""A harness is a launch spec and a pure step. The runner holds the pipes, and knows no vendor.

The step sees one line from the tool, or one request from us, and may answer with lines to send.
That is enough for a two-way protocol such as JSON-RPC: keep the pending calls in the state.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from msgspec import Struct

from acc.core.config import AgentConfig
from acc.core.runs import Answer, Say
from acc.core.transcript import Action, Entry, Question, ToolCalled, Usage
from acc.errors import Refusal

ASK_HUMAN = "mcp__acc__ask_human"


class Provider(Struct, frozen=True):
    """Where the model comes from, when it is not the owner's subscription."""

    base_url: str
    key: str | None


class Fence(Struct, frozen=True):
    """What the vendor's sandbox must enforce, beyond writing only in the worktree."""

    hidden: list[Path]
    read_only: list[Path]
    writable: list[Path]
    for_commits: list[Path]
    """The parts of the git folder that a commit writes."""
    hosts: list[str]
    shown: tuple[Path, ...] = ()
    """Folders inside hidden ones, which commands may read. Each is alone in its parent."""
    ports: tuple[int, ...] = ()
    """Those of the run's stack, on the host's 127.0.0.1. No other port there may be opened."""
    prelude: Path | None = None
    """For each command's shell to source first, inside the sandbox. It is named `.zshenv`."""


class Brief(Struct, frozen=True, kw_only=True):
    """All that a harness is told of a run."""

    nonce: str
    """Unique to the run, and the same if the launch is repeated."""
    agent: AgentConfig
    provider: Provider | None
    env: Mapping[str, str]
    worktree: Path
    folder: Path
    """The run's own. Like `home`, it is hidden from sandboxed commands."""
    home: Path
    """This harness's own, kept from run to run. `launch` may put there what its tool needs."""
    instructions: str
    guides: dict[str, str]
    """The project's CLAUDE.md and AGENTS.md, by name."""
    prompt: str
    session: str | None
    """The conversation to resume."""
    used: Usage
    """What that conversation has used so far, for a tool that reports only totals."""
    may_edit: bool
    mcp_url: str
    mcp_token: str
    fence: Fence | None
    """None if the owner chose `unsandboxed`."""

    def instructions_beyond(self, *read_by_the_tool: str) -> str:
        """Our instructions, with each guide that the tool does not find by itself."""
        known = {self.guides.get(name) for name in read_by_the_tool}
        others = {text: name for name, text in self.guides.items() if text not in known}
        guides = (f"# The project's {name}\n\n{text}" for text, name in others.items())
        return "\n\n".join([self.instructions, *guides])


class Launch(Struct, frozen=True, kw_only=True):
    argv: list[str]
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    """Written into the run's folder, for the owner alone to read. Tokens go here."""
    litter: Sequence[str] = ()
    """Gitignore patterns for what the tool itself leaves in a worktree."""


class Reattached(Struct, frozen=True):
    """The daemon was away and is back, so the tool may have dropped our MCP server."""

    id: str


Request = Say | Answer | Reattached


class Send(NamedTuple):
    id: str
    """The runner sends each id once, so a replay repeats nothing. Derive it from the input."""
    line: str


class Step[S: Struct](NamedTuple):
    state: S
    entries: Sequence[Entry] = ()
    send: Sequence[Send] = ()
    abort: bool = False
    """End the process now, rather than let it finish after a `Finished` entry."""


class Harness[S: Struct](Protocol):
    state_type: type[S]
    """Its default value must be able to read a run's lines from the start: consoles do that."""
    login_env: Sequence[str]
    """Variables that the tool needs to find the owner's login."""

    def problems(self, agent: AgentConfig, env: Mapping[str, str]) -> list[Refusal]:
        """What would keep a run from starting. Quick: it starts no process."""

    async def probe_login(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        """A Refusal if the tool says that it has no subscription login. Makes no model request."""

    def blind_spot(self, agent: AgentConfig) -> str:
        """What we cannot see of the agent's commands, as a phrase. Empty if nothing."""

    def launch(self, brief: Brief) -> Launch: ...

    def begin(self, brief: Brief) -> Step[S]: ...

    def read(self, state: S, line: bytes) -> Step[S]: ...

    def request(self, state: S, request: Request) -> Step[S]: ...


@runtime_checkable
class Unechoed[S: Struct](Protocol):
    """Optional, for a tool whose output leaves out our messages. Consoles then put them in."""

    def prompt_in(self, sent: str) -> str | None:
        """The message, if this line that we sent is one."""

    def prompts_due(self, state: S) -> int:
        """How many of them belong before the tool's next line."""


def called(tool: str, subject: str, action: Action, arguments: object) -> ToolCalled | Question:
    question = arguments.get("question") if isinstance(arguments, dict) else None
    if tool == ASK_HUMAN and isinstance(question, str):
        return Question(question)
    return ToolCalled(tool, subject, action)


def http_failure(status: object) -> str:
    """The failure for a provider's HTTP status. None at all means that the connection was lost."""
    if not isinstance(status, int) or not 400 <= status < 500 or status in (408, 409):
        return "provider_error"
    return _REFUSALS.get(status, "agent_error")


_REFUSALS = {
    401: "not_logged_in",
    402: "out_of_credit",
    403: "not_logged_in",
    404: "model_not_found",
    429: "rate_limited",
}
