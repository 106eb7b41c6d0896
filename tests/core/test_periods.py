import time
from datetime import datetime
from itertools import pairwise

import pytest

from acc.core import periods, usage
from acc.core.runs import Run

HOUR, DAY = 3600, 86400


@pytest.fixture
def zone():
    with pytest.MonkeyPatch.context() as patch:

        def move_to(rule):
            patch.setenv("TZ", rule)
            time.tzset()

        yield move_to
    time.tzset()


BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"
HAVANA = "CST5CDT,M3.2.0/0,M11.1.0/1"  # where midnight is skipped, or comes twice
KOLKATA = "IST-5:30"


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("rule", "day", "hours"),
    [
        (BERLIN, "2025-03-30", 23),
        (BERLIN, "2025-10-26", 25),
        (HAVANA, "2025-03-09", 23),
        (HAVANA, "2025-11-02", 25),
        (KOLKATA, "2025-11-02", 24),
    ],
)
def test_periods_follow_the_local_clock(zone, rule, day, hours):
    zone(rule)
    noon = at(f"{day} 12:00")

    def lengths(by, reach):
        _, starts = periods.covering(noon - reach, noon + reach, by)
        assert starts[0] <= noon - reach < starts[1]
        assert {datetime.fromtimestamp(start).minute for start in starts} == {0}
        return [(later - start) / HOUR for start, later in pairwise(starts)]

    assert set(lengths("hour", DAY)) == {1}
    assert lengths("day", DAY) == [24, hours]
    assert lengths("week", 7 * DAY) == [168, 144 + hours]


def test_weeks_start_on_monday(zone):
    zone(BERLIN)
    sunday = at("2025-06-08 23:59")

    assert periods.covering(sunday, sunday, "week") == ("week", [at("2025-06-02")])


@pytest.mark.parametrize(
    ("days", "by"), [(41, "hour"), (42, "day"), (1001, "week"), (20000, "week")]
)
def test_too_many_periods_become_longer_ones(days, by):
    now = at("2025-06-08 12:30")

    found, starts = periods.covering(now - days * DAY, now, "hour")

    assert found == by
    assert len(starts) <= periods.MOST


def test_every_run_counts_in_exactly_one_period():
    def run(ended):
        names = dict.fromkeys(("id", "assignment", "issue", "agent", "harness", "worktree"), "a")
        return Run(**names, started=0, ended=ended)

    series = usage.series(map(run, [5, 10, 19.9, 30, 99, None]), [10, 20, 30])

    assert [{name: t.runs for name, t in each.agents.items()} for each in series] == [
        {"a": 3},
        {},
        {"a": 3},
    ]
