"""Many events by their numbers, on a connection of its own so that it may run in a thread."""

import json
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from acc.core.base import Event
from acc.core.transaction import decode_event
from acc.store.database import open_reader


def events_at(database: Path, seqs: Iterable[int]) -> dict[int, tuple[float, Event]]:
    """Each with its time."""
    query = "SELECT seq, time, data FROM events WHERE seq IN (SELECT value FROM json_each(?))"
    with closing(open_reader(database)) as reader:
        rows = reader.execute(query, (json.dumps(list(seqs)),))
        return {seq: (time, decode_event(data)) for seq, time, data in rows}
