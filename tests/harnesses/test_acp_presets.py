"""What keeps an ACP agent from starting, and whose money it would spend."""

import json
import sys

import pytest

from acc.core.config import AgentConfig
from acc.harnesses.acp.cursor import CursorHarness
from acc.harnesses.acp.harness import AcpHarness

GEMINI = {"preset": "gemini"}
OPENCODE = {"preset": "opencode", "model": "newest:openai/gpt"}
CURSOR = {"harness": "cursor-cli"}
AUTH = ".local/share/opencode/auth.json"


@pytest.mark.parametrize(
    ("settings", "files", "codes"),
    [
        ({}, {}, []),
        ({"command": (), "unsandboxed": False}, {}, ["not_installed", "no_sandbox"]),
        ({"provider": "local"}, {}, ["no_provider"]),
        (GEMINI, {}, ["not_logged_in"]),
        (GEMINI, {".gemini/oauth_creds.json": {}}, []),
        (GEMINI | {"provider": "local"}, {}, []),
        (OPENCODE | {"model": "gpt"}, {}, ["no_model"]),
        (OPENCODE, {}, ["not_logged_in"]),
        (OPENCODE, {AUTH: {"other": {"type": "oauth"}}}, ["not_logged_in"]),
        (OPENCODE, {AUTH: {"openai": {"type": "oauth"}}}, []),
        (OPENCODE, {AUTH: {"openai": {"type": "api"}}}, ["billing_mismatch"]),
        (OPENCODE | {"provider": "stored"}, {AUTH: {"openai": {"type": "api"}}}, []),
        (CURSOR, {".cursor/mcp.json": {"mcpServers": {}}}, []),
        (CURSOR, {".cursor/mcp.json": {"mcpServers": {"a": {"url": "x"}}}}, ["foreign_settings"]),
    ],
)
def test_problems(tmp_path, settings, files, codes):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(content))
    agent = AgentConfig(**{"command": (sys.executable,), "unsandboxed": True} | settings)
    harness = CursorHarness() if agent.harness == "cursor-cli" else AcpHarness()

    assert [each.code for each in harness.problems(agent, {"HOME": str(tmp_path)})] == codes
