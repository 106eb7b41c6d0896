"""The contract, the brief and the skills: their versions now, and those that an assignment has."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from acc.core import assignments
from acc.core.assignments import Assignment
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.project import Fault
from acc.core.team import Problem, refusal
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

PartKind = Literal["contract", "brief", "skill"]


class Part(Struct, frozen=True):
    kind: PartKind
    name: str
    digest: str
    """Its address in the store. A skill's is that of the list of its files."""
    description: str = ""

    @property
    def version(self) -> str:
        return self.digest[:8]

    def __str__(self) -> str:
        return f"{'skill ' * (self.kind == 'skill')}{self.name} {self.version}"


class ContextChanged(Event, frozen=True):
    parts: tuple[Part, ...]
    faults: tuple[Fault, ...] = ()

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.project, context_at=stamp.seq, context_faults=self.faults)


class ContextRenewed(Event, frozen=True):
    assignment: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.assignments[self.assignment], context_at=state.project.context_at)


class RecordContext(Command, frozen=True):
    found: ContextChanged

    def decide(self, ctx: Context) -> Events:
        yield self.found


class RenewContext(Command, frozen=True):
    issue: str

    def decide(self, ctx: Context) -> Events:
        state, assignment = ctx.state, assignments.current(ctx.state, self.issue)
        if not is_renewable(state, assignment):
            cause = f"{assignment.issue} has been dispatched, so its versions are fixed."
            raise Refusal("dispatched", cause, how_to_renew(state, assignment))
        if found := problems(state):
            raise refusal(found)
        if assignment.context_at != state.project.context_at:
            yield ContextRenewed(assignment.id)


def problems(state: State) -> list[Problem]:
    """While there is one, a new assignment would lack something that the owner meant it to have."""
    return [Problem("bad_context", f.cause, f.remedy) for f in state.project.context_faults]


def is_renewable(state: State, assignment: Assignment) -> bool:
    """Until an agent may have seen it. A run that could not start does not count."""
    runs = map(state.runs.__getitem__, assignment.runs)
    is_seen = assignment.submission or any(run.live or run.pid for run in runs)
    return assignment.live and not is_seen


def how_to_renew(state: State, assignment: Assignment) -> str:
    key = assignment.issue
    if is_renewable(state, assignment):
        return f"`acc context renew {key}` gives it the current versions."
    return f"`acc cancel {key}`, then `acc retry {key}`, goes on with the current versions."
