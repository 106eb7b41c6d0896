"""Records who was turned away, at a rate that cannot flood a log that nobody can prune."""

from acc.core.base import ENGINE, Actor
from acc.core.refusals import RecordRefusal
from acc.kernel import Clock, Log

MOST_AN_HOUR = 30


class Refusals:
    def __init__(self, log: Log, clock: Clock) -> None:
        self._log = log
        self._clock = clock
        self._recent: list[tuple[float, Actor | None]] = []

    def record(self, actor: Actor | None, what: str, *, as_owner: bool = False) -> None:
        """`actor` is None for a caller with no valid token. Each caller has its own allowance."""
        now = self._clock.now()
        self._recent = [each for each in self._recent if now - each[0] < 3600]
        if sum(caller == actor for _, caller in self._recent) < MOST_AN_HOUR:
            self._recent.append((now, actor))
            what = what if actor else f"{what}, with no valid token"
            self._log.execute(RecordRefusal(what, as_owner), actor or ENGINE)
