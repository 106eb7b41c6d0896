"""`scripted`: a program with no model behind it, which speaks Claude Code's stream.

The demo and the tests use it. `acc.demo.agent` is the other end.
"""

import shutil
from collections.abc import Mapping, Sequence

from acc.core.config import AgentConfig
from acc.errors import Refusal
from acc.harnesses.claude.harness import mcp_config
from acc.harnesses.claude.stream import ClaudeStream
from acc.harnesses.protocol import Brief, Launch


class ScriptedHarness(ClaudeStream):
    login_env: Sequence[str] = ()

    def problems(self, agent: AgentConfig, env: Mapping[str, str]) -> list[Refusal]:
        problems = []
        if not (agent.command and shutil.which(agent.command[0], path=env.get("PATH"))):
            cause = "A scripted agent needs a program to run."
            problems.append(Refusal("not_installed", cause, "Set its `command` in acc.toml."))
        if not agent.unsandboxed:
            cause = "The scripted harness has no sandbox."
            problems.append(
                Refusal("no_sandbox", cause, "Set `unsandboxed = true` to accept that.")
            )
        return problems

    async def probe_login(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        return None

    def blind_spot(self, agent: AgentConfig) -> str:
        return ""

    def launch(self, brief: Brief) -> Launch:
        env = {"ACC_MCP_CONFIG": str(brief.folder / "mcp.json"), "ACC_SESSION": brief.session or ""}
        if brief.provider and brief.provider.key:
            env["MODEL_KEY"] = brief.provider.key
        return Launch(
            argv=list(brief.agent.command), env=env, files={"mcp.json": mcp_config(brief)}
        )
