"""The tracking service on a real log and a fake tracker, with the test as its scheduler."""

import asyncio

import msgspec

from acc.core.base import OWNER
from acc.core.changes import ChangeArrived, RecordArrivals
from acc.core.config import TrackerConfig
from acc.core.dispatch import Assign
from acc.errors import Refusal
from acc.services.tracking.service import Tracking


class Office:
    def __init__(self, story, bench):
        self.story, self.bench, self.fake = story, bench, bench.fake
        self.state, self.key = story.state, bench.fake.key
        story.time = bench.clock.now()
        self.settings = self.fake.settings() | {"live": True}
        self.others = {}
        self.tracking = None
        self.restart()

    def restart(self):
        log, bench = self.story.log, self.bench
        self.tracking = Tracking(
            log,
            bench.clock,
            log.outbox,
            bench.egress,
            None,
            bench.folder,
            "p",
            lambda: asyncio.sleep(0),
        )
        log.listeners[:] = [self.tracking.courier.notice]
        self.configure()

    def configure(self, **settings):
        self.settings |= settings
        self.story.configure(tracker=msgspec.convert(self.settings, TrackerConfig), **self.others)
        self.tracking.follow_settings()

    def work(self, kind):
        """One try at each job. Returns the failures."""
        failures = []
        for job in [job for job in self.tracking.owed(self.state) if job.kind == kind]:
            try:
                self.bench.run(job.work())
            except Refusal as refusal:
                failures.append(refusal)
        self.bench.clock.skipped += 2
        return failures

    def poll(self):
        self.tracking.poller.ask()
        assert not self.work("poll")

    def deliver(self):
        assert not self.work("deliver")

    def sync(self):
        self.deliver()
        self.poll()

    def imported(self, title="Do it", *more, **options):
        number = self.fake.add(title, *more, **options)
        self.poll()
        return self.key(number)

    def add(self, draft):
        return self.bench.run(self.tracking.filing.add(draft, OWNER))

    def edit(self, key, **changes):
        return self.bench.run(self.tracking.filing.edit(key, changes, OWNER))

    def assign(self, key):
        self.story.owner(Assign(key, "a"))

    def verified(self, key):
        story = self.story
        self.assign(key)
        story.hand_off(key)
        story.prove(key)
        story.review(dict.fromkeys(range(1, len(story.issue(key).criteria) + 1), True), key)
        story.merge(key)

    def arrives(self, key):
        change = self.state.issues[key].submission
        self.story.log.execute(RecordArrivals([ChangeArrived(change, "upstream", (), False)]))

    def alerts(self):
        return {alert.topic: alert for alert in self.state.alerts.live()}
