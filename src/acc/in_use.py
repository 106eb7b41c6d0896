"""The `[project]` settings that an engine has used, noted where `acc init` can read them."""

from contextlib import suppress
from pathlib import Path

import msgspec

from acc.core.config import ProjectConfig
from acc.layout import DataFolder, write_private


def note(data: DataFolder, project: ProjectConfig) -> None:
    if read(data) != project:
        with suppress(OSError):  # A full disk must not keep the engine from starting.
            write_private(_path(data), msgspec.json.encode(project).decode())


def read(data: DataFolder) -> ProjectConfig | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(_path(data).read_bytes(), type=ProjectConfig)
    return None


def _path(data: DataFolder) -> Path:
    return data.path / "in-use.json"
