"""What a git command does. Worktrees share their refs and settings with the owner's checkout."""

import posixpath
import re
from collections.abc import Sequence

from acc.reading import risks
from acc.reading.arguments import after_options, has, names, operands, values
from acc.reading.risks import Risk

_VALUED = names("-C -c --git-dir --work-tree --namespace")
_READS = names("""
    status diff log show blame annotate grep shortlog describe whatchanged cherry range-diff
    ls-files ls-tree cat-file rev-parse rev-list merge-base merge-tree name-rev show-ref show-branch
    for-each-ref diff-tree diff-index diff-files check-ignore check-attr count-objects fsck var
    verify-commit version help
""")
_EDITS = names("checkout switch restore reset merge rebase cherry-pick revert apply am mv rm clean")
_LOCAL = _EDITS | names("add commit update-index hash-object write-tree format-patch archive init")
_NETWORK = names("fetch pull clone ls-remote")
_HARMLESS_SETTING = re.compile(
    r"(?:user|color|advice)\.|(?:commit\.gpgsign|core\.quotepath|init\.defaultbranch)="
    r"|(?:core|sequence)\.(?:editor|pager)=(?:true|cat|:|)$",
    re.I,
)
# Subcommands with verbs of their own: the ordinary verbs, and the risk of the rest.
_VERBS = {
    "stash": (names("push save pop apply list show"), risks.REFS),
    "remote": (names("show get-url"), risks.GIT_CONFIG),
    "worktree": (names("list"), risks.REFS),
    "reflog": (names("show HEAD"), risks.REFS),
    "notes": (names("list show"), risks.REFS),
    "submodule": (names("status summary"), risks.NETWORK),
    "bisect": (names("start good bad skip reset log"), risks.COMPUTED_COMMAND),
}


def folder(args: Sequence[str]) -> str:
    return posixpath.join(".", *values(_split(args)[0], "-C"))


def only_reads(args: Sequence[str]) -> bool:
    _, name, rest = _split(args)
    return name in _READS or (name in ("branch", "worktree", "remote") and not operands(rest)[1:])


def changes_files(args: Sequence[str]) -> bool:
    _, name, rest = _split(args)
    if name in ("checkout", "switch") and has(rest, "-b -c"):
        return len(operands(rest)) > 1
    if name == "reset":
        return has(rest, "--hard --merge --keep")
    if name == "stash":
        return not has(rest[:1], "list show drop")
    if name in ("restore", "rm") and has(rest, "--staged --cached"):
        return has(rest, "--worktree")
    return name in _EDITS | {"pull", "bisect"} and not has(rest, "--check --dry-run")


def risk(args: Sequence[str]) -> Risk | None:
    options, name, rest = _split(args)
    if name in ("push", "send-pack") or (name in ("subtree", "lfs") and "push" in rest):
        forced = has(rest, "-f -d --force --force-with-lease --delete --mirror --prune")
        return (
            risks.FORCE_PUSH
            if forced or any(x.startswith(("+", ":")) for x in rest)
            else risks.PUSH
        )
    if has(options, "--git-dir --work-tree --exec-path --config-env"):
        return risks.GIT_CONFIG
    if not all(map(_HARMLESS_SETTING.match, values(options, "-c"))):
        return risks.GIT_CONFIG
    return _subcommand(name, rest) if name else None


def _subcommand(name: str, args: Sequence[str]) -> Risk | None:
    given = operands(args, ("-m", "-n", "--onto", "-X", "-s", "--sort", "--format"))
    if name in _VERBS:
        verbs, otherwise = _VERBS[name]
        return None if not given or given[0] in verbs or has(args[:1], "-- -u") else otherwise
    match name:
        case "config":
            reads = has(args, "--get --get-all --get-regexp get") or len(given) < 2
            changes = has(args, "-e --edit edit --unset --unset-all --remove-section")
            return None if reads and not changes else risks.GIT_CONFIG
        case "branch":
            moves = (
                "-d -D -m -M -C -f -u --delete --move --force --set-upstream-to --unset-upstream"
            )
            return risks.REFS if has(args, moves) else None
        case "tag":
            lists = not given or has(args, "-l --list --contains --points-at --merged")
            return None if lists else risks.REFS
        case "symbolic-ref":
            return risks.REFS if given[1:] or has(args, "-d --delete") else None
        case "checkout" | "switch" if has(args, "-B -C --force-create"):
            return risks.REFS
        case "checkout" | "switch":
            # Its next commit would move whichever branch it lands on.
            stays = has(args, "-b -c --create --detach --ours --theirs -") or "--" in args[:-1]
            files = name == "checkout" and given and (given[1:] or _is_no_branch(given[0]))
            return None if stays or files else risks.BRANCH
        case "rebase" if has(args, "-x --exec"):
            return risks.COMPUTED_COMMAND
        case "rebase" if given[1:] or has(args, "--update-refs"):
            return risks.REFS
        case "update-ref" | "filter-branch" | "filter-repo" | "replace" | "gc" | "prune":
            return risks.REFS
    if name in _NETWORK:
        return risks.NETWORK
    return None if name in _READS | _LOCAL else risks.unknown(f"git {name}")


def _is_no_branch(word: str) -> bool:
    return bool(re.search(r"^\.|/$|\.(?!x$)[a-z]+$|[*~^]|^HEAD$|^[0-9a-f]{7,}$", word))


def _split(args: Sequence[str]) -> tuple[Sequence[str], str, Sequence[str]]:
    rest = after_options(args, _VALUED)
    return args[: len(args) - len(rest)], rest[0] if rest else "", rest[1:]
