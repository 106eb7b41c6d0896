"""Finds and ends every process of a run, in whatever group or session it has gone to."""

import signal
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from acc.runner.files import MARKER

# Killing repeats to catch what was forked meanwhile, but not for ever: some cannot be killed.
_ROUNDS = [(signal.SIGTERM, 0.6)] + [(signal.SIGKILL, 0.1)] * 50


def end(marker: str, parent: int | None, pause: Callable[[float], None]) -> None:
    """Ends what carries `marker`, what descends from that, and what descends from `parent`."""
    found: set[psutil.Process] = set()
    for number, patience in _ROUNDS:
        # One look can miss a process that forks and exits under it.
        found = _find(marker, parent, found) or _find(marker, parent, set())
        if not found:
            return
        for process in found:
            with suppress(psutil.Error):
                process.send_signal(number)  # psutil refuses if the pid has been reused
        deadline = time.monotonic() + patience
        while any(map(_lives, found)) and time.monotonic() < deadline:
            pause(0.01)


def _find(marker: str, parent: int | None, known: set[psutil.Process]) -> set[psutil.Process]:
    children: dict[int, list[psutil.Process]] = {}
    pending = []
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            children.setdefault(ppid := process.ppid(), []).append(process)
            if ppid == parent or process in known or process.environ().get(MARKER) == marker:
                pending.append(process)
    found = set()
    while pending:
        found.add(process := pending.pop())
        pending += children.pop(process.pid, [])
    return set(filter(_lives, found))


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        # A process whose main thread has ended shows as a zombie while its other threads run on.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    return False
