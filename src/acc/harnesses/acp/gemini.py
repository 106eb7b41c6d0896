"""`preset = "gemini"`: Gemini CLI, with a home of ours that borrows only the owner's login."""

import json
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from acc.core.config import SUBSCRIPTION, AgentConfig
from acc.errors import Refusal
from acc.harnesses.acp import gemini_bridge
from acc.harnesses.acp.preset import Preset, authorization, own_home, owners_home
from acc.harnesses.protocol import Brief, Launch
from acc.layout import write_private

LOGIN = "oauth_creds.json"
READERS = ["read_file", "list_directory", "glob", "grep_search"]
EDITORS = ["write_file", "replace"]
# What is left to allow is ours, or a reader, which the tool itself keeps inside the worktree.
# A rule without a pattern would let the commands that the tool thinks safe through unasked.
POLICY = f"""
[[rule]]
toolName = {json.dumps(["run_shell_command", *EDITORS])}
argsPattern = "."
decision = "ask_user"
priority = 999

[[rule]]
toolName = "*"
decision = "allow"
priority = 900
"""
SWITCHES = {
    # Trust would let in the repository's settings, hooks, servers and `.env`, all or none.
    "GEMINI_CLI_TRUST_WORKSPACE": "false",
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "NO_BROWSER": "true",
}


class Gemini(Preset):
    name = "Gemini CLI"
    program = ("gemini",)
    how_to_install = "Install it with `npm install -g @google/gemini-cli`."
    blind_spot = "the exit codes of its commands"
    has_our_server = True

    def setup_problem(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        if agent.provider != SUBSCRIPTION or _login(env).exists():
            return None
        remedy = "Run `gemini` and sign in with Google."
        return Refusal("not_logged_in", "Gemini CLI is not logged in.", remedy)

    def start(self, brief: Brief) -> Launch:
        home = own_home(brief, "gemini")
        (folder := home / ".gemini").mkdir(exist_ok=True)
        write_private(folder / "settings.json", json.dumps(_settings(brief, _bridge(brief))))
        (folder / LOGIN).unlink(missing_ok=True)
        env = SWITCHES | {"GEMINI_CLI_HOME": str(home)}
        if brief.provider is None:
            (folder / LOGIN).symlink_to(_login(brief.env))
        else:
            env["GEMINI_API_KEY"] = brief.provider.key or "none"
            if brief.provider.base_url:
                env["GOOGLE_GEMINI_BASE_URL"] = brief.provider.base_url
        policy = str(brief.folder / "policy.toml")
        argv = [*self.command(brief.agent), "--acp", "--policy", policy]
        server = json.dumps({"url": brief.mcp_url, "headers": authorization(brief)})
        return Launch(argv=argv, env=env, files={"policy.toml": POLICY, "server.json": server})


def _bridge(brief: Brief) -> str:
    """A script, since the tool takes a program without arguments."""
    script = own_home(brief, "gemini") / "acc-tools"
    argv = [sys.executable, "-I", gemini_bridge.__file__, str(brief.folder / "server.json")]
    write_private(script, f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n')
    script.chmod(0o700)
    return str(script)


def _login(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or owners_home(env), ".gemini", LOGIN)


def _settings(brief: Brief, bridge: str) -> dict[str, object]:
    return {
        "security": {
            # Named, so that no key that it finds can switch the billing.
            "auth": {"selectedType": "gemini-api-key" if brief.provider else "oauth-personal"},
            "disableYoloMode": True,
        },
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "experimental": {"enableAgents": False},
        "advanced": {"ignoreLocalEnv": True},
        "general": {
            "plan": {"enabled": False},
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
        },
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "billing": {"overageStrategy": "never"},
        "tools": {
            "core": [*READERS, "run_shell_command", *(EDITORS if brief.may_edit else [])],
            "discoveryCommand": shlex.quote(bridge),
            "callCommand": bridge,
            # A terminal would pad the output, and wait at any prompt.
            "shell": {"enableInteractiveShell": False},
        },
    }
