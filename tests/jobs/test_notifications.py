import asyncio
import json
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from acc import host
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.base import OWNER
from acc.core.config import Config, NotificationsConfig
from acc.core.decisions import Expire
from acc.core.project import Configure
from acc.core.strays import ReportBranch
from acc.egress import HttpEgress
from acc.engine import Engine
from acc.layout import DataFolder
from acc.services.needs import JOB_PATIENCE, SETTLE
from acc.services.notifier import Notifier
from acc.services.scheduler import Scheduler
from tests.support.project import until

pytestmark = pytest.mark.anyio

TIP = "a" * 40
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


class Desktop:
    """A stand-in for notify-send."""

    def __init__(self, folder):
        self.program, self.calls = folder / "bin/notify-send", folder / "calls"
        self.program.parent.mkdir()
        self.calls.touch()
        self.program.write_text(f"#!/bin/sh\nprintf '%s\\0' \"$@\" >> '{self.calls}'\n")
        self.program.chmod(0o755)

    def shown(self):
        words = self.calls.read_text().split("\0")[:-1]
        return [words[start : start + 5] for start in range(0, len(words) - 4, 5)]

    def headlines(self):
        return [call[-1].splitlines()[0] for call in self.shown()]


class Service(ThreadingHTTPServer):
    """Takes what Apprise sends to a json:// URL."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.got = []
        self.down = set()

    def url(self, name):
        return f"json://127.0.0.1:{self.server_port}/s3cret/{name}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = self.path.rpartition("/")[2]
        if name not in self.server.down:
            self.server.got.append((name, sent["message"]))
        self.send_response(500 if name in self.server.down else 200)
        self.end_headers()


class StillClock:
    def __init__(self):
        self.time = 0.0
        self.sleepers = {}

    def now(self):
        return self.time

    async def sleep(self, seconds):
        woken = asyncio.Event()
        self.sleepers[woken] = self.time + seconds
        try:
            await woken.wait()
        finally:
            del self.sleepers[woken]


class Bench:
    """The notifier with a real log and scheduler, on a clock that moves only when told."""

    def __init__(self, folder):
        self.data = DataFolder(folder)
        self.clock = StillClock()
        self.engine = Engine(self.data.database, self.clock)
        self.task = None

    async def start(self, **settings):
        """A second call is a restart."""
        await self.stop()
        self.engine.execute(
            Configure(Config(notifications=NotificationsConfig(**settings)), TIP), OWNER
        )
        self.notifier = Notifier(self.engine, self.clock, self.data, HttpEgress(), "shop")
        scheduler = Scheduler(self.engine, self.clock, [self.notifier], before=lambda: None)
        self.engine.listeners = [lambda _: scheduler.poke()]
        self.task = asyncio.create_task(scheduler.run())
        await self.rest()

    async def stop(self):
        if self.task:
            self.task.cancel()
            await asyncio.wait([self.task])

    def jobs(self):
        return list(self.notifier.owed(self.engine.state))

    async def rest(self):
        """Until every job waits for the clock."""
        while True:
            for _ in range(20):
                await asyncio.sleep(0)
            if len(self.jobs()) == len(self.clock.sleepers):
                return
            await asyncio.sleep(0.01)

    async def skip(self, seconds):
        self.clock.time += seconds
        for woken, end in self.clock.sleepers.items():
            if end <= self.clock.time:
                woken.set()
        await self.rest()

    async def do(self, command):
        self.engine.execute(command)
        await self.rest()

    async def alert(self, title, topic="run", subject=None, **more):
        await self.do(RaiseAlert(topic, subject or title, None, title, **more))

    def alerts(self):
        return [f"{alert.title} {alert.remedy}" for alert in self.engine.state.alerts.live()]


@pytest.fixture
def anyio_backend():
    return "asyncio", {"use_uvloop": True}


@pytest.fixture
def desktop(tmp_path):
    return Desktop(tmp_path)


@pytest.fixture
def service():
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


@pytest.fixture
async def bench(tmp_path, desktop, monkeypatch):
    monkeypatch.setenv("PATH", str(desktop.program.parent))
    monkeypatch.setenv("no_proxy", "*")
    bench = Bench(tmp_path)
    with closing(bench.engine):
        yield bench
        await bench.stop()


def test_a_decision_reaches_the_owner_and_acc_notify_tries_each_channel(project, desktop, service):
    project.env["PATH"] = f"{desktop.program.parent}:{project.env['PATH']}"
    project.env |= {"PHONE": service.url("phone"), "TYPO": "no-such-scheme://s3cret"}
    project.config["notifications"] = {"desktop": True, "apprise_env": ["PHONE"]}
    project.agent("dev", "work()").fake_clock().up().start("Fix the login")
    id = project.asks("review")["id"]

    until(lambda: (desktop.shown() and service.got) or project.skip(SETTLE))

    [[*options, title, body]] = desktop.shown()
    assert options == ["--app-name=One Connect", "--urgency=normal", "--"]
    assert title == "One Connect: repo"
    assert body.startswith("ACC-1: Review ")
    assert f"Fix the login\nAnswer with `acc decide {id} approve|reject`." in body
    assert service.got == [("phone", body)]

    project.config["notifications"]["apprise_env"] += ["TYPO"]
    project.reload()
    tried = project.run("notify")

    assert tried.returncode == 1
    assert [line.split()[:2] for line in tried.stdout.splitlines()] == [
        ["desktop", "ok"],
        ["$PHONE", "ok"],
        ["$TYPO", "failed"],
    ]
    assert "This is a test" in desktop.headlines()[1]
    assert "This is a test" in service.got[1][1]
    assert "does not accept the URL" in project.asks("alert", None)["title"]
    project.crash()
    assert not any(b"s3cret" in content for content in project.written().values())


async def test_a_burst_is_one_message_without_what_cleared_at_once(bench, desktop):
    await bench.start()
    for title in ("gone", "one", "two", "three", "four", "five", "six"):
        await bench.alert(title)
    await bench.do(ClearAlert("run", "gone"))
    await bench.skip(SETTLE - 1)
    assert desktop.shown() == []

    await bench.skip(1)

    [call] = desktop.shown()
    assert call[-1] == "one\ntwo\nthree\nfour\n… and 2 more\nSee `acc inbox`."
    assert bench.jobs() == []


async def test_what_mends_itself_is_not_sent(bench, desktop):
    await bench.start()
    await bench.alert("clash", "conflict")
    await bench.alert("strayed", "scope")
    assert bench.jobs() == []
    await bench.alert("brief")
    await bench.do(ClearAlert("run", "brief"))
    await bench.skip(JOB_PATIENCE)
    assert desktop.shown() == []


async def test_what_is_critical_goes_at_once(bench, desktop):
    await bench.start()
    await bench.alert("main moved", critical=True)
    assert desktop.headlines() == ["main moved"]
    assert "--urgency=critical" in desktop.shown()[0]


async def test_a_new_wording_or_a_reissue_is_no_news_but_a_recurrence_is(bench, desktop):
    await bench.start()
    await bench.alert("failed", subject="R1")
    await bench.do(ReportBranch("b" * 40, TIP))
    await bench.skip(SETTLE)
    assert len(desktop.shown()) == 1

    await bench.alert("failed, in other words", subject="R1")
    await bench.skip(bench.engine.state.config.policies.decision_ttl)
    await bench.do(Expire("D1"))
    await bench.skip(SETTLE)
    assert [decision.id for decision in bench.engine.state.decisions.live()] == ["D2"]
    assert len(desktop.shown()) == 1

    await bench.do(ReportBranch(TIP, TIP))
    await bench.do(ReportBranch("b" * 40, TIP))
    await bench.skip(SETTLE)
    assert "acc decide D3" in desktop.shown()[1][-1]


async def test_a_restart_repeats_nothing_and_loses_nothing(bench, desktop):
    await bench.start()
    await bench.alert("sent")
    await bench.skip(SETTLE)
    await bench.alert("not yet")

    await bench.start()
    await bench.skip(SETTLE)

    assert desktop.headlines() == ["sent", "not yet"]


async def test_other_peoples_words_stay_text(bench, desktop, service, monkeypatch):
    monkeypatch.setenv("CHAT", service.url("chat"))
    await bench.start(apprise_env=("CHAT",))
    await bench.alert(f"--icon=x <b>@here</b> \\074 \0\x1b {TOKEN}\nmore", critical=True)

    [shown], [(_, sent)] = desktop.headlines(), service.got
    assert shown.startswith("--icon=x &lt;b&gt;@here&lt;/b&gt; \\\\074 \ufffd\ufffd ")
    assert shown.endswith(" more")
    assert "here" in sent
    assert not set(sent) & set("<>@")
    assert TOKEN not in shown + sent


def test_on_macos_the_words_are_no_part_of_the_script(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    words = ["-e title", '" & (do shell script "true") & "']
    command = host.notification(*words, critical=False)
    assert command[0] == "osascript"
    assert command[-3:] == ["--", *words]
    assert command[:-2] == host.notification("a", "b", critical=False)[:-2]


@pytest.mark.parametrize("program", [None, "#!/bin/sh\necho No bus; exit 1\n"])
async def test_a_machine_with_no_desktop_is_silent(bench, desktop, program):
    desktop.program.write_text(program) if program else desktop.program.unlink()
    await bench.start()
    await bench.alert("failed", critical=True)

    assert bench.alerts() == ["failed "]
    assert bench.jobs() == []
    assert "notify-send" in (await bench.notifier.try_out())["desktop"].cause


async def test_a_failing_url_holds_up_no_other_and_is_tried_again(
    bench, desktop, service, monkeypatch
):
    for name in ("FLAKY", "GOOD"):
        monkeypatch.setenv(name, service.url(name))
    service.down = {"FLAKY"}
    await bench.start(apprise_env=("FLAKY", "GOOD"))
    await bench.alert("failed", critical=True)

    assert desktop.headlines() == ["failed"]
    assert [name for name, _ in service.got] == ["GOOD"]
    [_, alert] = bench.alerts()
    assert "$FLAKY" in alert
    assert "s3cret" not in alert

    service.down = set()
    await bench.skip(30)

    assert service.got[1:] == [("FLAKY", "failed\nSee `acc inbox`.")]
    assert bench.alerts() == ["failed "]
    assert bench.jobs() == []


async def test_a_faulty_set_up_is_an_alert_and_a_lasting_one_is_sent(bench, desktop, monkeypatch):
    monkeypatch.delenv("PHONE", raising=False)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "apprise", None)
        await bench.start(apprise_env=("PHONE",))
    [alert] = bench.alerts()
    assert "one-connect[notify]" in alert

    await bench.alert("failed")
    await bench.skip(JOB_PATIENCE - 1)
    assert [call[-1] for call in desktop.shown()] == ["failed\nSee `acc inbox`."]
    await bench.skip(1)
    assert desktop.headlines()[1:] == ["Notifications cannot reach $PHONE. It is not set."]

    await bench.start()
    assert bench.alerts() == ["failed "]


async def test_a_variable_holds_one_url(bench, service, monkeypatch):
    monkeypatch.setenv("BOTH", f"{service.url('a')}, {service.url('b')}")
    await bench.start(desktop=False, apprise_env=("BOTH",))

    assert "several URLs" in (await bench.notifier.try_out())["$BOTH"].cause
    assert service.got == []
