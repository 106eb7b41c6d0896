"""A bed runs one real coding tool against a scripted model server. Scripts are the same for all."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

PACKAGES = Path(__file__).parents[3] / ".tools/clis/node_modules"
KEY = "made-up-model-key"
NO_RULES = {"limits": False, "retry": False}
"""For `policies.rules`, in a test that expects the issue to be `failed`."""


class Run(NamedTuple):
    command: str


class Write(NamedTuple):
    """Creates a file with the tool's own editor. The path is absolute."""

    path: str
    text: str


class Replace(NamedTuple):
    """Changes one whole line with the tool's own editor, in a file that it wrote itself."""

    path: str
    old: str
    new: str


class Tool(NamedTuple):
    """Calls one of ours."""

    name: str
    arguments: dict


class Reply(NamedTuple):
    """Ends the turn."""

    text: str
    delay: float = 0


class Refuse(NamedTuple):
    """Answers this request and all later ones with an HTTP error."""

    status: int


class Limit(NamedTuple):
    """Answers with a usage limit until that time on the project's clock, then is passed over."""

    until: int


class Metered(NamedTuple):
    """A step whose reply reports the five-hour window. At 100 it is served for money."""

    step: object
    used_percent: int
    resets_at: int


class Bed(ABC):
    sandboxed = True
    sees_exit_codes = True

    def __init__(self, project, stack):
        self.project = project
        self.stack = stack
        """An ExitStack that closes with the test."""
        self.servers = {}

    def agent(self, name, steps, **settings):
        """Adds an agent to the project's settings, with a model server of its own."""
        url, own = self._start(name, steps)
        self.project.env["MODEL_KEY"] = KEY
        providers = self.project.config.setdefault("providers", {})
        providers[name] = {"base_url": url, "key_env": "MODEL_KEY"}
        self.project.config["agents"][name] = own | {"provider": name} | settings

    def subscriber(self, name, steps, **settings):
        """As `agent`, but on a made-up subscription. Only Claude Code's and Codex's beds can."""
        url, own = self._start(name, steps)
        self.project.config["agents"][name] = own | self.log_in(url) | settings

    def _start(self, name, steps):
        self.servers[name], url, own = self.serve(steps)
        self.servers[name].now = self.project.now
        return url, own

    @abstractmethod
    def serve(self, steps):
        """Returns the started server, its base URL, and the agent's settings."""

    @abstractmethod
    def requests(self, name):
        """The body of each request for a model's turn so far, as JSON text."""

    @abstractmethod
    def plant(self, marker):
        """Commits the repository's, and writes the owner's, hooks and MCP servers for this tool.

        Each of them would create the marker file.
        """

    @abstractmethod
    def forget(self):
        """Deletes the tool's stored conversations."""
