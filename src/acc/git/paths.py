"""Paths that an agent may have had a hand in."""

import os
from pathlib import Path


def inside(root: Path, name: str) -> Path | None:
    """`root/name`, unless a link or a `..` would lead somewhere else. `root` is a real path."""
    path = root / name
    return path if path.is_relative_to(root) and os.path.realpath(path) == str(path) else None
