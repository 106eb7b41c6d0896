"""The variables that reach an agent. Many others would switch its billing or redirect its login."""

import re
from collections.abc import Mapping

from acc.core.config import AgentConfig, Config

ALLOWED = frozenset(
    """
    PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR LANG LANGUAGE LC_ALL LC_CTYPE
    XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM
    HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT
    JAVA_HOME GOROOT GOPATH CARGO_HOME RUSTUP_HOME PYENV_ROOT NVM_DIR
    """.split()  # noqa: SIM905
)
# What a signer needs to find the owner's key, and to ask for its passphrase on their desktop.
SIGNING = (
    *("GNUPGHOME", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "SSH_ASKPASS"),
)
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|COOKIE|DSN", re.IGNORECASE)


def for_agent(agent: AgentConfig, ours: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in ours.items() if name in ALLOWED or name in agent.env}


def secret_values(config: Config, ours: Mapping[str, str]) -> set[str]:
    """The secrets that the settings name, which no pattern may be able to recognise."""
    names = [provider.key_env for provider in config.providers.values()]
    names += [n for agent in config.agents.values() for n in agent.env if _SECRET_NAME.search(n)]
    names += [channel.url_env for channel in config.outbound.values()]
    names += config.notifications.apprise_env
    names += [config.tracker.token_env, config.upstream.token_env, "GITHUB_TOKEN", "LINEAR_API_KEY"]
    return {ours[name] for name in names if ours.get(name)}
