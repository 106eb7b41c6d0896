"""Whether an agent can run on this machine."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from acc import environment, plugins
from acc.core.config import SUBSCRIPTION, AgentConfig, Config
from acc.errors import Refusal
from acc.harnesses.protocol import Harness, Provider


@cache
def harness(name: str) -> Harness[Any]:
    instance: Harness[Any] = plugins.load("harnesses", name)()
    return instance


def agent_env(agent: AgentConfig, ours: Mapping[str, str]) -> dict[str, str]:
    login = {name: ours[name] for name in harness(agent.harness).login_env if name in ours}
    return environment.for_agent(agent, ours) | login


def provider(config: Config, agent: AgentConfig, ours: Mapping[str, str]) -> Provider | None:
    if agent.provider == SUBSCRIPTION:
        return None
    chosen = config.providers[agent.provider]
    return Provider(chosen.base_url, ours.get(chosen.key_env))


def problems(config: Config, agent: AgentConfig, ours: Mapping[str, str]) -> list[Refusal]:
    found = harness(agent.harness).problems(agent, agent_env(agent, ours))
    chosen = config.providers.get(agent.provider)
    if chosen and chosen.key_env and not ours.get(chosen.key_env):
        cause = f"{chosen.key_env}, the key of the provider {agent.provider}, is not set."
        found.append(Refusal("no_key", cause, "Set it, then run `acc down` and `acc up`."))
    return found


def require_ready(config: Config, agent: AgentConfig, ours: Mapping[str, str]) -> None:
    """Names every problem at once."""
    if found := problems(config, agent, ours):
        causes, remedies = zip(*((each.cause, each.remedy) for each in found), strict=True)
        raise Refusal(found[0].code, " ".join(causes), " ".join(remedies))
