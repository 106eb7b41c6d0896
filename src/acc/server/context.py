"""The contract, the brief, the skills and the vault."""

from typing import Annotated, Any

from litestar import get, post, put
from litestar.params import Parameter
from msgspec import Meta, Struct

from acc.context.shapes import ContextText, NoteHit
from acc.core import assignments, context
from acc.core.context import PartKind
from acc.core.team import Problem
from acc.daemon import Daemon
from acc.errors import Refusal
from acc.services.context.editor import ContextFile


class ContextPart(Struct):
    kind: PartKind
    name: str
    version: str
    description: str
    path: str


class ContextOverview(Struct):
    parts: list[ContextPart]
    problems: list[Problem]
    vault: str


class FoundNotes(Struct):
    hits: list[NoteHit]
    notes: int
    """In the whole vault."""


class ContextEdit(Struct, forbid_unknown_fields=True):
    name: str
    version: str
    text: str


class NewSkill(Struct, forbid_unknown_fields=True):
    name: str
    description: Annotated[str, Meta(min_length=1, max_length=1024)]


def routes(daemon: Daemon) -> list[Any]:
    state, shared = daemon.engine.state, daemon.context

    @get("/context")
    async def show_context() -> ContextOverview:
        paths = {(each.kind, each.name): str(each.file()) for each in await shared.freezer.look()}
        parts = [
            ContextPart(p.kind, p.name, p.version, p.description, paths.get((p.kind, p.name), ""))
            for p in shared.freezer.parts()
        ]
        vault = state.config.context.vault or str(shared.own_vault)
        return ContextOverview(parts, context.problems(state), vault)

    @get("/context/text")
    async def read_context(name: str, issue: str = "") -> ContextText:
        """As an agent would read it: now, or on that issue."""
        assignment = assignments.latest(state, issue) if issue else None
        if issue and not assignment:
            cause = f"{state.issues[issue].id} has no assignment, and so no frozen versions."
            raise Refusal("not_assigned", cause, "Leave the issue out, for the current ones.")
        if not (assignment or name.startswith("note:")):
            await shared.freezer.look()
        return await shared.reader.read(shared.freezer.parts(assignment), name)

    @get("/context/search")
    async def search_notes(
        words: Annotated[str, Parameter(query="query")] = "",
        limit: Annotated[int, Parameter(ge=1, le=200)] = 10,
    ) -> FoundNotes:
        """With no query, the notes that changed last."""
        hits = await shared.librarian.search(words, limit)
        return FoundNotes(hits, await shared.librarian.count())

    @get("/context/file")
    async def show_context_file(name: str) -> ContextFile:
        return await shared.editor.show(name)

    @put("/context/file")
    async def save_context_file(data: ContextEdit) -> ContextFile:
        return await shared.editor.save(data.name, data.version, data.text)

    @post("/context/skills")
    async def add_skill(data: NewSkill) -> ContextFile:
        return await shared.editor.add_skill(data.name, data.description)

    return [
        show_context,
        read_context,
        search_notes,
        show_context_file,
        save_context_file,
        add_skill,
    ]
