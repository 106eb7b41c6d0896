"""Times the code graph: `python -m benchmarks.graph [FOLDER]...`, by default on this project."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchmarks.trackers import timed
from tests.support.project import Project

QUERIES = ["run", "__init__", "who calls parse", "how is a failed request tried again"]


def fill(project: Project, folders: list[str]) -> None:
    for folder in map(Path, folders):
        shutil.copytree(folder, project.root / folder.name, ignore=shutil.ignore_patterns("*.pyc"))
    if not folders:
        archive = subprocess.check_output(["git", "archive", "HEAD"], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "x"], input=archive, cwd=project.root, check=True)
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message", "Code")


def follow(project: Project, what: str, field: str, start: float) -> None:
    """Until that field of the graph's edition names the tip."""
    engine, tip, memory = psutil.Process(project.data.address().pid), project.tip(), 0
    while (edition := project.get("/graph")["edition"] or {}).get(field) != tip:
        with suppress(psutil.Error):
            memory = max([memory, *(child.memory_info().rss for child in engine.children())])
        time.sleep(0.2)
    took, cpu = time.perf_counter() - start, edition["cpu_seconds"]
    print(f"{what}: {took:.1f} s, {cpu:.1f} s of CPU, {memory / 1e6:.0f} MB")


def measure(project: Project) -> None:
    project.config["checks"]["required"] = {"test": "true"}
    project.agent("dev", "commit('fresh.py', 'def just_merged(): pass'); hand_off()").up()
    follow(project, "first build", "linked", time.perf_counter())
    print(project.text("graph"), end="")
    project.start()
    project.answers("review")
    project.merges()
    start = time.perf_counter()
    follow(project, "new function found", "commit", start)
    assert "fresh.py:1" in project.get("/graph/query?q=just_merged")["listing"]
    follow(project, "whole refresh", "linked", start)
    for query in QUERIES:
        times = [timed(lambda q=query: project.get(f"/graph/query?q={q}")) for _ in range(20)]
        print(f"{query}: median {statistics.median(times) * 1000:.0f} ms")


def main() -> None:
    # A data folder may not be in the system's temp folder.
    with (
        tempfile.TemporaryDirectory(dir=Path.home() / ".cache") as folder,
        closing(Project(Path(folder))) as project,
    ):
        project.config["graph"] = {}
        fill(project, sys.argv[1:])
        measure(project)


if __name__ == "__main__":
    main()
