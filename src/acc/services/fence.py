"""What an agent's commands may not see or change."""

from pathlib import Path

from acc.core.config import SandboxConfig
from acc.harnesses.protocol import Fence
from acc.layout import DataFolder, state_home

CREDENTIALS = (
    "~/.ssh", "~/.git-credentials", "~/.config/git/credentials", "~/.config/gh", "~/.netrc",
    "~/.aws", "~/.kube", "~/.docker", "~/.claude/.credentials.json", "~/.codex/auth.json",
    "~/.cargo/credentials.toml", "~/.pypirc", "~/.gemini", "~/.local/share/opencode/auth.json",
    "/var/run/docker.sock",
)  # fmt: skip
CACHES = {
    "XDG_CACHE_HOME": "xdg",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-berry",
    "PNPM_HOME": "pnpm",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go-modules",
    "CARGO_HOME": "cargo",
}
# Whoever can write these can make the owner's git, or ours, run a program.
WORKTREE_SETTINGS = ("commondir", "gitdir")


def cache_variables(data: DataFolder) -> dict[str, str]:
    """The home folder is read-only in there, so package managers get other caches."""
    return {name: str(data.caches / folder) for name, folder in CACHES.items()}


def around(
    worktree: Path, git_dir: Path, branch: str | None, data: DataFolder, config: SandboxConfig
) -> Fence:
    hidden = [Path(path).expanduser() for path in CREDENTIALS]
    for project in map(DataFolder, sorted({data.path, *state_home().glob("*")})):
        hidden += [project.secrets, project.runs, project.harnesses]
    data.caches.mkdir(exist_ok=True)
    return Fence(
        hidden=[path.resolve() for path in hidden if path.exists()],
        read_only=[
            worktree / ".git",
            *(git_dir / name for name in WORKTREE_SETTINGS),
        ],
        writable=[data.caches, *(Path(path).expanduser() for path in config.write)],
        for_commits=_for_commits(git_dir, branch),
        hosts=list(config.network),
    )


def _for_commits(git_dir: Path, branch: str | None) -> list[Path]:
    if branch is None:
        return [git_dir]
    common_dir, owner = git_dir.parent.parent, branch.rpartition("/")[0]
    refs = [common_dir / heads / owner for heads in ("refs/heads", "logs/refs/heads")]
    for folder in refs:  # `git gc` removes them when they are empty
        folder.mkdir(parents=True, exist_ok=True)
    return [git_dir, common_dir / "objects", *common_dir.glob("lfs"), *refs]
