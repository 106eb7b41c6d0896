"""Keeps the machine from idle sleep while work is active."""

import asyncio
import logging
from collections.abc import Iterator

from acc import helpers, host
from acc.core import decisions, merges, waiting
from acc.core.quoting import one_line
from acc.core.state import State
from acc.kernel import Job

logger = logging.getLogger(__name__)

# The run that woke us starts first, and a moment's work takes no hold at all.
LEAD = 1
# It bridges the gaps between runs, and lets the last notification out before the machine sleeps.
LINGER = 10


class KeepAwake:
    def __init__(self) -> None:
        self._holding = False

    def owed(self, state: State) -> Iterator[Job]:
        if state.project.kill_switch or not state.config.policies.keep_awake:
            return
        active = _is_active(state)
        if active or self._holding:
            yield Job("stay", "awake", None, self._hold)
        if self._holding and not active:
            yield Job("allow", "sleep", None, self._let_go)

    async def _hold(self) -> None:
        await asyncio.sleep(LEAD)
        self._holding = True
        try:
            async with asyncio.TaskGroup() as group:
                for command in host.inhibitors():
                    group.create_task(_inhibit(command))
                # One that is missing or refused is not tried again until the next spell of work.
                await asyncio.Future()
        finally:
            self._holding = False

    async def _let_go(self) -> None:
        await asyncio.sleep(LINGER)
        self._holding = False


async def _inhibit(command: list[str]) -> None:
    try:
        why = (await helpers.run(command, stdin=None)).output or "it ended"
    except OSError as error:
        why = str(error)
    logger.warning("%s is not keeping this machine awake: %s", command[0], one_line(why))


def _is_active(state: State) -> bool:
    """Whether anything goes on, or will, without the owner."""
    return bool(
        state.runs.live()
        or state.checks.live()
        or _is_proving(state)
        or any(waiting.will_start(state, each) for each in waiting.queued(state))
    )


def _is_proving(state: State) -> bool:
    """Between checks. A job that keeps failing, as when Docker is down, waits for the owner."""
    issues: set[str | None] = {
        each.issue
        for each in state.submissions.live()
        if each.stage == "checking" and not decisions.pending(state, each.id)
    }
    if merging := merges.next_in_queue(state):
        issues.add(merging.issue)
    return bool(issues and issues - {a.issue for a in state.alerts.live() if a.topic == "job"})
