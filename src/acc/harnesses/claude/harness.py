"""`claude-headless`: how Claude Code is started and fenced in."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence

from acc.core.config import AgentConfig
from acc.errors import Refusal
from acc.harnesses.claude.stream import ClaudeStream
from acc.harnesses.protocol import Brief, Fence, Launch

# While a command runs, the sandbox puts device files here, and `git add -A` fails on them.
PLACEHOLDERS = (
    "/.bash_profile", "/.bashrc", "/.claude/", "/.gitconfig", "/.gitmodules", "/.idea",
    "/.mcp.json", "/.profile", "/.ripgreprc", "/.vscode", "/.zprofile", "/.zshrc",
)  # fmt: skip
SWITCHES = {
    # Or a result would come before the work is done.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # With --add-dir, this brings back the CLAUDE.md that --setting-sources drops.
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
    # Each command starts in the worktree, which is how we judge it.
    "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
}


class ClaudeHarness(ClaudeStream):
    login_env: Sequence[str] = ("CLAUDE_CONFIG_DIR",)

    def problems(self, agent: AgentConfig, env: Mapping[str, str]) -> list[Refusal]:
        def lacks(program: str) -> bool:
            return shutil.which(program, path=env.get("PATH")) is None

        problems = []
        if lacks(program := _command(agent)[0]):
            remedy = "Install it with `npm install -g @anthropic-ai/claude-code`."
            problems.append(
                Refusal("not_installed", f"Claude Code ({program}) is not found.", remedy)
            )
        if sys.platform == "linux" and not agent.unsandboxed and (lacks("bwrap") or lacks("socat")):
            cause = "Claude Code's sandbox needs bubblewrap and socat."
            remedy = "Install both, as with `sudo apt-get install bubblewrap socat`."
            problems.append(Refusal("no_sandbox", cause, remedy))
        return problems

    async def probe_login(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        argv = [*_command(agent), "auth", "status"]
        status = await asyncio.to_thread(
            subprocess.run,
            argv,
            env={**env, **SWITCHES},
            input=b"",
            capture_output=True,
            timeout=30,
        )
        if re.search(rb'"loggedIn"\s*:\s*false', status.stdout):
            return Refusal(
                "not_logged_in", "Claude Code is not logged in.", "Run `claude auth login`."
            )
        return None

    def blind_spot(self, agent: AgentConfig) -> str:
        return ""

    def launch(self, brief: Brief) -> Launch:
        tools = ["Bash", "Read", "Glob", "Grep", *(["Edit", "Write"] if brief.may_edit else [])]
        argv = [
            *_command(brief.agent),
            *("-p", "--verbose", "--replay-user-messages"),
            *("--input-format", "stream-json", "--output-format", "stream-json"),
            # The repository's and the owner's own settings could run hooks or redirect the login.
            *("--setting-sources", "", "--settings", str(brief.folder / "settings.json")),
            *("--strict-mcp-config", "--mcp-config", str(brief.folder / "mcp.json")),
            *("--permission-mode", "manual", "--permission-prompt-tool", "stdio"),
            *("--tools", ",".join(tools), "--allowedTools", "mcp__acc"),
            *("--add-dir", str(brief.worktree), "--disable-slash-commands"),
            *("--append-system-prompt-file", str(brief.folder / "instructions.md")),
        ]
        if brief.agent.model:
            # The tool resolves a family's name to its newest model.
            argv.append(f"--model={brief.agent.model.removeprefix('newest:')}")
        if brief.session:
            argv.append(f"--resume={brief.session}")
        files = {
            "mcp.json": mcp_config(brief),
            "settings.json": json.dumps(_settings(brief.fence) if brief.fence else {}),
            "instructions.md": brief.instructions_beyond("CLAUDE.md"),
        }
        env = SWITCHES | _billing(brief)
        if brief.fence and brief.fence.prelude:
            env["CLAUDE_ENV_FILE"] = str(brief.fence.prelude)
        return Launch(argv=argv, env=env, files=files, litter=PLACEHOLDERS)


def mcp_config(brief: Brief) -> str:
    headers = {"Authorization": f"Bearer {brief.mcp_token}"}
    server = {"type": "http", "url": brief.mcp_url, "headers": headers, "alwaysLoad": True}
    return json.dumps({"mcpServers": {"acc": server}})


def _command(agent: AgentConfig) -> tuple[str, ...]:
    return agent.command or ("claude",)


def _billing(brief: Brief) -> dict[str, str]:
    if brief.provider is None:
        return {}
    # With no key at all, the tool would send the subscription's token to that URL.
    env = {"ANTHROPIC_API_KEY": brief.provider.key or "none"}
    return env | {"ANTHROPIC_BASE_URL": url} if (url := brief.provider.base_url) else env


def _settings(fence: Fence) -> dict[str, object]:
    secrets = ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
    sandbox = {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "autoAllowBashIfSandboxed": False,
        "filesystem": {
            "denyRead": list(map(str, fence.hidden)),
            "allowRead": list(map(str, fence.shown)),
            "denyWrite": list(map(str, fence.read_only)),
            "allowWrite": list(map(str, fence.writable + fence.for_commits)),
        },
        "network": {"allowedDomains": [*fence.hosts, *(f"127.0.0.1:{n}" for n in fence.ports)]},
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in secrets]},
    }
    # The sandbox holds only commands. The file tools obey these rules.
    deny = [
        f"{tool}(/{path}{below})"
        for path in fence.hidden
        for tool in ("Read", "Edit")
        for below in ("", "/**")
    ]
    return {"sandbox": sandbox, "permissions": {"deny": deny}}
