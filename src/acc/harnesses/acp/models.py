"""Which of an ACP agent's models to ask for."""

import re
from typing import Any, NamedTuple

from acc.core.models import VARIANTS
from acc.harnesses.acp.wire import items, text

NEWEST = "newest:"


class Menu(NamedTuple):
    current: str
    models: list[str]
    option: str
    """The session's setting that picks one. Empty where `session/set_model` does."""


def menu(session: Any) -> Menu:
    for option in items(session, "configOptions"):
        if text(option, "category") == "model":
            groups = (items(each, "options") or [each] for each in items(option, "options"))
            values = [text(each, "value") for group in groups for each in group]
            return Menu(text(option, "currentValue"), values, text(option, "id"))
    models = [text(each, "modelId") for each in items(session, "models", "availableModels")]
    return Menu(text(session, "models", "currentModelId"), models, "")


def choose(rule: str, models: list[str]) -> str | None:
    if not rule.startswith(NEWEST):
        # One that is not listed may exist all the same; the agent will say.
        return rule if rule in models else next((m for m in models if _name(m) == rule), rule)
    family = _words(rule.removeprefix(NEWEST))
    members = (m for m in models if family <= _words(m) and not (_words(m) - family) & VARIANTS)
    return max(members, key=lambda model: (_version(model), -len(model)), default=None)


def _name(model: str) -> str:
    """Cursor adds settings in brackets."""
    return model.partition("[")[0]


def _words(model: str) -> set[str]:
    return set(re.findall(r"[a-z]+|[0-9]+", _name(model).lower()))


def _version(model: str) -> list[int]:
    """Without dates and sizes."""
    return [int(n) for n in re.findall(r"(?<![0-9])[0-9]{1,2}(?![0-9b])", _name(model))]
