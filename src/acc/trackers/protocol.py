from pathlib import Path
from typing import NamedTuple, Protocol

from acc.core.config import Config
from acc.core.issues import Draft
from acc.core.lifecycle import Category


class Change(NamedTuple):
    key: str
    draft: Draft
    cursor: str
    """Asking for the changes after this one skips it and all before it."""


class Tracker(Protocol):
    """A write with the same `once` as an earlier one has no second effect."""

    def __init__(self, data_folder: Path) -> None: ...

    async def changes(self, cursor: str) -> list[Change]: ...

    async def create(self, config: Config, draft: Draft, once: str) -> str:
        """Returns the new issue's key."""

    async def update(self, key: str, draft: Draft) -> None: ...

    async def set_status(self, key: str, category: Category) -> None: ...

    async def comment(self, key: str, text: str, once: str) -> None: ...
