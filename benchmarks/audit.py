"""Usage: python -m benchmarks.audit [EVENTS]

Times `acc audit` and `acc receipt` on a long log: one real merge, then an agent's commands.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from acc.core.base import Stamp
from acc.core.transaction import Applied
from acc.store import chain
from acc.store.database import atomically, open_database
from acc.store.events import EventLog
from tests.support.project import CHECK, Project


def lengthen(database, count):
    rows = list(chain.stored(database))
    row = next(r for r in rows if r.data.startswith('{"type":"run_observed"') and CHECK in r.data)
    with closing(open_database(database)) as connection, atomically(connection):
        for start in range(len(rows) + 1, count + 1, 10_000):
            numbers = range(start, min(start + 10_000, count + 1))
            stamps = (Stamp(seq, row.time + seq / 7, row.actor) for seq in numbers)
            events = [Applied(stamp, None, row.data.encode(), row.issue) for stamp in stamps]
            EventLog(connection).append(events)


def measure(project, *arguments):
    started = time.monotonic()
    command = [*project.program, *arguments]
    child = subprocess.Popen(command, cwd=project.root, env=project.env, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    assert status == 0
    print(
        f"acc {' '.join(arguments):32} {time.monotonic() - started:5.1f} s, "
        f"{used.ru_utime + used.ru_stime:5.1f} s of CPU, {used.ru_maxrss / 1024:.0f} MB"
    )


def main():
    cache = Path.home() / ".cache"
    cache.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=cache) as folder,
        closing(Project(Path(folder))) as project,
    ):
        project.agent("dev", "work()").reviewer().up().start()
        project.merges()
        project.acc("down")
        lengthen(project.data.database, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
        print(f"The database has {project.data.database.stat().st_size / 1e6:.0f} MB.")
        measure(project, "audit")
        measure(project, "audit", "--export", "events.jsonl")
        measure(project, "audit", "events.jsonl")
        measure(project, "receipt", "ACC-1")
        measure(project, "verify", "ACC-1.receipt.md")


if __name__ == "__main__":
    main()
