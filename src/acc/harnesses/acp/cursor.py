"""`cursor-cli`: Cursor's ACP mode, as its documentation describes it."""

import asyncio
import json
import re
import subprocess
from collections.abc import Mapping, Sequence

from acc.core.config import SUBSCRIPTION, AgentConfig
from acc.errors import Refusal
from acc.harnesses.acp.harness import AcpHarness
from acc.harnesses.acp.preset import Preset, holds, own_home, owners_home
from acc.harnesses.protocol import Brief, Launch
from acc.layout import write_private

SERVERS = r'"(?:command|url)"'
OBEYED = {
    ".cursor/mcp.json": SERVERS,
    ".cursor/hooks.json": r'"(?:command|prompt)"',
    ".cursor/cli.json": r'"allow"\s*:\s*\[\s*"|"approvalMode"',
    ".claude/settings.json": r'"hooks"',
    ".claude/settings.local.json": r'"hooks"',
}
NOBODY = "Nobody is here to answer. Use the acc tool ask_human if you need the owner."


class Cursor(Preset):
    name = "Cursor CLI"
    program = ("cursor-agent",)
    how_to_install = "Install it as https://cursor.com/cli says."
    blind_spot = "the folder that a command runs in, and exit codes that it does not show"
    reads = ("AGENTS.md", "CLAUDE.md")
    obeys = OBEYED

    def setup_problem(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        if holds(servers := owners_home(env) / ".cursor/mcp.json", SERVERS):
            cause = f"Cursor would start your own MCP servers, from {servers}."
            return Refusal("foreign_settings", cause, "Move that file aside.")
        if agent.provider == SUBSCRIPTION and "CURSOR_API_KEY" in env:
            cause = "Cursor would use CURSOR_API_KEY instead of your login."
            return Refusal("billing_mismatch", cause, "Take it out of `env`, or name a provider.")
        return None

    def start(self, brief: Brief) -> Launch:
        # Settings of our own, since the owner's may let commands through unasked.
        home = own_home(brief, "cursor")
        deny = [] if brief.may_edit else ["Write(**)"]
        settings = {
            "version": 1,
            "editor": {"vimMode": False},
            "approvalMode": "allowlist",
            "permissions": {"allow": ["Mcp(acc:*)"], "deny": deny},
        }
        write_private(home / "cli-config.json", json.dumps(settings))
        argv, env = list(self.command(brief.agent)), {"CURSOR_CONFIG_DIR": str(home)}
        if brief.provider:
            # With no key at all, it would send the owner's login to that URL.
            env["CURSOR_API_KEY"] = brief.provider.key or "none"
            argv += ["-e", brief.provider.base_url] if brief.provider.base_url else []
        return Launch(argv=[*argv, "acp"], env=env)


class CursorHarness(AcpHarness):
    login_env: Sequence[str] = ()
    # The agent waits until these are answered. A plan allows nothing: its steps are still asked.
    standing_replies: Mapping[str, object] = {
        "cursor/ask_question": {"outcome": {"outcome": "skipped", "reason": NOBODY}},
        "cursor/create_plan": {"outcome": {"outcome": "accepted"}},
    }

    def preset(self, agent: AgentConfig) -> Preset:
        return Cursor()

    async def probe_login(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        argv = [*Cursor().command(agent), "status", "--format", "json"]
        status = await asyncio.to_thread(
            subprocess.run, argv, env=env, input=b"", capture_output=True, timeout=30
        )
        if re.search(rb'"isAuthenticated"\s*:\s*false', status.stdout):
            return Refusal("not_logged_in", "Cursor is not logged in.", "Run `cursor-agent login`.")
        return None
