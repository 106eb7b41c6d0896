"""`make bench`: times the engine through the interfaces that users call. Needs Linux."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import httpx
import psutil

from tests.support.project import Project, until

SAMPLES = 9
LINES = 100_000
AGENTS = 8


class Bench:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.shared = project.folder
        project.program = [str(Path(sys.executable).with_name("acc"))]
        command = [str(Path(__file__).with_name("agent.sh")), str(self.shared)]
        agent = {"harness": "scripted", "command": command, "unsandboxed": True}
        project.config["agents"] = {"one": agent, "many": agent | {"concurrency": AGENTS}}
        line = json.dumps(
            {"type": "assistant", "message": {"content": [{"type": "text", "text": "@"}]}}
        )
        words = ("the quick brown fox " * 13)[: 254 - len(line)]
        (self.shared / "flood").write_text(f"{line.replace('@', words)}\n" * LINES)
        project.up()
        base = f"{project.data.address().url}/api"
        self.api = httpx.Client(base_url=base, headers=project.headers, trust_env=False, timeout=60)
        self.finish(self.assign("one", self.add()))  # The first run waits for the MCP server.

    def add(self) -> str:
        return self.api.post("/issues", json={"title": "Bench"}).json()["key"]

    def assign(self, agent: str, key: str) -> str:
        self.api.post("/commands/assign", json={"issue": key, "agent": agent}).raise_for_status()
        return key

    def run_of(self, key: str) -> str:
        return until(lambda: self.api.get(f"/runs/{key}").json().get("id"))

    def moment(self, key: str, name: str) -> float:
        time.sleep(0.4)  # Asking sooner would take time from what is measured.
        path = self.shared / f"{self.run_of(key)}.{name}"
        until(path.exists)
        return float(path.read_text())

    def tell(self, key: str, order: str) -> None:
        self.api.post("/commands/send_message", json={"run": self.run_of(key), "text": order})

    def finish(self, key: str) -> None:
        self.tell(key, "finish")
        self.api.get(f"/runs/{key}", params={"wait": True})

    def command(self, *arguments: str) -> float:
        start = time.perf_counter()
        self.project.text(*arguments)
        return time.perf_counter() - start

    def assign_to_process(self, through_cli: bool) -> float:
        key, start = self.add(), time.time()
        self.project.text("assign", key, "one") if through_cli else self.assign("one", key)
        took = self.moment(key, "started") - start
        self.finish(key)
        return took

    def eight_started(self) -> float:
        keys, start = [self.add() for _ in range(AGENTS)], time.time()
        for key in keys:
            self.assign("many", key)
        took = max(self.moment(key, "started") for key in keys) - start
        runners = (psutil.Process(self.api.get(f"/runs/{key}").json()["pid"]) for key in keys)
        self.runner_memory = statistics.mean(each.memory_full_info().pss for each in runners)
        for key in keys:
            self.finish(key)
        return took

    def exit_to_next(self) -> float:
        first, second = (self.assign("one", self.add()) for _ in range(2))
        self.moment(first, "started")
        self.finish(first)
        took = self.moment(second, "started") - self.moment(first, "ended")
        self.finish(second)
        return took

    def flood(self, *options: str) -> float:
        """From the order to print until `acc logs --follow` has written the last line and ended."""
        project, key = self.project, self.assign("one", self.add())
        command = [*project.program, "logs", self.run_of(key), "--follow", *options]
        with tempfile.TemporaryFile() as screen:
            with subprocess.Popen(command, cwd=project.root, env=project.env, stdout=screen):
                time.sleep(0.5)
                start = time.perf_counter()
                self.tell(key, "flood")
            took = time.perf_counter() - start
            screen.seek(0)
            assert sum(b"quick brown" in line for line in screen) == LINES
        return took

    def kill_all(self, daemon_up: bool) -> float:
        keys = [self.assign("many", self.add()) for _ in range(AGENTS)]
        self.moment(keys[-1], "started")
        if not daemon_up:
            self.project.crash()
        took = self.command("kill-all")
        if not daemon_up:
            self.project.up()
        self.command("kill-all", "--release")
        return took

    def idle_cpu(self) -> float:
        """In percent of a core, with thirty issues queued behind a paused agent."""
        self.project.text("pause", "one")
        for _ in range(30):
            self.assign("one", self.add())
        time.sleep(3)
        daemon = psutil.Process(self.project.data.address().pid)
        return daemon.cpu_percent(interval=30)

    def start_up(self) -> float:
        self.project.text("down")
        return self.command("up", "--detach")


def report(name: str, measure: Callable[[], float], samples: int = SAMPLES) -> None:
    times = [measure() for _ in range(samples)]
    print(f"{name:48} {statistics.median(times):6.3f} s  ({min(times):.3f} to {max(times):.3f})")


def main() -> None:
    cache = Path.home() / ".cache"
    cache.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=cache) as folder,
        closing(Project(Path(folder))) as project,
    ):
        bench = Bench(project)
        report("acc status", lambda: bench.command("status"))
        report("Assign to agent process, API", lambda: bench.assign_to_process(False))
        report("Assign to agent process, CLI", lambda: bench.assign_to_process(True))
        report("Eight agents started, API", bench.eight_started, 3)
        report("Agent exit to next start", bench.exit_to_next)
        report(f"{LINES:,} lines to `acc logs --follow --json`", lambda: bench.flood("--json"), 5)
        report(f"{LINES:,} lines to `acc logs --follow`", bench.flood, 5)
        print(f"{'Memory per runner (PSS), eight running':48} {bench.runner_memory / 1e6:6.1f} MB")
        report("acc kill-all, eight runs, engine up", lambda: bench.kill_all(True), 3)
        report("acc kill-all, eight runs, engine down", lambda: bench.kill_all(False), 3)
        report("acc up --detach", bench.start_up, 5)
        print(f"{'Idle CPU, with 30 issues waiting':48} {bench.idle_cpu():6.2f} %")


if __name__ == "__main__":
    main()
