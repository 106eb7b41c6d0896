"""`preset = "opencode"`: OpenCode, with the owner's login and none of anyone's settings."""

import json
from collections.abc import Mapping
from pathlib import Path

from acc.core.config import SUBSCRIPTION, AgentConfig
from acc.errors import Refusal
from acc.harnesses.acp.models import NEWEST
from acc.harnesses.acp.preset import Preset, authorization, own_home, owners_home
from acc.harnesses.acp.wire import text
from acc.harnesses.protocol import Brief, Launch

KEY = "ACC_PROVIDER_KEY"
# It has a second loader for plugins, which heeds none of the switches.
OBEYED = {
    ".opencode/plugin*/*.[jt]s": "",
    ".opencode/opencode.json*": '"plugins?"',
    "opencode.json*": '"plugins?"',
}
SWITCHES = {
    "OPENCODE_PURE": "1",
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
}


class Opencode(Preset):
    name = "OpenCode"
    program = ("opencode",)
    how_to_install = "Install it with `npm install -g opencode-ai`."
    blind_spot = ""
    has_our_server = True
    obeys = OBEYED

    def setup_problem(self, agent: AgentConfig, env: Mapping[str, str]) -> Refusal | None:
        vendor, name = _model(agent)
        if not name:
            # Left to itself, it would send the project to whichever service it has at hand.
            remedy = 'Set `model` to one from `opencode models`, or as in "newest:openai/gpt".'
            return Refusal("no_model", "OpenCode needs a model, with its provider.", remedy)
        if agent.provider != SUBSCRIPTION:
            return None
        data = Path(env.get("XDG_DATA_HOME") or owners_home(env) / ".local/share")
        try:
            login = text(json.loads((data / "opencode/auth.json").read_bytes()), vendor, "type")
        except OSError, ValueError:
            login = ""
        if not login:
            cause = f"OpenCode is not logged in to {vendor}."
            return Refusal("not_logged_in", cause, "Run `opencode auth login`.")
        if login != "oauth":
            cause = f"OpenCode's login to {vendor} is a key, which may be billed by use."
            remedy = "To use it, name a provider in acc.toml that has no settings."
            return Refusal("billing_mismatch", cause, remedy)
        return None

    def start(self, brief: Brief) -> Launch:
        home = own_home(brief, "opencode")
        env = SWITCHES | {
            "OPENCODE_CONFIG": str(brief.folder / "opencode.json"),
            "OPENCODE_DB": str(home / "opencode.db"),
            # It has no switch for the owner's settings, in ~/.opencode and ~/.config/opencode.
            "OPENCODE_TEST_HOME": str(home),
            "XDG_CONFIG_HOME": str(_config_home(brief)),
        }
        if brief.provider and (brief.provider.key or brief.provider.base_url):
            # With a login at hand, it would send that to the provider's URL.
            env |= {KEY: brief.provider.key or "none", "OPENCODE_AUTH_CONTENT": "{}"}
        files = {"opencode.json": json.dumps(_settings(brief, has_key=KEY in env))}
        return Launch(argv=[*self.command(brief.agent), "acp"], env=env, files=files)


def _model(agent: AgentConfig) -> tuple[str, str]:
    vendor, _, name = agent.model.removeprefix(NEWEST).partition("/")
    return vendor, name


def _config_home(brief: Brief) -> Path:
    """Commands inherit it, so git and the rest must still find the owner's settings there."""
    ours = brief.home / "opencode-config"
    (ours / "opencode").mkdir(parents=True, exist_ok=True)
    theirs = Path(brief.env.get("XDG_CONFIG_HOME") or owners_home(brief.env) / ".config")
    for name in {each.name for each in theirs.glob("*")} - {each.name for each in ours.iterdir()}:
        (ours / name).symlink_to(theirs / name)
    return ours


def _settings(brief: Brief, has_key: bool) -> dict[str, object]:
    vendor, name = _model(brief.agent)
    options = {"apiKey": f"{{env:{KEY}}}"} if has_key else {}
    provider: dict[str, object] = {"options": options}
    if brief.provider and brief.provider.base_url:
        options["baseURL"] = brief.provider.base_url
        if not brief.agent.model.startswith(NEWEST):
            provider["models"] = {name: {}}  # a local one is in no catalogue
    asked = ["bash", "read", "glob", "grep", *(["edit"] if brief.may_edit else [])]
    server = {"type": "remote", "url": brief.mcp_url, "headers": authorization(brief)}
    return {
        "$schema": "https://opencode.ai/config.json",  # or it rewrites the file to add this
        "enabled_providers": [vendor],
        "provider": {vendor: provider},
        "mcp": {"acc": server | {"oauth": False}},
        # The last match wins. Paths outside the worktree are judged with the call that uses them.
        "permission": {"*": "deny"}
        | dict.fromkeys(asked, "ask")
        | dict.fromkeys(["acc_*", "todowrite", "external_directory"], "allow"),
        # These would run the repository's programs unasked.
        "formatter": False,
        "lsp": False,
        "snapshot": False,
        "share": "disabled",
        "autoupdate": False,
        "agent": {"title": {"disable": True}},
    }
