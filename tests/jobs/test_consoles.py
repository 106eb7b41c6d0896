"""What consoles and agent cards are sent, and what a client that does not read costs."""

import asyncio
import contextlib
import itertools
import json
import sys
from pathlib import Path
from unittest.mock import ANY

import psutil
import pytest
from websockets.sync.client import connect

from acc.core.transcript import FileEdited, Message, Output, Question, ToolCalled
from acc.services.activity import Activities, Activity
from tests.support import acp_agent
from tests.support.project import PATIENCE, until


def socket(project, path, **options):
    url = f"ws://127.0.0.1:{project.data.address().port}/api{path}"
    return connect(url, proxy=None, additional_headers=project.headers, max_size=None, **options)


def stalled(project, path):
    """It stops reading from the network once it holds a message or two."""
    return socket(project, path, max_queue=1, ping_interval=None, close_timeout=0)


def receive(connection):
    return json.loads(connection.recv(timeout=PATIENCE))


def test_a_console_gets_diffs_tests_and_questions_and_the_log_does_not(project):
    script = """
        agent.write("src/long.txt", "herons\\n" * 30)
        agent.run("echo '1 failed, 2 passed in 0.10s'")
        agent.call("ask_human", question="Which port?\\nAny will do.")
        agent.finish("Waiting.")
    """
    project.agent("dev", script).up().start()
    project.asks("question")

    with socket(project, "/runs/R1/socket") as console:
        entries = [entry for batch in console for entry in json.loads(batch)]

    after = {first["type"]: second for first, second in itertools.pairwise(entries)}
    assert after["edit"] == {
        "type": "patch",
        "path": str(project.data.path / "worktrees/repo/dev-ACC-1/src/long.txt"),
        "diff": "@@ -0,0 +1,30 @@\n" + "+herons\n" * 30,
    }
    assert after["command"] == {"type": "tests", "passed": 2, "failed": 1, "skipped": 0}
    assert after["tests"] == {"type": "question", "text": "Which port?\nAny will do."}
    shown = project.text("logs", "R1")
    assert "    +herons\n    (11 more lines; --json has them)\n" in shown
    assert "Asks you: Which port?\nAny will do.\n" in shown
    log = project.text("events", "--json")
    assert "long.txt" in log and '"patch"' not in log and '"tests"' not in log


def test_an_acp_console_shows_what_we_sent_once_in_its_place_and_redacted(project):
    secret = "made-up-value-of-a-key"
    project.env["SOME_KEY"] = secret
    project.commit(
        {
            "AGENTS.md": f"The key is {secret}.\n",
            "check.sh": 'until [ -e "$HOME/go" ]; do sleep 0.02; done\n',
        }
    )
    command = [sys.executable, "-I", acp_agent.__file__]
    agent = {"harness": "acp", "command": command, "unsandboxed": True, "env": ["SOME_KEY"]}
    project.config["agents"]["dev"] = agent
    project.up().start("The title")
    until(lambda: project.get("/state")["runs"] and project.said("R1", "user"))
    project.acc("say", "R1", "Mind the gap")
    project.crash()
    inbox = project.data.runs / "R1/inbox.jsonl"
    inbox.write_bytes(inbox.read_bytes() * 2 + b'{"id":"to')  # a replay, and a torn line
    project.up()

    with socket(project, "/runs/R1/socket") as console:
        project.open_gate("go")
        live = [entry for batch in console for entry in json.loads(batch)]

    assert live == project.lines("logs", "R1")
    story = [e.get("speaker", e["type"]) for e in live if e["type"] in ("message", "command")]
    assert story == ["user", "command", "command", "message"] * 2
    first, second = project.said("R1", "user")
    assert "The title" in first and "The key is [redacted]" in first and "Mind the gap" in second


def test_activity_follows_each_live_run(project):
    script = """
        agent.say("Looking around.\\nThen more.")
        wait_for("run")
        agent.run("sh gate.sh")
        agent.write("src/new.txt", "new")
        sys.stdin.read()
    """
    project.commit({"gate.sh": 'until [ -e "$HOME/edit" ]; do sleep 0.02; done\n'})
    project.agent("dev", script).up()

    with socket(project, "/activity/socket") as connection:
        assert receive(connection) == {}
        project.start()
        first = receive(connection)
        assert first == {"R1": {"text": "Looking around.", "kind": "message", "at": ANY}}
        assert project.get("/runs/R1")["started"] <= first["R1"]["at"] <= project.now()
        with socket(project, "/activity/socket") as late:
            assert receive(late) == first
        project.open_gate("run")
        assert receive(connection) == {"R1": {"text": "sh gate.sh", "kind": "command", "at": ANY}}
        project.open_gate("edit")
        assert receive(connection) == {"R1": {"text": "src/new.txt", "kind": "edit", "at": ANY}}
        project.acc("stop", "R1")
        assert receive(connection) == {}


