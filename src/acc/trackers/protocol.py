from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from acc.core.config import TrackerConfig
from acc.core.issues import Draft
from acc.core.lifecycle import Category
from acc.errors import Refusal
from acc.kernel import Clock, Requests


class Ticket(Struct, frozen=True, kw_only=True):
    """An issue as its tracker has it now."""

    id: str
    """Never changes, and is no other issue's, in any repository or team."""
    key: str
    draft: Draft
    """It names its blockers by their ids, and shows none of our markers or status labels."""
    status: Category
    url: str = ""
    open_blockers: dict[str, str] = {}
    """What people call those that are still open, by id."""
    wanted: bool = True
    """Whether it passes the owner's filter."""
    claimed: str = ""
    """Why it is not free for anyone to take, as in `assigned to NAME` or `in triage`."""
    author: str = ""
    member: bool = True
    """Whether its author is on the team, as against anybody who can file an issue."""


class Page(NamedTuple):
    tickets: list[Ticket]
    cursor: str
    more: bool = False


class Site(NamedTuple):
    """What a tracker is given to work with."""

    config: TrackerConfig
    folder: Path
    egress: Requests
    clock: Clock
    prefix: Callable[[], str]
    """How keys begin, for a tracker that only numbers its issues."""
    hide: Callable[[str], None]
    """To be told each token before it is used."""


class Gone(Refusal):
    """That issue was deleted, or moved out of reach, so no later try can succeed."""


class Tracker(Protocol):
    """Any call may be cut short, and is then made again. A failure is a Refusal, with no token.

    A write with the same `once` as an earlier one has no second effect, even from another process.
    """

    name: str
    """As people say it."""
    short: str
    """The prefix for its keys, if the project's own is taken."""
    token_env: str
    """The variable that holds its token, unless the settings name another."""
    source: str
    """Tells it from another repository or workspace of its kind."""

    def __init__(self, site: Site) -> None: ...

    async def probe(self) -> Refusal | None:
        """Raises if it cannot be read. Returns why it could not be written, if that shows."""

    async def changes(self, cursor: str) -> Page:
        """From no cursor, at least all that is open and wanted. From then on, all that changed,
        wanted or not. A ticket may come twice. With no change, the cursor stays as it is.
        """

    async def read(self, ids: Sequence[str]) -> list[Ticket]:
        """Without those that are gone."""

    async def create(self, draft: Draft, once: str, since: float) -> Ticket:
        """No try with this `once` was made before the time `since`."""

    async def update(self, id: str, before: Draft, after: Draft) -> None:
        """Writes only what differs. Labels and blockers are added and removed one by one."""

    async def rewrite(self, id: str, change: Callable[[str], str]) -> None:
        """Changes the body as it is at that very moment, and writes nothing if it stays so."""

    async def set_status(self, id: str, category: Category, if_open: bool = False) -> None:
        """`if_open` leaves alone an issue that somebody has closed since we looked."""

    async def comment(self, id: str, text: str, once: str) -> None: ...
