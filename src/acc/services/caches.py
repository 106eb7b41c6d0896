"""Removes caches that nothing has used for a while."""

from acc.runtimes.cache import last_uses
from acc.services.sweep import DAY, Sweep

LIFE = 14 * DAY
# Not at once: the next run would fill the disk with them again.
LIFE_WHEN_LOW = DAY


async def remove_stale(sweep: Sweep) -> None:
    state, data = sweep.state, sweep.data
    life = LIFE_WHEN_LOW if state.project.disk_low else LIFE

    def in_use() -> bool:
        # Some package managers leave links into their cache, so resting work counts too.
        return bool(state.runs.live()) or any(each.runs for each in state.assignments.live())

    for path, used in last_uses(data.checks / "prepared").items():
        await sweep.discard("cache", path, at=used + life, unless=state.checks.live)
    if any(data.caches.glob("*")):
        used = max((run.ended or 0 for run in state.runs), default=0)
        await sweep.discard("cache", data.caches, at=used + life, unless=in_use)
