"""How an ACP agent is started. This class knows only its `command`; a preset knows more."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

import msgspec

from acc.core.config import SUBSCRIPTION, AgentConfig
from acc.errors import Refusal
from acc.harnesses.acp.state import OPENING_FILE, Opening
from acc.harnesses.protocol import Brief, Launch


class Preset:
    name = "The ACP agent"
    program: tuple[str, ...] = ()
    how_to_install = "Set its `command` in acc.toml."
    blind_spot = "commands that it does not report, and exit codes that it does not show"
    reads: tuple[str, ...] = ()
    """The guides that it finds by itself."""
    has_our_server = False
    """Its settings name our MCP server, so the token need not travel in `session/new`."""
    obeys: Mapping[str, str] = {}
    """The repository's files, and settings in them, for which it has no switch. We refuse those."""

    def command(self, agent: AgentConfig) -> tuple[str, ...]:
        return agent.command or self.program

    def problems(self, agent: AgentConfig, env: Mapping[str, str]) -> list[Refusal]:
        problems = []
        command = self.command(agent)
        if not (command and shutil.which(command[0], path=env.get("PATH"))):
            cause = f"{self.name} ({command[0] if command else 'no command'}) is not found."
            problems.append(Refusal("not_installed", cause, self.how_to_install))
        if not agent.unsandboxed:
            cause = f"{self.name} has no sandbox that we can vouch for."
            remedy = "Set `unsandboxed = true` to accept that."
            problems.append(Refusal("no_sandbox", cause, remedy))
        if problem := self.setup_problem(agent, env):
            problems.append(problem)
        return problems

    def setup_problem(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        if agent.provider == SUBSCRIPTION:
            return None
        cause = "ACP has no way to hand a provider to an agent."
        return Refusal("no_provider", cause, "Name a `preset`, or list its variables under `env`.")

    def start(self, brief: Brief) -> Launch:
        return Launch(argv=list(self.command(brief.agent)))

    def launch(self, brief: Brief) -> Launch:
        if found := [
            str(path.relative_to(brief.worktree))
            for files, setting in self.obeys.items()
            for path in brief.worktree.glob(files)
            if holds(path, setting)
        ]:
            cause = f"{self.name} would obey the repository's {', '.join(found)}."
            raise Refusal("foreign_settings", cause, "Remove that, or use another harness.")
        # ACP has no system prompt, and a resumed conversation has the instructions already.
        first = [] if brief.session else [brief.instructions_beyond(*self.reads)]
        headers = [{"name": name, "value": value} for name, value in authorization(brief).items()]
        server = {"type": "http", "name": "acc", "url": brief.mcp_url, "headers": headers}
        servers = [] if self.has_our_server else [server]
        opening = msgspec.json.encode(Opening("\n\n".join([*first, brief.prompt]), servers))
        launch = self.start(brief)
        return msgspec.structs.replace(
            launch, files=launch.files | {OPENING_FILE: opening.decode()}
        )


def holds(path: Path, setting: str) -> bool:
    """A letter that is written as an escape could be part of it."""
    pattern = rf"{setting}|\\u00[4-7]"
    return path.is_file() and bool(re.search(pattern, path.read_text(errors="replace")))


def authorization(brief: Brief) -> dict[str, str]:
    return {"Authorization": f"Bearer {brief.mcp_token}"}


def own_home(brief: Brief, tool: str) -> Path:
    """One for each worktree: it has one run at a time, and its conversations outlive that."""
    home = brief.home / tool / brief.worktree.name
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def owners_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())
