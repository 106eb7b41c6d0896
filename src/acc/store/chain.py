"""The hash chain, checked and exported in constant memory by a reader that writes nothing."""

import codecs
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Annotated

import msgspec
from msgspec import Meta, Struct

from acc.errors import Refusal
from acc.store.database import FORMAT, open_reader
from acc.store.events import Row, link

BATCH_ROWS = 5000
BATCH_CHARACTERS = 1 << 20
LONGEST_LINE = 64 << 20
RESTORE = "Restore it from a backup."

# Columns are joined by newlines, so one inside a column could move text to its neighbour.
Column = Annotated[str, Meta(pattern=r"^[^\n]*\Z")]


class ChainReport(Struct):
    events: int
    head: str


class Line(Struct, forbid_unknown_fields=True):
    """An exported event. `time` and `data` are the very text that was hashed."""

    seq: int
    time: Column
    actor: Column
    version: int
    issue: Column | None
    run: Column | None
    data: str
    hash: str


@contextmanager
def reading(database: Path) -> Iterator[sqlite3.Connection]:
    if not database.is_file():
        raise Refusal("no_log", "This project has no event log yet.", "Start with `acc up`.")
    try:
        with closing(open_reader(database)) as reader:
            if reader.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                cause = f"{database} was written by a newer One Connect."
                raise Refusal("newer_data", cause, "Upgrade One Connect.")
            yield reader
    except sqlite3.DatabaseError as error:
        raise Refusal("bad_log", f"{database} cannot be read: {error}.", RESTORE) from None


def stored(database: Path) -> Iterator[Row]:
    for batch in _batches(database):
        yield from batch


def export(database: Path) -> Iterator[bytes]:
    """As it is stored, so that a break in the chain shows in the export too."""
    encoder = msgspec.json.Encoder()
    for batch in _batches(database):
        yield encoder.encode_lines([Line(row[0], repr(row[1]), *row[2:]) for row in batch])


def exported(file: IO[bytes]) -> Iterator[Row]:
    decode = msgspec.json.Decoder(Line).decode
    for number, text in enumerate(iter(partial(file.readline, LONGEST_LINE), b""), 1):
        if not (text := text.removeprefix(codecs.BOM_UTF8).strip()):
            continue
        try:
            line = decode(text)
            if repr(time := float(line.time)) != line.time:
                raise ValueError("its time is not written as it was stored")
        except (ValueError, msgspec.DecodeError) as error:
            cause = f"Line {number} is not an exported event: {str(error)[:200]}."
            remedy = "Give the whole file that `acc audit --export` wrote, in UTF-8."
            raise Refusal("bad_export", cause, remedy) from None
        yield Row(
            line.seq, time, line.actor, line.version, line.issue, line.run, line.data, line.hash
        )


def verified(rows: Iterable[Row]) -> Iterator[Row]:
    previous = ""
    for seq, row in enumerate(rows, 1):
        if row.seq != seq:
            cause = f"The event log was altered: event {row.seq} stands where {seq} should."
            raise Refusal("bad_log", cause, RESTORE)
        if (previous := link(previous, row[:-1])) != row.hash:
            cause = f"The event log was altered: event {seq} does not match its hash."
            raise Refusal("bad_log", cause, RESTORE)
        yield row


def check(rows: Iterable[Row], noted: str = "") -> ChainReport:
    """`noted` is an earlier head. Only that shows a log that was cut short, or written anew."""
    report, found = ChainReport(0, ""), not noted
    for row in verified(rows):
        report.events, report.head = row.seq, row.hash
        found = found or row.hash == noted
    if not found:
        cause = f"The chain holds, but none of its {report.events:,} events has the hash {noted}."
        remedy = "The log was cut short or rewritten since, or it is another project's."
        raise Refusal("head_missing", cause, remedy)
    return report


def _batches(database: Path) -> Iterator[list[Row]]:
    """Each on a connection of its own: any thread may ask, and no checkpoint has to wait."""
    with reading(database) as reader:
        start, end = reader.execute(
            "SELECT (SELECT min(seq) FROM events), (SELECT max(seq) FROM events)"
        ).fetchone()
    query = f"SELECT * FROM events WHERE seq BETWEEN ? AND ? ORDER BY seq LIMIT {BATCH_ROWS}"
    while end is not None and start <= end:
        batch, size = [], 0
        with reading(database) as reader, closing(reader.execute(query, (start, end))) as rows:
            for row in rows:
                batch.append(Row._make(row))
                if (size := size + len(row[6])) > BATCH_CHARACTERS:
                    break
        if not batch:
            return
        yield batch
        start = batch[-1].seq + 1
