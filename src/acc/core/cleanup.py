"""What cleanup removed, on record."""

from typing import Literal

from msgspec import Struct

from acc.core.base import Command, Context, Event, Events

Kind = Literal["worktree", "branch", "logs", "scratch", "cache"]


class Removed(Struct, frozen=True):
    kind: Kind
    name: str
    size: int = 0
    """In bytes."""
    saved: tuple[str, ...] = ()
    """The refs that hold the work that was in it."""
    sha: str = ""
    """Where a branch was."""


class Skipped(Struct, frozen=True):
    kind: Kind
    name: str
    reason: str


class CleanedUp(Event, frozen=True):
    run: str | None
    """The run that last used it, which files the event under an issue."""
    removed: Removed


class CleanupFailed(Event, frozen=True):
    run: str | None
    skipped: Skipped


class RecordCleanup(Command, frozen=True):
    event: CleanedUp | CleanupFailed

    def decide(self, ctx: Context) -> Events:
        yield self.event
