"""Times scorecards on a log of 10,000 issues and 5,000 authors' runs.

Run it from the repository's root: .venv/bin/python benchmarks/scorecards.py
"""

import asyncio
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import msgspec

from acc.clock import SystemClock
from acc.core.assignments import Assigned, Assignment, AssignmentClosed
from acc.core.base import Event, Stamp
from acc.core.handoff import Claim, Handoff
from acc.core.issues import Draft, IssueImported, IssueMoved
from acc.core.proof import ChecksConcluded
from acc.core.runs import RunEnded, RunObserved, RunStarted
from acc.core.submissions import StageReached, Submission, Submitted
from acc.core.transaction import Applied
from acc.core.transcript import ModelServed, Usage
from acc.engine import Engine
from acc.services import scorecards
from acc.store.database import atomically, open_database
from acc.store.events import EventLog

ISSUES, RUNS = 10_000, 5_000
CLAIMS = (Claim("pytest -q", "42 passed", "verified", "succeeded after the last edit"),) * 3


def story(n: int) -> list[Event]:
    key, job, run, id = f"ACC-{n}", f"A{n}", f"R{n}", f"S{n}"
    imported = IssueImported(key, Draft("Title", "Text. " * 200), ("Title",), "")
    if n > RUNS:
        return [imported]
    submission = Submission(
        id=id, issue=key, assignment=job, run=run, sha="a" * 40, base="b" * 40, done="Done",
        stage="checking",
    )  # fmt: skip
    return [
        imported,
        Assigned(Assignment(id=job, kind="implement", issue=key, agent=f"a{n % 4}", worktree=key)),
        RunStarted(run, job, "scripted"),
        RunObserved(run, ModelServed(f"m{n % 3}")),
        RunObserved(run, Usage(1000, 100)),
        RunEnded(run, "succeeded"),
        Submitted(submission, Handoff("Done. " * 50), "tool", CLAIMS),
        ChecksConcluded(id, (), CLAIMS),
        StageReached(id, "merged"),
        AssignmentClosed(job),
        IssueMoved(key, "verified"),
    ]


async def measure(log: Engine, path: Path) -> tuple[float, float]:
    """The whole time, and the longest that the event loop did not turn."""
    started = last = time.perf_counter()
    task, longest = asyncio.create_task(scorecards.gather(log.state, path)), 0.0
    while not task.done():
        await asyncio.sleep(0.001)
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    assert sum(card.merged for card in task.result().agents.values()) == RUNS
    return last - started, longest


def main() -> None:
    events = (event for n in range(1, ISSUES + 1) for event in story(n))
    applied = [
        Applied(Stamp(seq, float(seq), "system:engine"), event, msgspec.json.encode(event), None)
        for seq, event in enumerate(events, 1)
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "acc.sqlite")
        with closing(open_database(path)) as database, atomically(database):
            EventLog(database).append(applied)
        del applied
        with closing(Engine(path, SystemClock())) as log:
            whole, held = zip(*(asyncio.run(measure(log, path)) for _ in range(9)), strict=True)
    print(f"Scorecards: {statistics.median(whole):.2f} s")
    print(f"Longest pause of the event loop: {statistics.median(held) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
