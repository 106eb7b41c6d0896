"""An agent's hooks and git settings. They reach it by environment, so no config is edited."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from acc.git import extras
from acc.git.branches import read_claim
from acc.git.files import on_disk, write
from acc.git.process import as_variables, quoted
from acc.git.repository import identity
from acc.git.worktrees import Worktrees

# All of githooks(5) but push-to-checkout and proc-receive, which replace git's own behaviour by
# existing. Only the receiving side of a push runs those, and our settings do not reach it.
NAMES = (
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "sendemail-validate"),
    *("pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit"),
    *("pre-rebase", "post-checkout", "post-merge", "post-rewrite", "post-index-change"),
    *("pre-push", "pre-receive", "update", "post-receive", "post-update"),
    *("reference-transaction", "pre-auto-gc", "fsmonitor-watchman"),
    *("p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)

_SCRIPT = """\
#!/bin/sh
# Every hook links here: One Connect's guards run first, then your own hook of that name.
name=${{0##*/}}

guard() {{
    {python} -I -m acc.git.guards "$name" {rules}
}}

forward() {{
    hooks=$(GIT_CONFIG_COUNT=0 GIT_CONFIG_PARAMETERS= git rev-parse --git-path hooks) || exit
    # husky's folder is relative and ignored, so a fresh worktree has none.
    case $hooks in /*) ;; *) [ -d "$hooks" ] || hooks={root}/$hooks ;; esac
    # Set-up installs its hooks for this worktree alone.
    installed={installed}
    if [ -n "$installed" ] && [ -x "$installed/$name" ]; then hooks=$installed; fi
    if [ -f "$hooks/$name" ] && [ -x "$hooks/$name" ] && ! [ "$hooks/$name" -ef "$0" ]; then
        PATH=${{0%/*}}/bin:$PATH exec "$hooks/$name" "$@"
    fi
}}

case $name in
pre-commit)
    guard && forward "$@" ;;
pre-push)
    refs=$(cat; echo .)  # the dot keeps the last newline
    printf %s "${{refs%.}}" | guard && printf %s "${{refs%.}}" | forward "$@" ;;
*)
    forward "$@" ;;
esac
"""

# The repository has one stash for all its worktrees, and a sandbox cannot write it. Tools such as
# lint-staged need one, so `git stash` is run in a small git folder of this worktree's own.
_GIT = """\
#!/bin/sh
git={git} git_dir={git_dir} worktree={worktree} skip=
for word; do
    if [ -n "$skip" ]; then skip=; continue; fi
    case $word in -c) skip=1 ;; --no-*) ;; *) break ;; esac
done
if [ "$word" = stash ] && [ -d "$git_dir/../../refs/heads" ] &&
    [ "$("$git" rev-parse --absolute-git-dir)" -ef "$git_dir" ]; then
    own=$git_dir/own-stash
    mkdir -p "$own/refs"
    for name in config info objects; do
        [ -L "$own/$name" ] || ln -s "../../../$name" "$own/$name"
    done
    "$git" rev-parse HEAD > "$own/HEAD"
    export GIT_DIR="$own" GIT_WORK_TREE="$worktree"
    export GIT_INDEX_FILE="${{GIT_INDEX_FILE:-$git_dir/index}}"
    exec "$git" -c include.path={config} -c core.hooksPath=/dev/null -c core.bare=false "$@"
fi
exec "$git" "$@"
"""


async def install(
    worktrees: Worktrees,
    folder: Path,
    worktree: Path,
    *,
    scope: Sequence[str],
    protected: Sequence[str],
    start: str | None = None,
    ignore: Sequence[str] = (),
    settings: Mapping[str, str] | None = None,
    config: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Fill `folder`, and return the variables that apply it. Its `bin` belongs first on PATH."""
    config = config or await worktrees.repository.config()
    root = worktrees.repository.root
    git_dir = worktrees.git_dir(worktree).resolve()

    def fill() -> None:
        folder.mkdir(parents=True, exist_ok=True)
        claim, ours = read_claim(git_dir), extras.read(git_dir)
        rules = {
            "scope": [*scope],
            "protected": [*protected],
            "start": claim.start if claim else start,
        }
        rules |= {"copied": [*ours.copied]}
        excludes = [_own_excludes(config, root), *ignore, *map(_only, ours.paths), ""]
        write(folder / "scope.json", json.dumps(rules))
        write(folder / "excludes", "\n".join(excludes))
        write(folder / "config", _config_file(folder, {**identity(config), **(settings or {})}))
        _write_hooks(folder, root, ours.hooks)
        paths = {
            "git": shutil.which("git"),
            "git_dir": git_dir,
            "worktree": worktree,
            "config": folder / "config",
        }
        (folder / "bin").mkdir(exist_ok=True)
        write(folder / "bin/git", _filled(_GIT, **paths), 0o755)

    await on_disk(fill)
    pattern = re.sub(r"[][*?\\]", r"\\\g<0>", str(git_dir))
    return as_variables({f"includeIf.gitdir:{pattern}.path": str(folder / "config")})


def widen(folder: Path, scope: Sequence[str]) -> None:
    """Change the scope of hooks that are in use."""
    rules = folder / "scope.json"
    if rules.exists():
        write(rules, json.dumps(json.loads(rules.read_bytes()) | {"scope": [*scope]}))


def _only(path: str) -> str:
    """The gitignore pattern for just that path."""
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path)


def _write_hooks(folder: Path, root: Path, installed: str) -> None:
    script = _filled(
        _SCRIPT, python=sys.executable, rules=folder / "scope.json", root=root, installed=installed
    )
    write(folder / "hook", script, 0o755)
    for name in set(NAMES) - set(os.listdir(folder)):
        (folder / name).symlink_to("hook")


def _filled(script: str, **words: object) -> str:
    return script.format(**{name: shlex.quote(str(word)) for name, word in words.items()})


def _config_file(folder: Path, more: Mapping[str, str]) -> str:
    settings = {
        "core.hooksPath": str(folder),
        "core.excludesFile": str(folder / "excludes"),
        # Housekeeping would outlive the run, and needs more of the repository than it may write.
        "gc.auto": "0",
        "maintenance.auto": "false",
        "rerere.enabled": "false",
        **more,
    }
    entries = ((*key.rsplit(".", 1), quoted(value)) for key, value in settings.items())
    return "".join(f"[{section}]\n\t{name} = {value}\n" for section, name, value in entries)


def _own_excludes(config: Mapping[str, str], root: Path) -> str:
    default = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/ignore"
    file = root / os.path.expanduser(config.get("core.excludesfile", default))
    return os.fsdecode(file.read_bytes()) if file.is_file() else ""
