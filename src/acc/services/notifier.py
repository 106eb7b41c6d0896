"""Tells the owner what needs them, once on each channel."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import msgspec

from acc.core.state import State
from acc.errors import Refusal
from acc.kernel import Clock, Egress, Job, Log, Notification
from acc.layout import DataFolder, write_private
from acc.services import channels, needs
from acc.services.channels import Apprise, Channel
from acc.services.needs import Need

KIND = "notify"
TRIAL = Need(None, "This is a test. What needs you will come this way.", "")


class Notifier:
    def __init__(
        self, log: Log, clock: Clock, data: DataFolder, egress: Egress, project: str
    ) -> None:
        self._log = log
        self._clock = clock
        self._egress = egress
        self._project = project
        self._file = data.path / "notified.json"
        self._told: defaultdict[str, set[str]] = defaultdict(set)
        with suppress(OSError, msgspec.DecodeError):
            self._told |= msgspec.json.decode(self._file.read_bytes(), type=dict[str, set[str]])
        self._lasted: set[str] = set()
        # Channels that are set up and not sending. A faulty set-up is reported before it is needed.
        self._at_rest: set[str] = set()

    def owed(self, state: State) -> Iterator[Job]:
        if not (ways := self._channels()):
            return
        current = needs.current(state)
        if self._lasted.union(*self._told.values()) - current.keys():
            yield Job("forget", "notifications", None, self._forget)
        waiting: dict[str, Need] = {}
        for channel in ways:
            news = self._news(channel, current)
            waiting |= {name: need for name, need in news.items() if not self._is_due(name, need)}
            if channel.name not in self._at_rest or news.keys() - waiting.keys():
                yield Job(KIND, channel.name, None, partial(self._tell, channel))
        for name, need in waiting.items():
            yield Job("settle", name, need.issue, partial(self._wait, name, need.patience))

    async def try_out(self) -> dict[str, Refusal | None]:
        """Send a test on every channel, and say what stood in the way."""

        async def attempt(channel: Channel) -> tuple[str, Refusal | None]:
            try:
                await channel.send(self._worded([TRIAL]))
            except Refusal as refusal:
                return channel.name, refusal
            return channel.name, None

        if not (ways := self._channels()):
            remedy = "Set `desktop` or `apprise_env` under [notifications], then `acc reload`."
            raise Refusal("no_channels", "Notifications are turned off.", remedy)
        return dict(await asyncio.gather(*map(attempt, ways)))

    def _channels(self) -> list[Channel]:
        return channels.configured(self._log.state.config.notifications, self._egress)

    def _news(self, channel: Channel, current: dict[str, Need]) -> dict[str, Need]:
        told, own_failure = self._told[channel.name], f"{KIND} {channel.name}"
        return {n: need for n, need in current.items() if n not in told and need.job != own_failure}

    def _is_due(self, name: str, need: Need) -> bool:
        return name in self._lasted or not need.patience

    async def _wait(self, name: str, seconds: float) -> None:
        await self._clock.sleep(seconds)
        self._lasted.add(name)

    async def _tell(self, channel: Channel) -> None:
        """A Refusal gets the scheduler's alert and retries."""
        if isinstance(channel, Apprise):
            channel.require_set_up()
        news = self._news(channel, needs.current(self._log.state))
        if due := {name for name, need in news.items() if self._is_due(name, need)}:
            # The rest of a burst goes along.
            news = {name: need for name, need in news.items() if name in due or not need.job}
            await self._send(channel, self._worded(list(news.values())))
            self._told[channel.name] |= news.keys()
            self._save()
        self._at_rest.add(channel.name)

    async def _send(self, channel: Channel, notification: Notification) -> None:
        self._at_rest.discard(channel.name)
        try:
            await channel.send(notification)
        except Refusal:
            # Many machines have no desktop, and that is no fault.
            if isinstance(channel, Apprise):
                raise
        finally:
            self._at_rest.add(channel.name)

    async def _forget(self) -> None:
        current = needs.current(self._log.state).keys()
        for names in (self._lasted, *self._told.values()):
            names.intersection_update(current)
        self._save()

    def _worded(self, news: list[Need]) -> Notification:
        return needs.notification(self._project, news, self._log.redactor.text)

    def _save(self) -> None:
        # With the disk full, the worst is a repeat after a restart.
        with suppress(OSError):
            write_private(self._file, msgspec.json.encode(self._told).decode())
