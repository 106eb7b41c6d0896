"""Find harnesses, runtimes and trackers. The built-in ones register as any package's would."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

Group = Literal["harnesses", "runtimes", "trackers"]


@cache
def installed(group: Group) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=f"acc.{group}")}


def load(group: Group, name: str) -> Any:
    return installed(group)[name].load()
