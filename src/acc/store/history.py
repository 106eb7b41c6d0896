"""Reading the recent past, on a connection of its own so that it may run in a thread."""

from contextlib import closing
from pathlib import Path

import msgspec

from acc.core.base import OWNER, Event, Stamp
from acc.core.transaction import Applied, decode_event
from acc.store.database import open_reader

ABSENCE = 1800


def when_the_owner_left(database: Path, now: float) -> float:
    """The start of their latest absence, so that a first answer in the morning hides nothing."""
    query = "SELECT time FROM events WHERE actor = ? ORDER BY seq DESC"
    with closing(open_reader(database)) as reader:
        later = now
        for (time,) in reader.execute(query, (str(OWNER),)):
            if later - time >= ABSENCE:
                return float(time)
            later = time
    return later


def since(database: Path, moment: float) -> list[Applied]:
    """Without what runs were seen to do, which is most of the log."""
    query = """
        SELECT seq, time, actor, issue, data FROM events
        WHERE seq > coalesce((SELECT seq FROM events WHERE time <= ? ORDER BY seq DESC LIMIT 1), 0)
        AND data NOT LIKE '{"type":"run_observed"%' ORDER BY seq
    """
    with closing(open_reader(database)) as reader:
        return [
            Applied(Stamp(seq, time, actor), decode_event(data), b"", issue)
            for seq, time, actor, issue, data in reader.execute(query, (moment,))
        ]


def of_issue[E: Event](database: Path, key: str, kind: type[E]) -> list[tuple[float, E]]:
    """Its events of one type, with their times, oldest first."""
    query = "SELECT time, data FROM events WHERE issue = ? AND data GLOB ? ORDER BY seq"
    with closing(open_reader(database)) as reader:
        rows = reader.execute(query, (key, f'{{"type":"{kind.__struct_config__.tag}"*'))
        return [(time, msgspec.json.decode(data, type=kind)) for time, data in rows]
