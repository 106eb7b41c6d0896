"""What `acc doctor` can say of the shared context."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from acc.context import sources
from acc.context.sources import Sources
from acc.core.config import ContextConfig
from acc.errors import Refusal


def examine(
    root: Path, config: ContextConfig
) -> Iterator[tuple[Literal["ok", "note", "missing"], str, str]]:
    places = Sources(root, config)
    found, faults = places.find()
    for source in found:
        try:
            sources.decode(source.read())
        except (OSError, ValueError) as error:
            faults.append(sources.fault(source.file(), error))
    for fault in faults:
        yield "missing", "context", f"{fault.cause} {fault.remedy}"
    if not faults:
        skills = sum(source.kind == "skill" for source in found)
        names = [source.name for source in found if source.kind != "skill"]
        names += [f"{skills} skill{'s' * (skills > 1)}"] * bool(skills)
        yield "ok", "context", ", ".join(names) or "no contract, brief or skills"
    if not _has_full_text_search():
        yield (
            "missing",
            "vault",
            "This Python's SQLite lacks FTS5. Install another build of Python.",
        )
    with suppress(Refusal):  # It is among the faults.
        if vault := places.vault():
            ours = vault / places.notes()
            nearest = next(each for each in (ours, *ours.parents) if os.path.lexists(each))
            is_ours = os.access(nearest, os.W_OK) and nearest.is_dir() and not nearest.is_symlink()
            if is_ours or not config.write_notes:
                yield "ok", "vault", str(vault)
            else:
                remedy = "Make it a folder that you can write to, or set `write_notes = false`."
                yield "missing", "vault", f"Notes cannot be written in {nearest}. {remedy}"


def _has_full_text_search() -> bool:
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(":memory:")) as db:
        return bool(db.execute("CREATE VIRTUAL TABLE words USING fts5(text)"))
    return False
