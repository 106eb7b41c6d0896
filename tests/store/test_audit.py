import itertools
from contextlib import closing

import pytest

from acc.core.event_kinds import KIND_OF, TYPES
from acc.store import audit
from acc.store.database import atomically, open_database
from acc.store.events import EventLog
from tests.core.test_machine import World


@pytest.fixture(scope="module")
def log():
    world = World(1)
    for _ in range(1500):
        world.step()
    return world.log


@pytest.fixture
def database(tmp_path, log):
    """Written as the first release did, without the index, and then opened by this one."""
    with closing(open_database(tmp_path / "log")) as old, atomically(old):
        old.execute("DROP INDEX events_by_actor_and_type")
        EventLog(old).append(log)
    with closing(open_database(tmp_path / "log")) as database:
        yield database


def search(database, actors, types, issue="", before=2**53, after=0):
    rows = audit.newest_first(
        database, before=before, after=after, actors=actors, types=types, issue=issue
    )
    return [row.seq for row in rows]


def test_a_search_finds_what_reading_every_event_would(database, log):
    everyone = audit.actors(database)
    assert everyone == sorted({each.stamp.actor for each in log})
    assert len(log) > 2 * audit.BATCH

    for actors, types, issue, (after, before) in itertools.product(
        [everyone, ["human:owner"], ["nobody"]],
        [list(KIND_OF), *TYPES.values()],
        ["", "ACC-2"],
        [(0, 2**53), (100, 900)],
    ):
        assert search(database, actors, types, issue, before, after) == [
            stamp.seq
            for stamp, event, _, key in reversed(log)
            if stamp.actor in actors
            and event.__struct_config__.tag in types
            and issue in ("", key)
            and after < stamp.seq < before
        ]


def test_a_rare_filter_does_not_read_the_whole_log(database, log):
    steps = []
    database.set_progress_handler(lambda: steps.append(1), 1)

    assert search(database, audit.actors(database), ["configured"]) == [1]
    assert len(steps) < len(log)
