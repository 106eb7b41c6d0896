"""A tracker's adapter on its own, with the real egress, and a clock whose waits take no time."""

import asyncio
import time
from contextlib import contextmanager

import msgspec

from acc import plugins
from acc.core.config import TrackerConfig
from acc.egress import HttpEgress
from acc.trackers.protocol import Site


class QuickClock:
    def __init__(self):
        self.skipped = 0

    def now(self):
        return time.time() + self.skipped

    uptime = now

    async def sleep(self, seconds):
        self.skipped += max(seconds, 0)
        await asyncio.sleep(0)


class Bench:
    """Calls the adapter's methods, and waits for them: `bench.changes("")`."""

    def __init__(self, runner, fake, folder):
        self.run, self.fake, self.folder = runner.run, fake, folder
        self.clock, self.egress, self.hidden = QuickClock(), HttpEgress(), set()
        fake.now = self.clock.now
        self.restart()

    def restart(self, **settings):
        """As a new process would have it."""
        config = msgspec.convert(self.fake.settings() | settings, TrackerConfig)
        site = Site(config, self.folder, self.egress, self.clock, lambda: "ACC", self.hidden.add)
        self.tracker = plugins.load("trackers", config.kind)(site)

    def __getattr__(self, name):
        return lambda *arguments: self.run(getattr(self.tracker, name)(*arguments))

    def poll(self, cursor=""):
        """Every page: the tickets by key, and the cursor."""
        found, more = {}, True
        while more:
            tickets, cursor, more = self.changes(cursor)
            found |= {ticket.key: ticket for ticket in tickets}
        return found, cursor

    def ticket(self, number):
        return self.poll()[0][self.fake.key(number)]


@contextmanager
def bench_for(fake, folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))  # so that no `gh` of this machine is asked
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv(fake.TOKEN_ENV, fake.token)
    with fake, asyncio.Runner() as runner:
        bench = Bench(runner, fake, folder)
        yield bench
        runner.run(bench.egress.close())
