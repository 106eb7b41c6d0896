"""Assignments: one agent's work on one issue, over as many runs as it takes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from acc.core import scope
from acc.core.base import Event, Record, Stamp
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

AuthorKind = Literal["implement", "plan", "research", "qa"]
Kind = Literal["implement", "review", "plan", "research", "qa"]
STUDIES: tuple[AuthorKind, ...] = ("plan", "research", "qa")
"""They end in a report, and need no commit."""


class Terms(Struct, frozen=True):
    """What the owner may edit until dispatch."""

    scope: tuple[str, ...] = scope.EVERYTHING
    extra_checks: dict[str, str] = {}
    prompt: str | None = None
    """Replaces the template's text."""
    held: bool = False


class Assignment(Record, frozen=True, kw_only=True):
    table = "assignments"
    kind: Kind
    issue: str
    agent: str
    terms: Terms = field(default_factory=Terms)
    worktree: str
    """A folder name under the project's worktrees."""
    branch: str | None = None
    base: str | None = None
    """Where the worktree started; None until it exists."""
    submission: str | None = None
    """What a review is of."""
    status: Literal["queued", "running", "resting", "closed"] = "queued"
    position: int = 0
    runs: tuple[str, ...] = ()
    session: str | None = None
    feedback: str = ""
    """What its next run must be told."""
    rounds: int = 0
    recalled: bool = False
    """Something came for it too late for its live run to hear, so another must follow."""
    picked: bool = False
    """We chose the agent, so any as good may take it until it starts."""
    why: str = ""
    """Why we chose that agent."""
    passed_over: tuple[str, ...] = ()
    """Reviewers that gave no verdict on this submission."""
    retries: int = 0
    not_before: float | None = None
    taken: bool = False
    """The owner is editing its worktree."""
    hand_edited: bool = False
    """They may have, since its last run."""
    reworded: bool = False
    """The issue's text has changed since the prompt was written."""
    context_at: int = 0
    """The event that lists its frozen versions. 0 if it has none."""
    tampered: bool = False
    """An outsider's issue was edited after the owner chose it."""
    report: str | None = None
    previous: str | None = None
    """Of a study: the author's assignment before it, whose branch the next author gets."""

    @property
    def is_study(self) -> bool:
        return self.kind in STUDIES

    @property
    def live(self) -> bool:
        return self.status != "closed"


class Assigned(Event, frozen=True):
    assignment: Assignment

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        judged = state.submissions.get(self.assignment.submission or "")
        source = state.assignments[judged.assignment] if judged else state.project
        assignment = replace(self.assignment, context_at=source.context_at)
        if assignment.kind == "review":
            yield replace(assignment, position=_front(stamp))
        else:
            yield replace(assignment, position=stamp.seq)
            yield replace(state.issues[assignment.issue], assignment=assignment.id)


class TermsEdited(Event, frozen=True):
    assignment: str
    terms: Terms

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        assignment = state.assignments[self.assignment]
        reworded = assignment.reworded and self.terms.prompt == assignment.terms.prompt
        yield replace(assignment, terms=self.terms, reworded=reworded)


class FeedbackGiven(Event, frozen=True):
    assignment: str
    feedback: str
    rounds: int

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        assignment = state.assignments[self.assignment]
        yield replace(assignment, feedback=self.feedback, rounds=self.rounds)


class Recalled(Event, frozen=True):
    assignment: str
    news: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        assignment = state.assignments[self.assignment]
        heard = assignment.feedback if assignment.recalled else ""
        yield replace(assignment, recalled=True, feedback=f"{heard}\n\n{self.news}".strip())


class Requeued(Event, frozen=True):
    assignment: str
    fresh_conversation: bool = False
    retries: int = 0
    not_before: float | None = None

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        assignment = state.assignments[self.assignment]
        yield replace(
            assignment,
            status="queued",
            position=_front(stamp),
            session=None if self.fresh_conversation else assignment.session,
            recalled=False,
            taken=False,
            retries=self.retries,
            not_before=self.not_before,
        )


class DelayEnded(Event, frozen=True):
    assignment: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.assignments[self.assignment], not_before=None)


class Rested(Event, frozen=True):
    """Taken out of its queue."""

    assignment: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.assignments[self.assignment], status="resting", not_before=None)


class Reordered(Event, frozen=True):
    assignments: tuple[str, ...]

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        moved = [state.assignments[id] for id in self.assignments]
        places = sorted(each.position for each in moved)
        return [replace(each, position=place) for each, place in zip(moved, places, strict=True)]


class HandedOver(Event, frozen=True):
    assignment: str
    agent: str
    worktree: str
    branch: str | None
    why: str
    picked: bool

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        assignment = state.assignments[self.assignment]
        yield replace(
            assignment,
            agent=self.agent,
            worktree=self.worktree,
            branch=self.branch,
            why=self.why,
            picked=self.picked,
            position=_front(stamp) if assignment.runs or assignment.submission else stamp.seq,
            session=None,
            retries=0,
            not_before=None,
        )


class AssignmentClosed(Event, frozen=True):
    assignment: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        assignment = state.assignments[self.assignment]
        terms = replace(assignment.terms, prompt=None)
        yield replace(assignment, status="closed", feedback="", terms=terms)


def _front(stamp: Stamp) -> int:
    """Ahead of all new work, and behind what was sent to the front earlier."""
    return stamp.seq - 2**52


def latest(state: State, key: str) -> Assignment | None:
    """The author's assignment, which may be closed."""
    issue = state.issues[key]
    return state.assignments[issue.assignment] if issue.assignment else None


def last_author(state: State, key: str) -> Assignment | None:
    """The latest that has a branch."""
    found = latest(state, key)
    return state.assignments.get(found.previous or "") if found and found.is_study else found


def current(state: State, key: str) -> Assignment:
    assignment = latest(state, key)
    if assignment and assignment.live:
        return assignment
    issue = state.issues[key]
    remedy = (
        "Add an issue, or `acc revert` it."
        if issue.landed
        else f"Run `acc assign {issue.id} AGENT`."
    )
    raise Refusal("not_assigned", f"{issue.id} is {issue.state}, and nobody is on it.", remedy)
