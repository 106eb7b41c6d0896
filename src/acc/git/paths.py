"""Paths that an agent may have had a hand in."""

import os
from pathlib import Path

from acc.errors import Refusal


def inside(root: Path, name: str) -> Path | None:
    """`root/name`, unless a link or a `..` would lead somewhere else. `root` is a real path."""
    path = root / name
    return path if path.is_relative_to(root) and os.path.realpath(path) == str(path) else None


def followed(root: Path, name: str) -> Path:
    """Where `root/name` really is. Its links may lead anywhere under `root`, a real path."""
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        cause = f"{name} is a link that leads out of the repository."
        raise Refusal("unsafe_path", cause, "Put the file or folder itself there.")
    return path
