"""Quality floors: an issue's labels can call for a stronger model."""

import re
from collections.abc import Iterable
from typing import get_args

from acc.core.config import AgentConfig, Config, Quality

LEVELS: tuple[Quality, ...] = get_args(Quality)
# Vendors' own words for their smallest and their largest models.
SMALL = frozenset({"haiku", "mini", "nano", "lite", "flash", "small"})
LARGE = frozenset({"opus", "pro", "ultra", "max"})


def of_model(model: str) -> Quality | None:
    words = set(re.split(r"[^a-z]+", model.lower()))
    if words & SMALL:
        return "low"
    return "high" if words & LARGE else "medium" if "sonnet" in words else None


def of_agent(agent: AgentConfig) -> Quality:
    return agent.quality or of_model(agent.model) or "medium"


def floor(config: Config, labels: Iterable[str]) -> tuple[str, Quality]:
    """The most demanding category that the labels put an issue in, with its floor."""
    worn = {label.casefold() for label in labels}
    floors = (
        (name, category.floor)
        for name, category in config.quality.items()
        if worn & {label.casefold() for label in (name, *category.labels)}
    )
    return max(floors, key=lambda each: LEVELS.index(each[1]), default=("", LEVELS[0]))


def is_below(level: Quality, floor: Quality) -> bool:
    return LEVELS.index(level) < LEVELS.index(floor)
