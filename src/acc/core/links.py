"""An issue's place in an outside tracker."""

from msgspec import Struct

from acc.core.base import Actor
from acc.core.lifecycle import Category

TRACKER = Actor("system", "tracker", "rule")
CLOSED: tuple[Category, ...] = ("done", "canceled")
# Not every tracker can tell these apart, and a move between them contradicts nothing.
_ALIKE: dict[Category, Category] = {"todo": "backlog", "in_review": "in_progress"}


class Link(Struct, frozen=True, kw_only=True, gc=False):
    source: str
    id: str
    url: str
    status: Category
    """As we last saw it there."""
    ours: bool = False
    """Whether we set that status."""
    wanted: bool = True
    """Whether it passes the owner's filter."""
    filed_here: bool = False
    gone: bool = False
    outsider: str = ""
    """Its author, if they are not on the team."""
    claimed: str = ""
    """Why it is not free for anyone to take."""
    waits_on: dict[str, str] = {}
    """Open blockers that are no issues here: their names, by id."""

    @property
    def closed(self) -> bool:
        """By somebody else."""
        return self.gone or (self.status in CLOSED and not self.ours)

    @property
    def started(self) -> bool:
        """By somebody else."""
        return alike(self.status, "in_progress") and not self.ours

    @property
    def offered(self) -> bool:
        """Whether it belongs in our backlog."""
        return (self.wanted or self.filed_here) and not self.gone and self.status not in CLOSED


def alike(one: Category, other: Category) -> bool:
    return _ALIKE.get(one, one) == _ALIKE.get(other, other)
