"""What an agent's commands may not see or change."""

from pathlib import Path

from acc.core.config import SandboxConfig
from acc.harnesses.protocol import Fence
from acc.layout import DataFolder, state_home

CREDENTIALS = (
    "~/.ssh", "~/.git-credentials", "~/.config/git/credentials", "~/.config/gh", "~/.netrc",
    "~/.aws", "~/.kube", "~/.docker", "~/.claude/.credentials.json", "~/.codex/auth.json",
    "/var/run/docker.sock",
)  # fmt: skip
# Whoever can write these can make the owner's git, or ours, run a program.
WORKTREE_SETTINGS = ("commondir", "gitdir")


def around(worktree: Path, git_dir: Path, data: DataFolder, config: SandboxConfig) -> Fence:
    projects = {data.path, *state_home().glob("*")}
    hidden = [Path(path).expanduser() for path in CREDENTIALS]
    hidden += [path for p in map(DataFolder, sorted(projects)) for path in (p.secrets, p.runs)]
    return Fence(
        hidden=[path.resolve() for path in hidden if path.exists()],
        read_only=[worktree / ".git", *(git_dir / name for name in WORKTREE_SETTINGS)],
        writable=[Path(path).expanduser() for path in config.write],
        hosts=list(config.network),
    )
