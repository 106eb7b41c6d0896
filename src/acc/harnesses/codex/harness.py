"""`codex-cli`: how Codex is started, and how it finds the owner's login."""

import asyncio
import json
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit

from acc.core.config import AgentConfig
from acc.errors import Refusal
from acc.harnesses.codex import sandbox
from acc.harnesses.codex.stream import PROVIDER, CodexStream
from acc.harnesses.protocol import Brief, Launch, Provider

KEY = "ACC_PROVIDER_KEY"
CODEX_ALONE = (KEY, "CODEX_HOME", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN")
HEADERS = "mcp-headers.json"
OPENAI = "https://api.openai.com/v1"
FEATURES_OFF = (
    # Programs and services that are not ours.
    "apps", "plugins", "hooks", "tool_suggest", "skill_mcp_dependency_install",
    "browser_use", "computer_use", "image_generation",
    # Work that would go on beside the turn, or after it.
    "multi_agent", "goals", "memories",
    "unbounded_connection_retries",
    "shell_snapshot",  # it writes the environment, keys included, to a file
    "unified_exec_tty",  # what is typed into a terminal is not put to us
)  # fmt: skip
SETTINGS: dict[str, object] = {
    **{f"features.{name}": False for name in FEATURES_OFF},
    "agents.enabled": False,
    "analytics.enabled": False,
    "feedback.enabled": False,
    "skills.include_instructions": False,
    "web_search": "disabled",
    "allow_login_shell": False,  # a profile would reset PATH, and may export secrets
    # The default would drop GIT_CONFIG_KEY_0, and our git hooks with it.
    "shell_environment_policy.ignore_default_excludes": True,
}


class CodexHarness(CodexStream):
    login_env: Sequence[str] = ("CODEX_HOME",)

    def problems(self, agent: AgentConfig, env: Mapping[str, str]) -> list[Refusal]:
        if shutil.which(program := _command(agent)[0], path=env.get("PATH")):
            return []
        remedy = "Install it with `npm install -g @openai/codex`."
        return [Refusal("not_installed", f"Codex ({program}) is not found.", remedy)]

    async def probe_login(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        with tempfile.TemporaryDirectory() as home:
            _link_login(Path(home), env)
            status = await asyncio.to_thread(
                subprocess.run,
                [*_command(agent), "login", "status"],
                env={**env, "CODEX_HOME": home},
                cwd=home,
                input=b"",
                capture_output=True,
                timeout=30,
            )
        remedy = "Run `codex -c cli_auth_credentials_store=file login` and sign in with ChatGPT."
        if b"Not logged in" in status.stderr:
            return Refusal("not_logged_in", f"Codex has no login in {_login(env)}.", remedy)
        if b"API key" in status.stderr:
            return Refusal("billing_mismatch", "Codex's login is not a subscription.", remedy)
        return None

    def blind_spot(self, agent: AgentConfig) -> str:
        return "how a command ended that met a permission error at once, or outlived the turn"

    def launch(self, brief: Brief) -> Launch:
        # The app server cannot be told to ignore a home's config, rules and hooks, so it gets ours.
        home = brief.home / "home"
        home.mkdir(exist_ok=True)
        _link_login(home, brief.env)
        key = {KEY: brief.provider.key} if brief.provider and brief.provider.key else {}
        copies = [name for name, value in brief.env.items() if value in key.values()]
        settings = SETTINGS | _tools(brief) | _billing(brief.provider)
        settings["shell_environment_policy.exclude"] = [*CODEX_ALONE, *copies]
        settings |= sandbox.prepare(brief, hide=_login(brief.env))
        flags = [word for each in settings.items() for word in ("-c", _setting(*each))]
        return Launch(
            argv=[*_command(brief.agent), *flags, "app-server"],
            env={"CODEX_HOME": str(home), "NO_COLOR": "1", **key},
            files={HEADERS: json.dumps({"Authorization": f"Bearer {brief.mcp_token}"})},
        )


def _command(agent: AgentConfig) -> tuple[str, ...]:
    return agent.command or ("codex",)


def _login(env: Mapping[str, str]) -> Path:
    home = env.get("CODEX_HOME") or Path(env.get("HOME", "~"), ".codex")
    return Path(home, "auth.json").expanduser().resolve()


def _link_login(home: Path, env: Mapping[str, str]) -> None:
    """A link and no copy: a refresh token works once, so the new one must reach the owner."""
    link, login = home / "auth.json", _login(env)
    if link.resolve() != login:
        link.unlink(missing_ok=True)
        link.symlink_to(login)


def _tools(brief: Brief) -> dict[str, object]:
    server = {
        "url": brief.mcp_url,
        "http_headers_helper": shlex.join(["cat", str(brief.folder / HEADERS)]),
        "default_tools_approval_mode": "approve",
        "required": True,
    }
    return {"mcp_servers.acc": server}


def _billing(provider: Provider | None) -> dict[str, object]:
    if provider is None:
        return {"cli_auth_credentials_store": "file"}
    table = {"name": PROVIDER, "base_url": provider.base_url or OPENAI}
    table |= {"env_key": KEY} if provider.key else {}
    return {
        "cli_auth_credentials_store": "ephemeral",  # the owner's login is not even read
        "model_provider": PROVIDER,
        **{f"model_providers.{PROVIDER}.{name}": value for name, value in table.items()},
    }


def _setting(name: str, value: object) -> str:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        value = table
    return f"{name}={tomlkit.item(value).as_string()}"
