"""What an agent's commands may not see or change."""

import os
import shlex
from pathlib import Path

from acc.core.config import SandboxConfig
from acc.harnesses.protocol import Fence
from acc.layout import DataFolder, state_home
from acc.runtimes.network import npm_settings

CREDENTIALS = """
    ~/.ssh ~/.gnupg ~/.netrc ~/.git-credentials ~/.config/git/credentials ~/.password-store
    ~/.config/gh ~/.config/glab-cli ~/.config/hub $GH_CONFIG_DIR $XDG_CONFIG_HOME/gh
    ~/.aws ~/.azure ~/.config/gcloud ~/.kube ~/.terraform.d ~/.terraformrc ~/.pulumi ~/.vault-token
    ~/.fly ~/.config/.wrangler ~/.local/share/com.vercel.cli ~/.config/netlify ~/.pgpass ~/.my.cnf
    $AWS_SHARED_CREDENTIALS_FILE $GOOGLE_APPLICATION_CREDENTIALS $KUBECONFIG $CLOUDSDK_CONFIG
    ~/.docker ~/.config/containers/auth.json $DOCKER_CONFIG /var/run/docker.sock
    ~/.npmrc ~/.yarnrc ~/.yarnrc.yml ~/.config/pnpm/rc ~/.bunfig.toml ~/.pypirc
    ~/.config/pypoetry/auth.toml ~/.gem/credentials ~/.local/share/gem/credentials
    ~/.cargo/credentials ~/.cargo/credentials.toml $CARGO_HOME/credentials.toml
    ~/.m2/settings.xml ~/.gradle/gradle.properties ~/.cache/huggingface/token
    ~/.local/share/keyrings ~/Library/Keychains ~/.bash_history ~/.zsh_history
    ~/.claude/.credentials.json $CLAUDE_CONFIG_DIR/.credentials.json ~/.codex/auth.json
    $CODEX_HOME/auth.json ~/.gemini $GEMINI_CLI_HOME/.gemini ~/.local/share/opencode/auth.json
    ~/.config/cursor ~/.cursor/cli-config.json
    ~/.mozilla ~/.config/mozilla ~/.config/chromium ~/.config/google-chrome ~/.config/BraveSoftware
    ~/.config/microsoft-edge ~/snap/firefox ~/snap/chromium
    ~/.var/app/org.mozilla.firefox ~/Library/Containers/com.apple.Safari
    '~/Library/Application Support/Google' '~/Library/Application Support/Firefox'
"""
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


def variables(data: DataFolder) -> dict[str, str]:
    """What package managers need where the home folder is read-only, and `~/.npmrc` hidden."""
    npm = npm_settings()
    mirror = {
        name: npm[name] for name in ("NPM_CONFIG_REGISTRY", "NPM_CONFIG_CAFILE") if name in npm
    }
    return mirror | {name: str(data.caches / folder) for name, folder in CACHES.items()}


def credentials(config: SandboxConfig) -> list[Path]:
    shown = {Path(path).expanduser() for path in config.read}
    known = (Path(os.path.expandvars(path)).expanduser() for path in shlex.split(CREDENTIALS))
    return [path for path in known if path.is_absolute() and path not in shown]


def around(
    worktree: Path,
    git_dir: Path,
    branch: str | None,
    data: DataFolder,
    config: SandboxConfig,
    notary: Path | None = None,
) -> Fence:
    hidden = credentials(config)
    for project in map(DataFolder, sorted({data.path, *state_home().glob("*")})):
        hidden += [project.secrets, project.runs, project.harnesses, project.stacks]
    data.caches.mkdir(exist_ok=True)
    return Fence(
        hidden=sorted({path.resolve() for path in hidden if os.path.exists(path)}),
        read_only=[
            worktree / ".git",
            *(git_dir / name for name in WORKTREE_SETTINGS),
        ],
        writable=[data.caches, *(Path(path).expanduser() for path in config.write)],
        for_commits=_for_commits(git_dir, branch) + ([notary] if notary else []),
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
