"""Reading by name: the frozen contract, brief and skills first, and then the vault."""

import asyncio
from collections.abc import Sequence

from acc.context.shapes import ContextText
from acc.context.sources import SKILL_FILE
from acc.context.store import Store
from acc.core.context import Part
from acc.core.quoting import listed, one_line
from acc.errors import Refusal
from acc.services.context.librarian import Librarian


class Reader:
    def __init__(self, store: Store, librarian: Librarian) -> None:
        self._store = store
        self._librarian = librarian

    async def read(self, parts: Sequence[Part], name: str) -> ContextText:
        """`skill:` or `note:` in front chooses between two of one name."""
        name = name.strip()
        if name.startswith("note:"):
            return await self._librarian.read(name.removeprefix("note:").strip())
        is_skill = name.startswith("skill:")
        first, _, file = name.removeprefix("skill:").strip().partition("/")
        named = [part for part in parts if part.name.casefold() == first.casefold()]
        part = next((p for p in named if p.kind == "skill" or not (is_skill or file)), None)
        if not part:
            # A note must not pass for what the owner never wrote.
            if is_skill or name.casefold() in ("contract", "brief"):
                cause = f"There is no {one_line(name.replace(':', ' ', 1), 100)} here."
                raise Refusal("not_found", cause, "List what there is.")
            return await self._librarian.read(name)
        try:
            return await asyncio.to_thread(self._frozen, part, file.removeprefix("./"))
        except Refusal as refusal:
            if is_skill or refusal.code != "not_found":
                raise
            try:  # A folder of the vault may have the skill's name.
                return await self._librarian.read(name)
            except Refusal:
                raise refusal from None

    def _frozen(self, part: Part, file: str) -> ContextText:
        found = ContextText(kind=part.kind, name=part.name, version=part.version, text="")
        if part.kind != "skill":
            found.text = self._store.text(part.digest)
            return found
        listing, file = self._store.listing(part), file or SKILL_FILE
        if reason := listing.left_out.get(file):
            raise Refusal("left_out", f"{part.name}/{file} was not frozen. {reason}.")
        if file not in listing.files:
            cause = f"The skill {part.name} has no file {one_line(file, 100)!r}."
            raise Refusal("not_found", cause, f"It has {listed(list(listing.files), 30)}.")
        found.text = self._store.text(listing.files[file])
        if file == SKILL_FILE:
            found.files = [each for each in listing.files if each != SKILL_FILE]
            found.left_out = listing.left_out
        else:
            found.name = f"{part.name}/{file}"
        return found
