import asyncio
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from acc.clock import SystemClock
from acc.core.base import OWNER, Stamp
from acc.core.issues import Draft, ImportIssue
from acc.core.state import State
from acc.core.steering import MoveIssue
from acc.core.transaction import EVENT_TYPES, decode_event, replay
from acc.engine import Engine
from acc.errors import Refusal


@pytest.fixture
def path(tmp_path):
    """A closed log of three events, with a snapshot."""
    path = tmp_path / "acc.sqlite"
    with opened(path) as engine:
        engine.execute(ImportIssue("ACC-1", Draft("One"), ("One",), "1"))
        engine.execute(ImportIssue("ACC-2", Draft("Two"), ("Two",), "2"))
        engine.execute(MoveIssue("ACC-1", "selected"), OWNER)
    return path


def opened(path):
    return closing(Engine(path, SystemClock()))


def sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET actor = 'x'",
        "DELETE FROM events",
        "DELETE FROM events WHERE seq = 3",
        "INSERT OR REPLACE INTO events SELECT * FROM events WHERE seq = 2",
    ],
)
def test_the_log_is_append_only(path, statement):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sql(path, statement)


def test_each_event_has_an_actor_and_a_hash(path):
    with opened(path) as engine:
        rows = engine.events.page(0, 10)

    assert [row.actor for row in rows] == ["system:engine", "system:engine", "human:owner"]
    assert len({row.hash for row in rows}) == 3


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE events SET actor = 'human:owner' WHERE seq = 2",
        "UPDATE events SET time = time + 1 WHERE seq = 2",
        "UPDATE events SET data = replace(data, 'Two', 'Too')",
        "DELETE FROM events WHERE seq = 1",
    ],
)
def test_rebuild_finds_an_altered_log(path, change):
    sql(path, f"DROP TRIGGER events_never_change; DROP TRIGGER events_never_go; {change}")

    with opened(path) as engine, pytest.raises(Refusal, match="event 2 does not match"):
        asyncio.run(engine.rebuild())


@pytest.mark.parametrize(
    "damage",
    [
        "SELECT 1",
        "DELETE FROM snapshots",
        "UPDATE snapshots SET data = x'00'",
        "UPDATE snapshots SET seq = 2",
    ],
)
def test_the_state_is_the_same_whatever_became_of_the_snapshot(path, damage):
    with opened(path) as engine:
        before = engine.state.records()
    sql(path, damage)

    with opened(path) as engine:
        assert (engine.state.seq, engine.state.records()) == (3, before)


def test_start_up_reads_only_the_events_after_the_snapshot(path):
    sql(
        path,
        "DROP TRIGGER events_never_change; UPDATE events SET data = 'unreadable' WHERE seq = 1",
    )

    with opened(path) as engine:
        assert engine.state.issues["ACC-1"].title == "One"


def test_a_commit_that_fails_leaves_no_trace(path):
    sql(path, "CREATE TRIGGER full BEFORE INSERT ON outbox BEGIN SELECT RAISE(ABORT, 'full'); END")
    with opened(path) as engine:
        before, heard = engine.state.records(), []
        engine.listeners.append(heard.append)

        with pytest.raises(sqlite3.IntegrityError):
            engine.execute(MoveIssue("ACC-2", "canceled"), OWNER)

        assert (engine.state.seq, engine.state.records(), heard) == (3, before, [])
        assert len(engine.events.page(0, 10)) == 3


def test_a_newer_format_is_refused_untouched(path):
    sql(path, "PRAGMA user_version = 99")
    before = path.read_bytes()

    with pytest.raises(Refusal, match="newer One Connect"):
        Engine(path, SystemClock())

    assert path.read_bytes() == before


def stored_fields():
    _, parts = msgspec.json.schema_components(EVENT_TYPES)
    return {
        name: [field + "?" * (field not in part["required"]) for field in part["properties"]]
        for name, part in sorted(parts.items())
    }


def test_the_stored_format_changes_only_on_purpose():
    """Users' logs hold these names. A new field needs a default; anything else, a migration."""
    recorded = json.loads(Path(__file__).with_name("format.json").read_text())

    assert stored_fields() == recorded


def test_a_log_of_the_first_release_replays_to_all_that_it_held():
    """Both files were written by that release, from a seeded day of tests/core/test_machine.py."""
    state, folder = State(), Path(__file__).parent
    for line in (folder / "first_release.jsonl").read_text().splitlines():
        *stamp, event = json.loads(line)
        replay(state, Stamp(*stamp), decode_event(json.dumps(event)))

    then = json.loads((folder / "first_release_state.json").read_text())
    assert holds(json.loads(msgspec.json.encode(state.records())), then)
    assert [change.issue for change in state.changes] == [i.id for i in state.issues if i.landed]


def holds(now, then):
    if isinstance(then, dict):
        return all(holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then, strict=True))
    return now == then
