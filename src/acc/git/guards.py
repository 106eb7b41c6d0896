"""What the pre-commit and pre-push hooks run, in the agent's sandbox and git environment.

This is early feedback only. Hooks can be skipped, so the engine judges the final diff itself.
"""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from acc.core.names import printable
from acc.core.scope import outside


def pre_commit(scope: Sequence[str], start: str | None) -> str | None:
    strays = set(outside(scope, _staged("HEAD")))
    if strays:
        for commit in _not_the_agents(start):
            strays.intersection_update(_staged(commit))
    if not strays:
        return None
    return "\n".join(
        [
            f"One Connect: these paths are outside this assignment's scope ({', '.join(scope)}):",
            *(f"  {path}" for path in sorted(strays)),
            "Unstage them with `git restore --staged PATH`, or ask the owner for a wider scope.",
        ]
    )


def private_files(copied: Sequence[str]) -> str | None:
    staged = _git("diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", "HEAD", "--")
    if not (found := sorted(set(copied).intersection(staged.split("\0")))):
        return None
    return (
        f"One Connect: the owner's private files may not be committed: {', '.join(found)}. "
        "Unstage them with `git restore --staged PATH`."
    )


def stale_submodules() -> str | None:
    """A merge moves a submodule's pointer but not its folder, and `git add -A` moves it back."""
    if not os.path.exists(".gitmodules"):
        return None
    for commit in ("HEAD", *_merging()):
        options = ("--cached", "--no-renames", "--ignore-submodules=none", "-z")
        fields = _git("diff-index", *options, commit, "--").split("\0")[:-1]
        for details, path in zip(fields[::2], fields[1::2], strict=True):
            if details.startswith(":160000 160000 "):
                wanted, staged = details.split()[2:4]
                if _was_left_behind(path, staged, wanted):
                    name = shlex.quote(printable(path))
                    return (
                        f"One Connect: this would undo a merged update of the submodule {name}. "
                        f"Run `git -C {name} checkout {wanted}`, then `git add {name}`."
                    )
    return None


def pre_push(protected: Sequence[str], updates: str) -> str | None:
    for update in updates.split("\n")[:-1]:
        ref = update.split(" ")[-2]
        branch = ref.removeprefix("refs/heads/")
        if branch != ref and any(fnmatchcase(branch, glob) for glob in protected):
            return (
                f"One Connect: {branch} is a protected branch, which agents may not push to or "
                "delete. Commit on your own branch and hand off."
            )
    return None


def _not_the_agents(start: str | None) -> list[str]:
    """Commits whose version of a path is allowed: a merge brings it, or it is being put back."""
    commits = _merging()
    if start:
        last_merge = _git("rev-list", "-1", "--merges", "--parents", f"{start}..HEAD").split()
        commits += [start, *last_merge[2:]]
    return commits


def _merging() -> list[str]:
    file = Path(_git("rev-parse", "--git-path", "MERGE_HEAD").removesuffix("\n"))
    return file.read_text().split() if file.exists() else []


def _was_left_behind(submodule: str, at: str, wanted: str) -> bool:
    """One that has been at `wanted` was moved back on purpose."""
    git = ("git", f"--git-dir={submodule}/.git")
    ancestry, reflog = (
        subprocess.run([*git, *query], capture_output=True, timeout=60, check=False)
        for query in (("merge-base", "--is-ancestor", at, wanted), ("rev-list", "-g", "HEAD", "--"))
    )
    return ancestry.returncode == 0 and wanted.encode() not in reflog.stdout


def _staged(commit: str) -> list[str]:
    options = ("--cached", "--name-only", "--no-renames", "--ignore-submodules=none", "-z")
    paths = _git("diff-index", *options, "--ita-invisible-in-index", commit, "--").split("\0")[:-1]
    return [printable(path) for path in paths]


def _git(*args: str) -> str:
    return os.fsdecode(subprocess.check_output(["git", *args], timeout=60))


def main(hook: str, rules_file: str) -> str | None:
    rules = json.loads(Path(rules_file).read_bytes())
    if hook == "pre-push":
        return pre_push(rules["protected"], os.fsdecode(sys.stdin.buffer.read()))
    if rules.get("copied") and (objection := private_files(rules["copied"])):
        return objection
    return stale_submodules() or pre_commit(rules["scope"], rules["start"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
