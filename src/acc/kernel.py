"""What services may depend on, and what a service is."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import NamedTuple, Protocol

from acc.core.base import ENGINE, Actor, Command, Event
from acc.core.state import State
from acc.core.transaction import Transaction
from acc.redaction import Redactor


class Clock(Protocol):
    def now(self) -> float: ...

    def uptime(self) -> float:
        """Stands still while the machine sleeps, as `sleep` does."""

    async def sleep(self, seconds: float) -> None: ...


class Notification(NamedTuple):
    title: str
    body: str
    critical: bool


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """By their names in lower case."""
    body: bytes


class Requests(Protocol):
    async def request(
        self, method: str, url: str, headers: Mapping[str, str], body: object = None
    ) -> Reply:
        """Sends JSON once, and follows no redirect. With no reply it raises Unavailable: as
        `unreachable` if nothing was sent, and otherwise as `no_reply`.
        """


class Egress(Requests, Protocol):
    """All that the engine itself sends off this machine."""

    async def post(self, url: str, body: object) -> None:
        """Sends JSON once. A Refusal says why it failed, and never holds the URL."""

    async def notify(self, url: str, notification: Notification) -> None:
        """Sends plain text once to an Apprise URL, and fails as `post` does."""


class Cursor(NamedTuple):
    """How far a run's output has been read, and its harness's state at that point."""

    run: str
    offset: int
    state: bytes


class Log(Protocol):
    """The event log and its projection."""

    @property
    def state(self) -> State: ...

    @property
    def redactor(self) -> Redactor: ...

    def execute(
        self, command: Command, actor: Actor = ENGINE, *, cursor: Cursor | None = None
    ) -> Transaction: ...

    def would_act(self, command: Command, actor: Actor) -> bool: ...

    def event[E: Event](self, seq: int, kind: type[E]) -> E: ...

    def events_of_run(self, run: str) -> list[Event]: ...

    def events_of_issue(self, key: str) -> list[Event]: ...

    def cursor(self, run: str) -> Cursor | None: ...


class Job(NamedTuple):
    """An effect that the state calls for. Safe to repeat, and cancelled once it is not owed."""

    kind: str
    subject: str
    issue: str | None
    work: Callable[[], Awaitable[object]]
    alert_at: int | None = 1
    """The failure, by count, that raises an alert. None for no alert."""
    quick_tries: int = 1
    """So many follow each other within seconds, whatever the failure."""


class Service(Protocol):
    def owed(self, state: State) -> Iterable[Job]:
        """Called after every commit, and at start-up. That is all there is to recovery."""
