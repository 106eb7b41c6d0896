"""`acp`: any agent that speaks the Agent Client Protocol."""

from collections.abc import Mapping, Sequence

from acc.core.config import AgentConfig
from acc.errors import Refusal
from acc.harnesses.acp.gemini import Gemini
from acc.harnesses.acp.opencode import Opencode
from acc.harnesses.acp.preset import Preset
from acc.harnesses.acp.stream import AcpStream
from acc.harnesses.protocol import Brief, Launch

PRESETS = {"": Preset(), "gemini": Gemini(), "opencode": Opencode()}


class AcpHarness(AcpStream):
    login_env: Sequence[str] = ("GEMINI_CLI_HOME", "GOOGLE_CLOUD_PROJECT")

    def preset(self, agent: AgentConfig) -> Preset:
        return PRESETS[agent.preset]

    def problems(self, agent: AgentConfig, env: Mapping[str, str]) -> list[Refusal]:
        return self.preset(agent).problems(agent, env)

    async def probe_login(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        """The presets' logins are files, which `problems` reads. ACP itself has no such probe."""
        return None

    def blind_spot(self, agent: AgentConfig) -> str:
        return self.preset(agent).blind_spot

    def launch(self, brief: Brief) -> Launch:
        return self.preset(brief.agent).launch(brief)
