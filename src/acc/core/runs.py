"""Runs: one execution of an agent's tool, and what is said to it on the way."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from acc.core import transcript
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.config import ProviderConfig
from acc.core.handoff import Handoff
from acc.core.transcript import Fact, Usage
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.assignments import Assignment
    from acc.core.state import State

Ending = Literal["succeeded", "failed", "stopped", "orphaned"]
Silence = Literal["", "nudged", "stalled", "waiting"]
"""The last is for the owner's answer."""

MOST_ERRANDS = 50


class Say(Struct, frozen=True, tag="say"):
    id: str
    text: str


class Answer(Struct, frozen=True, tag="answer"):
    id: str
    request: str
    allow: bool
    reason: str = ""


class Run(Record, frozen=True, kw_only=True):
    table = "runs"
    assignment: str
    issue: str
    agent: str
    harness: str
    worktree: str
    started: float
    status: Literal["starting", "running"] | Ending = "starting"
    pid: int | None = None
    first_head: str = ""
    """Where the branch was before the run."""
    session: str = ""
    model: str = ""
    served: str = ""
    mail: tuple[Say | Answer, ...] = ()
    """Not yet handed to the runner."""
    messages: tuple[str, ...] = ()
    """The team's that it was sent."""
    told: tuple[str, ...] = ()
    """Our messages so far. If the run is cut short, the next one hears them again."""
    finished: bool = False
    """The agent has said its last word, though its process may still be there."""
    stopping: bool = False
    interrupted: str = ""
    """Why we are stopping it, if its work is to go back in the queue."""
    silence: Silence = ""
    commands: int = 0
    edits: int = 0
    denials: int = 0
    errands: int = 0
    """Questions, findings, messages and proposals: each costs somebody else attention."""
    usage: Usage = Usage()
    billing: ProviderConfig | None = None
    """Its provider, if that bills. The settings may change while it runs."""
    billed: float = 0.0
    """Dollars, where the provider bills. A tool reports a cost on a subscription too."""
    ended: float | None = None
    failure: str | None = None
    detail: str = ""

    @property
    def live(self) -> bool:
        return self.ended is None

    @property
    def listening(self) -> bool:
        return self.live and not (self.finished or self.stopping)


class RunStarted(Event, frozen=True):
    run: str
    assignment: str
    harness: str
    billing: ProviderConfig | None = None

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        assignment = state.assignments[self.assignment]
        yield Run(
            id=self.run,
            assignment=assignment.id,
            issue=assignment.issue,
            agent=assignment.agent,
            harness=self.harness,
            worktree=assignment.worktree,
            started=stamp.time,
            billing=self.billing,
        )
        yield replace(assignment, status="running", runs=(*assignment.runs, self.run))
        issue = state.issues[assignment.issue]
        if assignment.kind == "implement" and assignment.agent not in issue.authors:
            yield replace(issue, authors=(*issue.authors, assignment.agent))


class WorktreeReady(Event, frozen=True):
    run: str
    branch: str | None
    head: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        run = state.runs[self.run]
        assignment = state.assignments[run.assignment]
        yield replace(run, first_head=self.head)
        yield replace(assignment, branch=self.branch, base=assignment.base or self.head)


class RunLaunched(Event, frozen=True):
    run: str
    pid: int

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.runs[self.run], status="running", pid=self.pid)


class RunObserved(Event, frozen=True):
    run: str
    fact: Fact

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        run, fact = state.runs[self.run], self.fact
        match fact:
            case transcript.SessionOpened():
                yield replace(run, session=fact.session, model=fact.model)
                assignment = state.assignments[run.assignment]
                if assignment.agent == run.agent:
                    yield replace(assignment, session=fact.session)
            case transcript.ModelServed():
                yield replace(run, served=fact.model)
            case transcript.CommandRan():
                yield replace(run, commands=run.commands + 1)
            case transcript.FileEdited():
                yield replace(run, edits=run.edits + 1)
            case transcript.ToolDenied():
                yield replace(run, denials=run.denials + 1)
            case transcript.Usage():
                yield replace(run, usage=run.usage + fact)
            case transcript.Finished():
                yield replace(run, finished=True)


