"""Whether Graphify is installed, found out without importing it."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from acc.core.config import Config
from acc.errors import Refusal

REQUIREMENT = "graphifyy>=0.9.113,<0.10"
PYTHON_FITS = sys.version_info < (3, 15)


def obstacle(config: Config) -> Refusal | None:
    """Why there can be no graph."""
    if not config.graph.enabled:
        remedy = "Set `enabled = true` under [graph], then run `acc reload`."
        return Refusal("graph_off", "The code graph is turned off.", remedy)
    if find_spec("graphify"):
        return None
    cause = "Graphify is not installed, so there is no code graph. Everything else works."
    if not PYTHON_FITS:
        return Refusal(
            "no_graphify",
            cause,
            "It has no build for this Python yet: install One Connect with Python 3.14.",
        )
    return Refusal("no_graphify", cause, f"Run `{_install_command()}`, then `acc reload`.")


def _install_command() -> str:
    """It names Graphify itself: in a registry, our own name could be somebody else's package."""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        installer = ["pipx", "inject", Path(sys.prefix).name]
    elif find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*installer, REQUIREMENT])
