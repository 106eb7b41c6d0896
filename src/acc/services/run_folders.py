"""Keeps the runs' folders small: removes temp files, and prunes logs to the cap."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from acc import trash
from acc.core.cleanup import Removed
from acc.core.runs import Run
from acc.core.state import State
from acc.git.files import on_disk
from acc.git.threads import in_thread
from acc.runner import files
from acc.services.sweep import Sweep

# Every reader shows a line that is not JSON as it is.
MARKER = b"(pruned to keep the logs within cleanup.max_logs_mb)\n"
_TEMP = "tmp"
_KEPT = (files.CLAIM, files.EXIT)  # `acc kill-all` reads these


class Size(NamedTuple):
    total: int
    prunable: int


class RunFolders:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Those of closed issues no longer grow, so they are measured once.
        self._settled: dict[str, Size] = {}

    async def remove_temp_files(self, sweep: Sweep) -> None:
        for id in await in_thread(self._with_temp_files):
            if (run := sweep.state.runs.get(id)) and run.ended is not None:
                path = self._folder / id / _TEMP
                await sweep.discard("scratch", path, id, at=run.ended + sweep.keep)

    async def prune_logs(self, sweep: Sweep) -> None:
        state = sweep.state
        closed = [run.id for run in state.runs if _is_closed(state, run)]
        sizes = await in_thread(self._measure)
        self._settled = {id: sizes[id] for id in closed if id in sizes}
        excess = sum(size.total for size in sizes.values())
        excess -= state.config.cleanup.max_logs_mb * 10**6
        for id in [id for id, size in self._settled.items() if size.prunable]:
            if excess <= 0:
                break
            if _is_closed(state, state.runs[id]) and sweep.is_due("logs", id):
                with sweep.trying("logs", id, id):
                    if not sweep.dry_run:
                        del self._settled[id]
                        await on_disk(_prune, self._folder / id)
                    excess -= sizes[id].prunable
                    sweep.note(id, Removed("logs", id, sizes[id].prunable))
        if excess > 0 and sizes.keys() - closed:
            sweep.skip("logs", "runs", "they are over the cap, but those of open issues stay")

    def _with_temp_files(self) -> list[str]:
        ids = os.listdir(self._folder)
        return sorted(id for id in ids if os.path.lexists(f"{self._folder}/{id}/{_TEMP}"))

    def _measure(self) -> dict[str, Size]:
        ids = os.listdir(self._folder)
        return {id: self._settled.get(id) or _size(self._folder / id) for id in ids}


def _is_closed(state: State, run: Run) -> bool:
    issue = state.issues[run.issue]
    return not run.live and (issue.landed or issue.state == "canceled")


def _size(folder: Path) -> Size:
    logs = _logs(folder)
    total = sum(logs.values())
    return Size(total, total - sum(_left_of(name, size) for name, size in logs.items()))


def _prune(folder: Path) -> None:
    for name, size in _logs(folder).items():
        left = _left_of(name, size)
        if 0 < left < size:
            with open(name, "r+b") as file:  # in place, which a full disk allows
                file.write(MARKER)
                file.truncate()
        elif left < size:
            os.unlink(name)


def _logs(folder: Path) -> dict[str, int]:
    """Regular files only: opening a FIFO would wait for ever."""
    names = set(os.listdir(folder)) - {_TEMP} if folder.is_dir() else ()
    found = (each for name in names for each in trash.contents(f"{folder}/{name}"))
    return {name: status.st_size for name, status in found if stat.S_ISREG(status.st_mode)}


def _left_of(name: str, size: int) -> int:
    if os.path.basename(name) in _KEPT:
        return size
    return min(size, len(MARKER)) if name.endswith((files.STDOUT, ".log")) else 0