class MailQueued(Event, frozen=True):
    run: str
    mail: Say | Answer

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        run = state.runs[self.run]
        told = (*run.told, self.mail.text) if isinstance(self.mail, Say) else run.told
        yield replace(run, mail=(*run.mail, self.mail), told=told)


class MailSent(Event, frozen=True):
    run: str
    ids: tuple[str, ...]

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        run = state.runs[self.run]
        yield replace(run, mail=tuple(mail for mail in run.mail if mail.id not in self.ids))


class HandoffPosted(Event, frozen=True):
    run: str
    handoff: Handoff
    lessons: str = ""


class ErrandCounted(Event, frozen=True):
    run: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        run = state.runs[self.run]
        yield replace(run, errands=run.errands + 1)


class StopRequested(Event, frozen=True):
    run: str
    interrupted: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.runs[self.run], stopping=True, interrupted=self.interrupted)


class RunEnded(Event, frozen=True):
    run: str
    status: Ending
    failure: str | None = None
    detail: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        run = state.runs[self.run]
        yield replace(
            run,
            status=self.status,
            failure=self.failure,
            detail=self.detail,
            ended=stamp.time,
            mail=(),
            told=(),
            messages=(),
        )
        if self.status != "succeeded":
            yield from (replace(state.messages[id], read=False) for id in run.messages)
        assignment = state.assignments[run.assignment]
        if assignment.status == "running":
            feedback, edited = self._unheard(run, assignment), assignment.taken
            yield replace(assignment, status="resting", feedback=feedback, hand_edited=edited)

    def _unheard(self, run: Run, assignment: Assignment) -> str:
        if self.status == "succeeded":
            return assignment.feedback if assignment.recalled else ""
        acted = (run.commands or run.edits or run.denials) and not assignment.recalled
        again = (f"In case you missed it: {text}" for text in run.told)
        return "\n\n".join(filter(None, ["" if acted else assignment.feedback, *again]))


class SendMessage(Command, frozen=True):
    run: str
    text: Annotated[str, Meta(max_length=100_000)]

    def decide(self, ctx: Context) -> Events:
        run = live(ctx.state, self.run)
        if not run.listening:
            raise _ended(run, "is ending")
        if not self.text.strip():
            raise Refusal("empty_message", "The message is empty.", "Say something.")
        yield say(ctx, run, f"A message from the owner:\n\n{self.text}")


class StopRun(Command, frozen=True):
    run: str

    def decide(self, ctx: Context) -> Events:
        run = live(ctx.state, self.run)
        if not run.stopping:
            yield StopRequested(run.id)


class PostHandoff(Command, frozen=True):
    handoff: Handoff
    lessons: str = ""

    def decide(self, ctx: Context) -> Events:
        yield HandoffPosted(live(ctx.state, ctx.actor.run).id, self.handoff, self.lessons)


def interrupt(run: Run, why: str) -> Events:
    if run.live and not run.stopping:
        yield StopRequested(run.id, why)


def count_errand(run: Run) -> ErrandCounted:
    if run.errands >= MOST_ERRANDS:
        cause = f"A run may ask, file, send and propose {MOST_ERRANDS} things in all."
        raise Refusal("too_many", cause, "Put the rest in your handoff.")
    return ErrandCounted(run.id)


def say(ctx: Context, run: Run, text: str) -> MailQueued:
    return MailQueued(run.id, Say(f"say-{ctx.state.seq}", text))


def live(state: State, id: str) -> Run:
    run = state.runs[id]
    if not run.live:
        raise _ended(run, f"has ended ({run.status})")
    return run


def _ended(run: Run, how: str) -> Refusal:
    return Refusal("run_ended", f"{run.id} {how}.", f"See `acc issue show {run.issue}`.")
