import hashlib
import io
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.core.base import Stamp
from acc.core.transaction import Applied
from acc.errors import Refusal
from acc.layout import DataFolder
from acc.receipts import commands
from acc.store import chain
from acc.store.database import atomically, open_database
from acc.store.events import EventLog

COUNT = 12


def write(path, words="é\u2028"):
    data = json.dumps({"type": "note", "text": words}, ensure_ascii=False).encode()
    times = [1e-07, 1e16, 1700000000.0, *(1700000000 + n / 7 for n in range(COUNT - 3))]
    events = [
        Applied(Stamp(seq, time, "human:owner"), None, data, "ACC-1" if seq % 2 else None)
        for seq, time in enumerate(times, 1)
    ]
    with closing(open_database(path)) as database, atomically(database):
        EventLog(database).append(events)
    return path


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setattr(chain, "BATCH_ROWS", 5)
    (tmp_path / "data").mkdir()
    return write(tmp_path / "data/acc.sqlite")


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    return b"".join(chain.export(write(tmp_path_factory.mktemp("chain") / "log")))


def alter(database, statement):
    with closing(sqlite3.connect(database)) as connection:
        triggers = "DROP TRIGGER events_never_change; DROP TRIGGER events_never_go;"
        connection.executescript(triggers + statement)


def check(export, noted=""):
    return commands.audit_export(io.BytesIO(export), noted)


def test_anyone_can_recompute_the_chain_from_an_export(database, tmp_path):
    before = database.read_bytes()
    report = commands.export(DataFolder(database.parent), tmp_path / "out", "")

    head = ""
    for event in map(json.loads, (tmp_path / "out").read_bytes().splitlines()):
        columns = [event[k] or "" for k in ("seq", "time", "actor", "version", "issue", "run")]
        text = "\n".join(map(str, [head, *columns, event["data"]]))
        head = hashlib.sha256(text.encode()).hexdigest()

    assert report == chain.ChainReport(COUNT, head) == chain.check(chain.stored(database))
    assert database.read_bytes() == before
    with pytest.raises(Refusal, match="outside the data folder"):
        commands.export(DataFolder(database.parent), database, "")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("UPDATE events SET actor = 'x' WHERE seq = 7", "event 7 does not match"),
        ("UPDATE events SET data = x'ff' WHERE seq = 7", "event 7 does not match"),
        ("DELETE FROM events WHERE seq = 6", "event 7 stands where 6"),
        ("DELETE FROM events WHERE seq = 1", "event 2 stands where 1"),
        ("UPDATE events SET seq = -1 WHERE seq = 12", "event -1 stands where 1"),
        ("DROP TABLE events", "cannot be read"),
    ],
)
def test_an_altered_log_is_refused(database, tmp_path, statement, cause):
    alter(database, statement)

    with pytest.raises(Refusal, match=cause):
        chain.check(chain.stored(database))
    with pytest.raises(Refusal, match=cause):
        commands.export(DataFolder(database.parent), tmp_path / "out", "")


def test_only_a_noted_head_shows_a_lost_end_or_a_rewrite(database, tmp_path):
    rows = list(chain.stored(database))
    alter(database, "DELETE FROM events WHERE seq > 10")

    assert chain.check(chain.stored(database), rows[8].hash).events == 10
    for log in (database, write(tmp_path / "rewritten", "other")):
        assert chain.check(chain.stored(log)).events
        with pytest.raises(Refusal, match="none of its"):
            chain.check(chain.stored(log), rows[-1].hash)


def test_line_ends_and_a_bom_change_nothing(export):
    assert check(b"\xef\xbb\xbf" + export.replace(b"\n", b"\r\n") + b"\r\n") == check(export)


@given(st.data())
def test_no_changed_byte_of_an_export_goes_unseen(export, data):
    at = data.draw(st.integers(0, len(export) - 2))
    byte = data.draw(st.binary(min_size=1, max_size=1).filter(lambda b: b[0] != export[at]))

    for altered in (export[:at] + byte + export[at + 1 :], export[:at]):
        with pytest.raises(Refusal):
            check(altered, check(export).head)
