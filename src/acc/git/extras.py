"""What we put in a worktree besides its commit.

The note lies in the worktree's git dir, so it goes when the worktree does. The agent can write
there, so nothing that runs outside its sandbox may depend on it.
"""

from collections.abc import Container
from contextlib import suppress
from pathlib import Path

import msgspec

from acc.git.files import write

_FILE = "acc-extras.json"


class Extras(msgspec.Struct):
    setup: str = ""
    """The command that last succeeded here."""
    hooks: str = ""
    """The hook folder that it chose."""
    left: list[str] = []
    """The files and folders that it made, and that git does not ignore."""
    times: list[tuple[int, int]] = []
    """When each set-up began and ended, by the file system's clock. No agent ran in between."""
    copied: dict[str, int] = {}
    """Each copy's time of modification, for as long as nobody has edited it."""

    @property
    def paths(self) -> list[str]:
        return [*self.left, *self.copied]

    def save(self, git_dir: Path) -> None:
        write(git_dir / _FILE, msgspec.json.encode(self).decode())


def read(git_dir: Path) -> Extras:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        if (git_dir / _FILE).is_file():
            return msgspec.json.decode((git_dir / _FILE).read_bytes(), type=Extras)
    return Extras()


def covers(paths: Container[str], name: str) -> bool:
    """Whether `name` is one of `paths`, or lies below one."""
    while name and name not in paths:
        name = name.rpartition("/")[0]
    return bool(name)
