"""Which tool requests go through unasked."""

import os
from collections.abc import Sequence
from pathlib import Path

from acc.core import scope
from acc.core.approvals import Concern
from acc.core.assignments import Assignment
from acc.core.transcript import PermissionAsked
from acc.reading import commands
from acc.reading.risks import Risk

WORKTREE = "<worktree>"


def concern(
    asked: PermissionAsked, assignment: Assignment, worktree: Path, libraries: Sequence[Path]
) -> Concern | None:
    """`libraries` are folders of dependencies and toolchains, which any agent may read."""
    if asked.action == "edit":
        return _edit(asked.subject.split("\n"), assignment, worktree)
    risk = _risk(asked, worktree, libraries)
    return Concern(*risk, rule=_rule(asked, worktree)) if risk else None


def _risk(asked: PermissionAsked, worktree: Path, libraries: Sequence[Path]) -> Risk | None:
    match asked.action:
        case "command":
            return commands.risk(asked.subject, str(worktree))
        case "read":
            paths = asked.subject.split("\n")
            inside = all(_inside(path, worktree) or _is_library(path, libraries) for path in paths)
            return None if inside else Risk("reads outside its worktree", False)
        case "network":
            return Risk("reaches a host that is not under sandbox.network", False)
    return Risk("we cannot judge", False)


def _rule(asked: PermissionAsked, worktree: Path) -> str:
    """The same request, from whichever worktree."""
    if WORKTREE in asked.subject:
        return ""
    kind = asked.tool if asked.action == "other" else asked.action
    return f"{kind}: {asked.subject.replace(str(worktree), WORKTREE)}"


def _edit(given: list[str], assignment: Assignment, worktree: Path) -> Concern | None:
    paths = [_inside(path, worktree) or "." for path in given]
    if any(path == "." or ".git" in path.lower().split("/") for path in paths):
        return Concern("writes outside its worktree's files", irreversible=True)
    if assignment.kind != "implement":
        return Concern(f"edits a file during its {assignment.kind}")
    outside = scope.outside(assignment.terms.scope, paths)
    if scope.outside(scope.EVERYTHING, outside):
        return Concern("edits our settings file; that could never be merged")
    if outside:
        return Concern(
            "edits outside its scope; a yes widens the scope", widens_scope=tuple(outside)
        )
    return None


def _is_library(path: str, libraries: Sequence[Path]) -> bool:
    return os.path.isabs(path) and any(_inside(path, folder) for folder in libraries)


def _inside(path: str, worktree: Path) -> str | None:
    """Where the path really leads, from the top of the worktree."""
    if "\0" in path:
        return None
    real = Path(os.path.realpath(worktree / os.path.expanduser(path)))
    return str(real.relative_to(worktree)) if real.is_relative_to(worktree) else None
