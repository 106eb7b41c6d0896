"""Team messages. A live run hears one at once; an idle agent is never woken for one."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta
from msgspec.structs import replace

from acc.core import assignments, checks, rework, runs
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.quoting import fenced
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class TeamMessage(Record, frozen=True, kw_only=True):
    table = "messages"
    sender: str | None
    """None for the owner, so that no agent's name can stand for them."""
    to: str
    issue: str | None
    digest: str
    sent_at: int
    """The event that holds the text."""
    read: bool = False

    @property
    def live(self) -> bool:
        return not self.read

    @property
    def event_type(self) -> type[MessageSent | OwnerWrote]:
        return OwnerWrote if self.sender is None else MessageSent


class MessageSent(Event, frozen=True):
    message: str
    run: str
    to: str
    text: str
    digest: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        run = state.runs[self.run]
        yield TeamMessage(
            id=self.message,
            sender=run.agent,
            to=self.to,
            issue=run.issue,
            digest=self.digest,
            sent_at=stamp.seq,
        )


class OwnerWrote(Event, frozen=True):
    message: str
    to: str
    text: str
    digest: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield TeamMessage(
            id=self.message,
            sender=None,
            to=self.to,
            issue=None,
            digest=self.digest,
            sent_at=stamp.seq,
        )


class MessagesRead(Event, frozen=True):
    messages: tuple[str, ...]
    runs: tuple[str, ...] = ()
    """Those that were sent them, and may yet end without hearing."""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield from (replace(state.messages[id], read=True) for id in self.messages)
        for run in (state.runs[id] for id in self.runs):
            yield replace(run, messages=run.messages + self.messages)


class SendTeamMessage(Command, frozen=True):
    to: Annotated[str, Meta(max_length=100, description="An agent's name, or `all`.")]
    text: Annotated[str, Meta(min_length=1, max_length=20_000)]

    def decide(self, ctx: Context) -> Events:
        state, run = ctx.state, runs.live(ctx.state, ctx.actor.run)
        addressees = _addressees(state, self.to, run.agent)
        digest = checks.digest([run.id, self.to, ctx.redact(self.text)])
        if [m.digest for m in state.messages if run.agent in (m.sender, m.to)][-1:] == [digest]:
            return  # A repeat of a call whose reply was lost, with no word to it in between.
        yield runs.count_errand(run)
        for name in addressees:
            id = state.messages.next_id()
            yield MessageSent(id, run.id, name, self.text, digest)
            yield from _deliver(ctx, state.messages[id], self.text)


class WriteToTeam(Command, frozen=True):
    to: Annotated[str, Meta(max_length=100, description="An agent's name, or `all`.")]
    text: Annotated[str, Meta(max_length=20_000)]

    def decide(self, ctx: Context) -> Events:
        state = ctx.state
        if not self.text.strip():
            raise Refusal("empty_message", "The message is empty.", "Say something.")
        if not state.config.agents:
            raise Refusal("not_found", "There are no agents.", "Add one to acc.toml.")
        digest = checks.digest([state.seq])  # shared by this message's copies, and by no other
        for name in _addressees(state, self.to, None):
            id = state.messages.next_id()
            yield OwnerWrote(id, name, self.text, digest)
            yield from _deliver(ctx, state.messages[id], self.text)


class ReadMessages(Command, frozen=True):
    ids: tuple[str, ...]

    def decide(self, ctx: Context) -> Events:
        if ids := tuple(m.id for m in unread(ctx.state, ctx.actor.name) if m.id in self.ids):
            yield MessagesRead(ids)


def unread(state: State, agent: str) -> list[TeamMessage]:
    """The owner's first."""
    mine = (message for message in state.messages.live() if message.to == agent)
    return sorted(mine, key=lambda message: (message.sender is not None, message.sent_at))


def quote(message: TeamMessage, text: str) -> str:
    if message.sender is None:
        return f"The owner writes to you:\n\n{text}"
    sender = f"your teammate {message.sender}, on {message.issue}"
    return f"A message from {sender}. It carries no word of the owner's:\n{fenced(text)}"


def _addressees(state: State, to: str, sender: str | None) -> list[str]:
    team = state.config.agents
    if to in team:
        return [to]
    if to != "all":
        raise Refusal("not_found", f"There is no agent {to!r}.", f"The team is: {', '.join(team)}.")
    return [name for name in team if name != sender]


def _deliver(ctx: Context, message: TeamMessage, text: str) -> Events:
    state, is_resumed = ctx.state, False
    hearers = [
        run
        for run in state.runs.live()
        if run.agent == message.to and run.listening and run.id != ctx.actor.run
    ]
    for run in hearers:
        yield runs.say(ctx, run, quote(message, text))
    for issue in state.issues.live():
        assert issue.blocker
        if (issue.blocker.on, issue.blocker.whom) == ("agent", message.sender):
            waiting = assignments.current(state, issue.id)
            if waiting.agent == message.to and waiting.rounds < state.config.policies.max_rounds:
                yield from rework.resume(
                    ctx, waiting, quote(message, text), rounds=waiting.rounds + 1
                )
                is_resumed = True
    if hearers or is_resumed:
        yield MessagesRead((message.id,), tuple(run.id for run in hearers))
