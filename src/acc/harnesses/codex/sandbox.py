"""A fence, as a Codex permission profile."""

import re
from pathlib import Path

from acc.harnesses.protocol import Brief

# Where a writable folder lacks one of these, Codex makes it for the length of a command, unless it
# is granted too. Two runs that do so in one folder race, and a command of one fails to start.
GUARDED = (".git", ".agents", ".aws", ".codex")


def prepare(brief: Brief, hide: Path) -> dict[str, object]:
    """Makes a temp folder for commands, and returns the settings."""
    fence = brief.fence
    if fence is None:
        return {"default_permissions": ":danger-full-access"}
    # The shared temp folder stays read-only: a checkout, or another program's files, may be there.
    temp = brief.folder / "tmp"
    temp.mkdir(parents=True, exist_ok=True)
    shared = [*fence.writable, *fence.for_commits]
    guarded = (folder / name for folder in shared if folder.is_dir() for name in GUARDED)
    writable = [brief.worktree, temp, *shared, *(path for path in guarded if not path.exists())]
    # Inside a hidden folder, Codex shows only what is under a writable one.
    writable += [path.parent for path in fence.shown]
    hidden = [*fence.hidden, *([hide] if hide.exists() else [])]
    return {
        "default_permissions": "acc",
        "permissions.acc.filesystem": _readable()
        | dict.fromkeys(map(str, writable), "write")
        | dict.fromkeys(map(str, [*fence.read_only, *fence.shown]), "read")
        | dict.fromkeys(map(str, hidden), "deny"),
        # Without the proxy, `enabled` would open the whole network.
        "features.network_proxy": True,
        "permissions.acc.network.enabled": True,
        # Not `fence.ports`: Codex ignores the port in an entry, and would open all of 127.0.0.1.
        "permissions.acc.network.domains": dict.fromkeys(fence.hosts, "allow"),
        "shell_environment_policy.set.TMPDIR": str(temp),
        **(_sourcing(fence.prelude) if fence.prelude else {}),
    }


def _sourcing(prelude: Path) -> dict[str, str]:
    return {
        # Bash expands this one.
        "shell_environment_policy.set.BASH_ENV": re.sub(r"[$`\\]", r"\\\g<0>", str(prelude)),
        "shell_environment_policy.set.ZDOTDIR": str(prelude.parent),
    }


def _readable() -> dict[str, str]:
    """Everything, but not as `:root = "read"`.

    A model can mark a command as escalated, and the request that we get does not show it. Once
    accepted, such a command may write anywhere, unless the root is denied: then it stays fenced in.
    """
    own = ("dev", "proc")  # the sandbox has its own
    top = (path for path in sorted(Path("/").iterdir()) if path.name not in own and path.exists())
    return {":root": "deny", ":minimal": "read"} | dict.fromkeys(map(str, top), "read")
