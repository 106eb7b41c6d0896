"""The ways to reach the owner. A failure is a Refusal that never holds a URL."""

import asyncio
import os
from importlib.util import find_spec
from typing import NamedTuple

from acc import helpers, host
from acc.core.config import NotificationsConfig
from acc.core.quoting import one_line
from acc.errors import Refusal
from acc.kernel import Egress, Notification

DESKTOP_TIMEOUT = 10


class Desktop:
    name = "desktop"

    async def send(self, notification: Notification) -> None:
        title, body, critical = notification
        command = host.notification(title, body, critical=critical)
        try:
            async with asyncio.timeout(DESKTOP_TIMEOUT):
                ended = await helpers.run(command)
        except TimeoutError:
            raise Refusal("no_desktop", f"{command[0]} did not answer.") from None
        except OSError as error:
            cause = f"{command[0]} could not be run: {error.strerror}."
            raise Refusal("no_desktop", cause, "Install it, if there is a desktop.") from None
        if ended.code:
            cause = f"{command[0]} failed: {one_line(ended.output) or ended.code}."
            raise Refusal("no_desktop", cause, "Run `acc up` in your desktop session.")


class Apprise(NamedTuple):
    variable: str
    egress: Egress

    @property
    def name(self) -> str:
        return f"${self.variable}"

    def require_set_up(self) -> None:
        if not find_spec("apprise"):
            remedy = "Run `pip install 'one-connect[notify]'`, then `acc reload`."
            raise self._refusal("Apprise is not installed.", remedy)
        if not os.environ.get(self.variable):
            raise self._refusal("It is not set.", "Set it, then run `acc down` and `acc up`.")

    async def send(self, notification: Notification) -> None:
        self.require_set_up()
        try:
            await self.egress.notify(os.environ[self.variable], notification)
        except Refusal as refusal:
            raise self._refusal(refusal.cause, refusal.remedy) from None

    def _refusal(self, cause: str, remedy: str) -> Refusal:
        return Refusal("not_notified", f"Notifications cannot reach {self.name}. {cause}", remedy)


Channel = Desktop | Apprise


def configured(config: NotificationsConfig, egress: Egress) -> list[Channel]:
    remote = [Apprise(variable, egress) for variable in dict.fromkeys(config.apprise_env)]
    return [Desktop(), *remote] if config.desktop else [*remote]
