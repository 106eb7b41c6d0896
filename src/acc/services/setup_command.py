"""The owner's set-up command, in a runner of its own: it outlives the daemon, and can be ended."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from acc import environment
from acc.core.config import WorktreesConfig
from acc.errors import Refusal
from acc.files import end_of
from acc.git.files import on_disk, write
from acc.git.process import quoted
from acc.runner.handle import Runner, Spec
from acc.runtimes import network

MOST_OUTPUT = 2 << 20

_ALLOWED = {*environment.ALLOWED, *network.PROXIES, *network.INDEXES, *network.CERTIFICATES}
_SHELL = ("/bin/sh", "-c", 'exec /bin/sh -c "$0" >&2')


async def start(
    runner: Runner,
    config: WorktreesConfig,
    worktree: Path,
    variables: Mapping[str, str],
    secrets: Iterable[str],
) -> None:
    env = {k: v for k, v in os.environ.items() if k in _ALLOWED or k.upper() in network.INDEXES}
    env |= {name: os.environ[name] for name in ["SSH_AUTH_SOCK"] if name in os.environ}
    global_config = runner.folder / "gitconfig"
    await on_disk(write, global_config, _owners_git_config())
    env |= {**_no_hard_links(worktree), **variables, "GIT_CONFIG_GLOBAL": str(global_config)}
    runner.close_stdin(config.setup_timeout)
    spec = Spec([*_SHELL, config.setup], str(worktree), most_output=MOST_OUTPUT)
    await runner.launch(spec, env, secrets)


async def finish(runner: Runner) -> str | None:
    """Waits for it. Returns the command that succeeded, or None if it was stopped."""
    runner.attach(listen=False)
    while runner.alive:
        await runner.changed()
    exit = runner.exit()
    if exit is None:
        how = "was killed"
    elif exit.ended_by == "stop":
        return None
    elif exit.ended_by == "grace":
        how = "took longer than `worktrees.setup_timeout`"
    elif exit.code == 0:
        return runner.spec().argv[-1]
    else:
        how = f"could not start ({exit.error})" if exit.error else f"ended with status {exit.code}"
    raise Refusal(
        "setup_failed",
        f"The set-up command {how}: {end_of(runner.stderr, 350) or 'no output'}",
        f"See `acc logs {runner.folder.parent.name} --stderr`.",
    )


def _no_hard_links(worktree: Path) -> dict[str, str]:
    """Through one, an agent could edit the owner's package cache."""
    env = {"UV_LINK_MODE": "copy"}
    if (worktree / "pnpm-lock.yaml").exists():  # npm objects to this setting
        env["npm_config_package_import_method"] = "clone-or-copy"
    return env


def _owners_git_config() -> str:
    """Set-up reads the owner's global settings through this file, and writes its own into it."""
    xdg = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    chosen = os.environ.get("GIT_CONFIG_GLOBAL")
    files = [chosen] if chosen else [f"{xdg}/git/config", "~/.gitconfig"]
    return "[include]\n" + "".join(f"\tpath = {quoted(file)}\n" for file in files)
