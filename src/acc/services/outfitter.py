"""Makes a worktree fit to work in."""

from pathlib import Path

from acc.errors import Refusal
from acc.git.worktrees import Worktrees
from acc.kernel import Log
from acc.layout import DataFolder


class Outfitter:
    def __init__(self, log: Log, data: DataFolder, worktrees: Worktrees, folder: Path) -> None:
        self._log = log
        self.folder = folder

    async def learn_secrets(self) -> None:
        """Those in the files that the owner lists for copying."""

    async def problems(self) -> list[Refusal]:
        """For pre-flight: what would keep a worktree at the tip from working. Quick."""
        return []