class StillClock:
    def __init__(self):
        self.slept = []

    def now(self):
        return 7.0

    async def sleep(self, seconds):
        self.slept.append(seconds)


@pytest.mark.parametrize(
    ("entry", "text", "kind"),
    [
        (Message("\n" + "word " * 100), ("word " * 28)[:139] + "…", "message"),
        (Question("Which?\nSay."), "Which?", "message"),
        (ToolCalled("shell", "cd /w/src\nmake", "command"), "cd src make", "command"),
        (ToolCalled("apply_patch", "/w/a\n/wide/b", "edit"), "a, /wide/b", "edit"),
        (ToolCalled("Read", "/w/a", "read"), "Read a", "tool"),
        (ToolCalled("mcp__acc__post_handoff", "{}"), "post_handoff", "tool"),
        (ToolCalled("other", "A title\n{}"), "A title", "tool"),
    ],
)
def test_activity_is_the_last_thing_that_the_agent_began(entry, text, kind):
    activities = Activities(StillClock())
    later = [FileEdited("/w/a"), Output("noise"), Message("Go on", "user"), Message(" \n")]

    activities.hear("R1", [Message("Earlier"), entry, *later], Path("/w"))

    assert asyncio.run(anext(activities.follow())) == {"R1": Activity(text, kind, 7.0)}


def test_activity_pauses_after_each_message_queues_nothing_and_rests_when_idle():
    async def story():
        activities = Activities(clock := StillClock())
        maps = activities.follow()
        assert await anext(maps) == {}
        for number in range(100):
            activities.hear("R1", [Message(str(number))], Path("/w"))
        assert await anext(maps) == {"R1": Activity("99", "message", 7.0)}
        activities.hear("R2", [Message("Brief")], Path("/w"))
        activities.forget("R2")
        waiting = asyncio.ensure_future(anext(maps))
        for _ in range(100):
            await asyncio.sleep(0)
        assert not waiting.done() and clock.slept == [0.25, 0.25]
        activities.forget("R1")
        assert await waiting == {}

    asyncio.run(story())


@pytest.mark.cold
def test_consoles_that_do_not_read_hold_no_transcript_in_memory(project):
    script = """
        line = json.dumps({"type": "assistant", "message": {"content": "word " * 60}})
        sys.stdout.write(f"{line}\\n" * 100_000)
        agent.finish("Done.")
    """

    def messages(connection):
        return sum(e["type"] == "message" for batch in connection for e in json.loads(batch))

    project.agent("dev", script).up().start()
    until(lambda: project.get("/state")["runs"])
    project.get("/runs/R1?wait=true")
    daemon = psutil.Process(project.data.address().pid)
    before = daemon.memory_info().rss

    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(stalled(project, "/runs/R1/socket")) for _ in range(4)]
        # Readers take turns. So once this one is through, any that nothing held back is too.
        with socket(project, "/runs/R1/socket") as quick:
            assert messages(quick) == 100_002

        assert daemon.memory_info().rss - before < 25e6, "each transcript is 33 MB"
        assert project.get("/status")["pid"] == daemon.pid
        assert messages(slow[0]) == 100_002


def test_a_mirror_that_does_not_read_has_nothing_queued_for_it(project):
    project.agent("dev", "agent.say('here'); sys.stdin.read()").up().start()
    project.hears("R1")

    with stalled(project, "/socket") as slow:
        # A run's record holds all that it was told, so these changes come to 100 MB and more.
        for number in range(100):
            message = {"run": "R1", "text": f"{number} " + "word " * 3900}
            project.api("POST", "/api/commands/send_message", json=message).raise_for_status()
        until(lambda: not project.get("/runs/R1")["mail"])
        seq, updates = project.get("/state")["seq"], [receive(slow)]
        while updates[-1]["seq"] < seq:
            updates.append(receive(slow))

    assert len(updates) < 70, "only what the system's buffers held, and then all the rest as one"
    assert (
        len([u for u in updates if "runs" in u["records"]][-1]["records"]["runs"][0]["told"]) >= 100
    )
