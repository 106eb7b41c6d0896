"""Which tool requests go through unasked."""

import os
from pathlib import Path

from acc.core import scope
from acc.core.approvals import Concern
from acc.core.assignments import Assignment
from acc.core.transcript import PermissionAsked
from acc.reading import commands


def concern(asked: PermissionAsked, assignment: Assignment, worktree: Path) -> Concern | None:
    match asked.action:
        case "command":
            risk = commands.risk(asked.subject, str(worktree))
            return Concern(*risk) if risk else None
        case "read" | "edit":
            concerns = (
                _file(asked, path, assignment, worktree) for path in asked.subject.split("\n")
            )
            return next(filter(None, concerns), None)
        case "network":
            return Concern("reaches a host that is not under sandbox.network")
    return Concern("we cannot judge")


def _file(
    asked: PermissionAsked, given: str, assignment: Assignment, worktree: Path
) -> Concern | None:
    path = _inside(given, worktree)
    if asked.action == "read":
        return None if path else Concern("reads outside its worktree")
    if path in (None, ".") or ".git" in str(path).lower().split("/"):
        return Concern("writes outside its worktree's files")
    if assignment.kind != "implement" or scope.outside(assignment.terms.scope, [str(path)]):
        return Concern("edits a file outside its scope")
    return None


def _inside(path: str, worktree: Path) -> str | None:
    """Where the path really leads, from the top of the worktree."""
    if "\0" in path:
        return None
    real = Path(os.path.realpath(worktree / os.path.expanduser(path)))
    return str(real.relative_to(worktree)) if real.is_relative_to(worktree) else None
