"""`make bench`: imports 10,000 issues from each fake tracker, and times the engine meanwhile."""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.support.project import Project
from tests.support.trackers import FAKES, REMOTE

ISSUES = 10_000
BODY = "The total is wrong.\n\n" * 10 + "## Acceptance criteria\n\n- [ ] It adds up\n- [ ] A test"


def timed(call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(project: Project, fake) -> None:
    fake.validates = False
    for number in range(ISSUES):
        fake.add(f"Issue {number}", BODY, ["bug"])
    fake.serves(project, poll_every=3600)
    project.up()
    start, waits = time.perf_counter(), []
    while not project.get("/tracker/standing")["polled_at"]:
        waits.append(timed(lambda: project.get("/team")))
        time.sleep(0.02)
    took, requests = time.perf_counter() - start, len(fake.exchanges)
    assert project.get("/tracker")["issues"] == ISSUES
    print(f"  first import: {took:.1f} s, {requests} requests")
    print(f"  API meanwhile: median {statistics.median(waits):.3f} s, worst {max(waits):.3f} s")

    skipped = time.time
    fake.now = lambda: skipped() + 3600  # so that the import is no longer among recent changes
    fake.edit(1, title="Edited")
    for _ in range(3):
        project.acc("tracker", "pull")
    before = len(fake.exchanges)
    for command in (["tracker", "pull"], ["tracker"], ["status"]):
        times = [timed(lambda command=command: project.acc(*command)) for _ in range(5)]
        print(f"  acc {' '.join(command)}: {statistics.median(times):.2f} s")
    print(f"  an idle poll: {[each.status for each in fake.exchanges[before:]][:1]}", end="")
    print(f", {(len(fake.exchanges) - before) / 5:g} requests")


def main() -> None:
    for kind in REMOTE:
        print(f"{kind}, {ISSUES:,} issues")
        with (
            tempfile.TemporaryDirectory(dir=Path.home() / ".cache") as folder,
            FAKES[kind]() as fake,
            closing(Project(Path(folder))) as project,
        ):
            measure(project, fake)


if __name__ == "__main__":
    main()
