"""The vocabulary of the one path: a command decides on events, and events change records."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import msgspec
from msgspec import Struct

if TYPE_CHECKING:
    from acc.core.state import State

Door = Literal["desk", "mcp", "rule"]


class Actor(Struct, frozen=True):
    kind: Literal["human", "agent", "system"]
    name: str
    door: Door
    run: str = ""

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


OWNER = Actor("human", "owner", "desk")
ENGINE = Actor("system", "engine", "rule")


class Stamp(NamedTuple):
    seq: int
    time: float
    actor: str


class Context(NamedTuple):
    state: State
    now: float
    actor: Actor
    redact_json: Callable[[bytes], bytes]

    def redact(self, text: str) -> str:
        """Every event is redacted anyway. Do it before a cut, which would disguise a secret."""
        return msgspec.json.decode(self.redact_json(msgspec.json.encode(text)), type=str)

    def looks_secret(self, value: object) -> bool:
        """Whether storing would change it: harmless for prose, but not for a name or an action."""
        data = msgspec.json.encode(value)
        return self.redact_json(data) != data


class Record(Struct, frozen=True, kw_only=True, gc=False):
    table: ClassVar[str]
    id: str

    @property
    def live(self) -> bool:
        """Whether anything may still be owed for it. Services look at live records only."""
        return True


def snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


class Event(Struct, frozen=True, tag_field="type", tag=snake_case):
    """A stored fact. Its class and field names are the storage format: see docs/architecture.md."""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        """The records that this event adds or replaces."""
        return ()


Events = Iterator[Event]


class Command(Struct, frozen=True, forbid_unknown_fields=True):
    def decide(self, ctx: Context) -> Events:
        """Yield events, or raise a Refusal.

        Each event is applied before the next line runs, so rules compose with `yield from`.
        A refusal undoes them all.
        """
        raise TypeError(f"{type(self).__name__} decides nothing")
