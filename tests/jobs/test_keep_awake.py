import asyncio
import os
import sys

import pytest
from msgspec.structs import replace

from acc import host
from acc.core.alerts import Alert
from acc.core.assignments import Assignment, Terms
from acc.core.config import AgentConfig, Config, PoliciesConfig
from acc.core.decisions import Decision
from acc.core.issues import Issue
from acc.core.project import Project
from acc.core.state import State
from acc.core.submissions import Submission
from acc.services import keep_awake
from acc.services.scheduler import Scheduler
from tests.support.project import is_alive, until

ISSUE = Issue(
    id="ACC-1",
    title="",
    labels=(),
    priority="none",
    blocked_by=(),
    follows=None,
    criteria=(),
    imported_at=1,
)
QUEUED = Assignment(id="A1", kind="implement", issue="ACC-1", agent="dev", worktree="w")
HELD = replace(QUEUED, terms=Terms(held=True))
CHECKING = Submission(
    id="S1", issue="ACC-1", assignment="A1", run="R1", sha="", base="", done="", stage="checking"
)
PREPARE = Decision(
    id="D1",
    kind="prepare",
    issue="ACC-1",
    subject="S1",
    bound_to="",
    title="",
    detail="",
    irreversible=False,
    expires=None,
)
NO_RUNTIME = Alert(id="N1", topic="job", subject="check S1", issue="ACC-1", title="", remedy="")
PROJECT = Project(config=Config(agents={"dev": AgentConfig()}))


class Inhibitor:
    """A stand-in for systemd-inhibit. As that does, it runs its last argument."""

    def __init__(self, folder):
        self.program, self.calls = folder / "bin/systemd-inhibit", folder / "calls"
        self.program.parent.mkdir()
        self.calls.touch()
        self.does('for last; do :; done; exec /bin/"$last"')

    def does(self, script):
        self.program.write_text(f"#!/bin/sh\necho $$ \"$1\" >> '{self.calls}'\n{script}\n")
        self.program.chmod(0o755)

    def pids(self):
        return [int(line.split()[0]) for line in self.calls.read_text().splitlines()]

    def holds(self):
        return [pid for pid in self.pids() if is_alive(pid)]


class Bench:
    """The service under a real scheduler, with a state that the test sets."""

    def __init__(self):
        self.state = state_with()
        self.service = keep_awake.KeepAwake()
        self.scheduler = Scheduler(self, None, [self.service], before=lambda: None)

    def execute(self, command):
        """No alert is stored."""

    async def put(self, assignment):
        self.state.assignments.put(assignment)
        self.scheduler.poke()
        for _ in range(20):
            await asyncio.sleep(0)


def state_with(*records):
    state = State()
    for record in (PROJECT, ISSUE, *records):
        state.tables[record.table].put(record)
    return state


@pytest.fixture
def anyio_backend():
    return "asyncio", {"use_uvloop": True}


@pytest.fixture
def inhibitor(tmp_path):
    return Inhibitor(tmp_path)


@pytest.fixture
async def bench(inhibitor, monkeypatch):
    monkeypatch.setenv("PATH", str(inhibitor.program.parent))
    monkeypatch.delenv("XDG_CURRENT_DESKTOP", raising=False)
    monkeypatch.setattr(keep_awake, "LEAD", 0)
    bench = Bench()
    task = asyncio.create_task(bench.scheduler.run())
    yield bench
    task.cancel()
    await asyncio.wait([task])


def test_a_live_run_holds_the_machine_awake_until_a_crash_or_the_kill_switch(project, inhibitor):
    project.env["PATH"] = f"{inhibitor.program.parent}:{project.env['PATH']}"
    project.config["policies"]["keep_awake"] = True
    project.agent("dev", "sys.stdin.read()").up().start()
    until(inhibitor.holds)
    assert inhibitor.calls.read_text().split()[1:] == ["--what=idle"]

    project.crash()
    until(lambda: not inhibitor.holds())

    project.up()
    until(inhibitor.holds)
    project.acc("kill-all")
    until(lambda: not inhibitor.holds())


@pytest.mark.parametrize(
    ("records", "active"),
    [
        ([], False),
        ([QUEUED], True),
        ([HELD], False),
        ([CHECKING], True),
        ([CHECKING, PREPARE], False),
        ([CHECKING, NO_RUNTIME], False),
        ([replace(CHECKING, stage="deciding")], False),
        ([replace(CHECKING, stage="merging")], True),
        ([CHECKING, replace(PROJECT, kill_switch=True)], False),
        ([CHECKING, Project(config=Config(policies=PoliciesConfig(keep_awake=False)))], False),
    ],
)
def test_only_work_that_goes_on_without_the_owner_counts(records, active):
    assert any(keep_awake.KeepAwake().owed(state_with(*records))) == active


@pytest.mark.anyio
async def test_one_hold_spans_the_gaps_and_ends_after_the_work(bench, inhibitor, monkeypatch):
    monkeypatch.setattr(keep_awake, "LINGER", 1000)
    await bench.put(QUEUED)
    first = await asyncio.to_thread(until, inhibitor.holds)
    await bench.put(HELD)
    await bench.put(QUEUED)
    assert inhibitor.holds() == first

    monkeypatch.setattr(keep_awake, "LINGER", 0)
    await bench.put(HELD)

    await asyncio.to_thread(until, lambda: not inhibitor.holds())
    assert inhibitor.pids() == first
    assert not any(bench.service.owed(bench.state))


@pytest.mark.anyio
@pytest.mark.parametrize("why", ["Access denied", "No such file"])
async def test_one_that_is_refused_or_missing_is_not_tried_again(bench, inhibitor, caplog, why):
    inhibitor.does(f"echo {why}; exit 1") if "denied" in why else inhibitor.program.unlink()
    await bench.put(QUEUED)
    await asyncio.to_thread(until, lambda: caplog.messages)

    for _ in range(200):
        await bench.put(QUEUED)

    [warning] = caplog.messages
    assert why in warning


def test_each_system_has_its_own_inhibitor(monkeypatch):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "ubuntu:GNOME")
    assert [each[0] for each in host.inhibitors()] == ["systemd-inhibit", "gnome-session-inhibit"]
    monkeypatch.setattr(sys, "platform", "darwin")
    assert host.inhibitors() == [["caffeinate", "-i", "-w", str(os.getpid())]]
