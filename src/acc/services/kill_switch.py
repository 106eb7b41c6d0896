"""The kill switch is a marker file, which works with no daemon. The log follows it."""

from pathlib import Path

from acc.core.base import OWNER
from acc.core.kill_switch import SetKillSwitch
from acc.kernel import Log
from acc.layout import set_marker


class KillSwitch:
    def __init__(self, log: Log, marker: Path) -> None:
        self._log = log
        self._marker = marker

    def set(self, engaged: bool) -> None:
        set_marker(self._marker, engaged)
        self.follow_marker()

    def follow_marker(self) -> None:
        self._log.execute(SetKillSwitch(self._marker.exists()), OWNER)
