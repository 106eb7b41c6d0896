"""`preset = "gemini"`: Gemini CLI, with a home of ours that borrows only the owner's login."""

import json
from collections.abc import Mapping
from pathlib import Path

from acc.core.config import SUBSCRIPTION, AgentConfig
from acc.errors import Refusal
from acc.harnesses.acp_preset import Preset, authorization, own_home, owners_home
from acc.harnesses.protocol import Brief, Launch
from acc.layout import write_private

LOGIN = "oauth_creds.json"
READERS = ["read_file", "list_directory", "glob", "grep_search"]
SWITCHES = {
    # Keeps out the repository's settings and `.env`. See `folderTrust` below.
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
        write_private(folder / "settings.json", json.dumps(_settings(brief)))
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
        return Launch(argv=argv, env=env, files={"policy.toml": _policy(brief)})


def _login(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or owners_home(env), ".gemini", LOGIN)


def _settings(brief: Brief) -> dict[str, object]:
    return {
        "security": {
            # Named, so that no key that it finds can switch the billing.
            "auth": {"selectedType": "gemini-api-key" if brief.provider else "oauth-personal"},
            # While it is on, an untrusted folder gets no MCP server at all, not even ours.
            "folderTrust": {"enabled": False},
            "disableYoloMode": True,
        },
        "mcpServers": {"acc": {"httpUrl": brief.mcp_url, "headers": authorization(brief)}},
        "mcp": {"allowed": ["acc"]},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "experimental": {"enableAgents": False},
        "advanced": {"ignoreLocalEnv": True},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "billing": {"overageStrategy": "never"},
        # A terminal would pad the output, and wait at any prompt.
        "tools": {"shell": {"enableInteractiveShell": False}},
    }


def _policy(brief: Brief) -> str:
    asked = ["run_shell_command", *(["write_file", "replace"] if brief.may_edit else [])]
    rules = [
        'toolName = "*"\ndecision = "deny"\npriority = 100',
        'toolName = "*"\nmcpName = "acc"\ndecision = "allow"\npriority = 200',
        # The tool itself keeps these inside the worktree.
        f'toolName = {json.dumps(READERS)}\ndecision = "allow"\npriority = 200',
        f'toolName = {json.dumps(asked)}\ndecision = "ask_user"\npriority = 300',
    ]
    return "".join(f"[[rule]]\n{rule}\n\n" for rule in rules)
