from types import SimpleNamespace

import pytest

from acc.core import models
from acc.core.base import ENGINE, Context
from acc.core.config import AgentConfig, Config
from acc.core.project import Project
from acc.core.state import State


@pytest.mark.parametrize(
    ("rule", "resolved", "served", "alerts"),
    [
        ("", "big-2", "big-2-20260101", False),
        ("", "big-2", "small-1", True),
        ("sonnet[1m]", "claude-sonnet-5-6[1m]", "claude-sonnet-5-6", False),
        ("claude-sonnet-4-0", "claude-sonnet-4-0", "claude-sonnet-4-20250514", False),
        ("opusplan", "claude-opus-5-6", "claude-sonnet-5-6", False),
        ("auto-gemini-2.5", "auto-gemini-2.5", "gemini-2.5-flash", False),
        ("newest:gpt-5", "gpt-5.5", "", False),
        ("newest:gpt-5", "gpt-5-nano", "", True),
        ("newest:sonnet", "claude-sonnet-5-6", "claude-sonnet-4-5", True),
        ("newest:anthropic/sonnet", "anthropic/claude-sonnet-4-5", "", False),
    ],
)
def test_only_another_model_raises_an_alert(rule, resolved, served, alerts):
    state = State()
    state.projects.put(Project(config=Config(agents={"a": AgentConfig(model=rule)})))
    run = SimpleNamespace(agent="a", model=resolved, served=served, commands=0, edits=0)

    assert bool(list(models.watch(Context(state, 0, ENGINE, bytes), run))) == alerts
