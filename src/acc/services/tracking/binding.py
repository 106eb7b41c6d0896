"""The trackers in use: always the local one, and the outside one that the settings name."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from acc import plugins
from acc.core import checks
from acc.core.config import TrackerConfig
from acc.core.issues import Issue
from acc.core.outbox import FollowUp, TrackerWrite
from acc.kernel import Clock, Egress, Log
from acc.services.tracking.outlet import Outlet
from acc.trackers.protocol import Site, Tracker


class Outbox(Protocol):
    def issues(self) -> list[str]: ...

    def of(self, issue: str) -> dict[int, TrackerWrite]: ...

    def follow_ups(self) -> list[FollowUp]: ...

    def remove(self, ids: Iterable[int]) -> None: ...


class Binding:
    def __init__(self, log: Log, folder: Path, egress: Egress, clock: Clock) -> None:
        self._log = log
        self._site = Site(
            TrackerConfig(), folder, Outlet(egress), clock, self._local_prefix, self._hide
        )
        self._hidden: set[str] = set()
        self._taken: set[str] = set()
        self.local: Tracker = plugins.load("trackers", "local")(self._site)
        self.remote: Tracker | None = None
        self.version = ""
        """Changes with the tracker's settings, so that a job under the old ones ends."""

    @property
    def source(self) -> str:
        return self.remote.source if self.remote else ""

    def follow_settings(self) -> None:
        config = self._log.state.config.tracker
        if self.version != (version := checks.digest(config)):
            site = self._site._replace(config=config, prefix=self._remote_prefix)
            is_local = config.kind == "local"
            self.remote = None if is_local else plugins.load("trackers", config.kind)(site)
            self.version = version
        self._taken = {_prefix(each.id) for each in self._log.state.issues if not self.owns(each)}

    def owns(self, issue: Issue) -> bool:
        """Whether it is of the tracker that the settings name."""
        return (issue.link.source if issue.link else "") == self.source

    def free_key(self, key: str, also_taken: set[str]) -> str:
        """Another tracker's issues keep their keys, so the newcomers' must differ."""
        prefix, _, number = key.upper().rpartition("-")
        prefix = "".join(filter(str.isalnum, prefix.encode("ascii", "ignore").decode()))
        prefix = prefix if prefix[:1].isalpha() else f"T{prefix}"
        prefixes = itertools.chain([prefix], (f"{prefix}{n}" for n in itertools.count(2)))
        keys = (f"{p}-{int(number)}" for p in prefixes if p not in (*self._taken, self.local.short))
        return next(k for k in keys if k not in also_taken and not self._log.state.issues.get(k))

    def _local_prefix(self) -> str:
        own = self._log.state.config.project.key
        return self.local.short if self.remote or own in self._taken else own

    def _remote_prefix(self) -> str:
        own = self._log.state.config.project.key
        return self.remote.short if self.remote and own in self._taken else own

    def _hide(self, token: str) -> None:
        if token not in self._hidden:
            self._hidden.add(token)
            self._log.redactor.learn([token])


def _prefix(key: str) -> str:
    return key.rpartition("-")[0]
