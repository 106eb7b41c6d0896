"""What holds for the whole project: its settings, and the last proved integration commit."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from acc.core import decisions
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.config import Config, TrackerConfig
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

BACKLOG = "tracker"
"""The subject of the Decision on a dry run's writes."""


class Stray(Struct, frozen=True):
    """A commit that somebody else put on the integration branch."""

    sha: str
    plan: Literal["ask", "adopt", "restore"] = "ask"


class Fault(Struct, frozen=True):
    cause: str
    remedy: str


class Project(Record, frozen=True, kw_only=True):
    table = "projects"
    id: str = "project"
    config: Config = field(default_factory=Config)
    tip: str = ""
    """Worktrees and merges start here, wherever the branch itself points."""
    stray: Stray | None = None
    tracker_cursor: str = ""
    """Of the local tracker."""
    tracker_since: int = 0
    """The event at which we last went live or dry, or turned to another tracker."""
    backlog: Literal["hold", "send", "drop"] = "hold"
    """What becomes of the writes from before that."""
    kill_switch: bool = False
    disk_low: bool = False
    context_at: int = 0
    """The event that lists the versions of the contract, the brief and the skills."""
    context_faults: tuple[Fault, ...] = ()


class Configured(Event, frozen=True):
    config: Config

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        project = replace(state.project, config=self.config)
        if _destination(self.config.tracker) != _destination(state.config.tracker):
            project = replace(project, tracker_since=stamp.seq, backlog="hold")
        yield project


class TipSet(Event, frozen=True):
    sha: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.project, tip=self.sha, stray=None)


class StrayChanged(Event, frozen=True):
    stray: Stray | None

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.project, stray=self.stray)


class Configure(Command, frozen=True):
    config: Config
    baseline: str
    """Where the integration branch is now. It is taken on trust only for a branch new to us."""

    def decide(self, ctx: Context) -> Events:
        before = ctx.state.project
        branch = before.config.project.integration_branch
        renamed = self.config.project.integration_branch != branch
        if renamed and (ctx.state.assignments.live() or before.stray):
            cause = f"The integration branch cannot change while work is bound for {branch}."
            raise Refusal("work_in_hand", cause, "Put the setting back, and finish or cancel it.")
        if self.config != before.config:
            yield Configured(self.config)
        if ctx.state.project.tracker_since != before.tracker_since:
            yield from decisions.void(ctx, BACKLOG, "the tracker's settings have changed")
        if renamed or not before.tip:
            yield TipSet(self.baseline)


def _destination(tracker: TrackerConfig) -> tuple[object, ...]:
    return tracker.kind, tracker.repo, tracker.api_url, tracker.live
