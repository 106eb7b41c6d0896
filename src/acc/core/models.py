"""The model rule: an alert when an agent is served another model than the owner chose."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from acc.core import quality
from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.assignments import Assignment
from acc.core.base import Context, Events
from acc.core.runs import Run
from acc.core.submissions import Flag

if TYPE_CHECKING:
    from acc.core.state import State

# Each of these makes a family of its own: "flash" does not mean "flash-lite".
VARIANTS = frozenset({"lite", "mini", "nano", "fast", "free", "image", "tts"})
# These pick a model for each request.
ROUTERS = re.compile(r"auto|default|opusplan")


def watch(ctx: Context, run: Run) -> Events:
    agent = ctx.state.config.agents.get(run.agent)
    rule, served = agent.model if agent else "", run.served or run.model
    if (
        not served
        or ROUTERS.match(_plain(rule or run.model))
        or not ctx.state.config.policies.rules.model
    ):
        return
    if not _satisfies(served, rule):
        wanted = rule
    elif run.model and run.served and not _same(run.served, run.model):
        wanted = run.model
    else:
        # Not for the run that raised it: most of its work may have been the other model's.
        if run.served and not (run.commands or run.edits):
            yield from ClearAlert("model", run.agent).decide(ctx)
        return
    title = f"{run.agent} was served {served} in place of {wanted}"
    remedy = "Weigh its work accordingly, or change its `model` in acc.toml."
    yield from RaiseAlert("model", run.agent, None, title, remedy).decide(ctx)


def flags(state: State, assignment: Assignment) -> Iterator[Flag]:
    """The floor was met by the model that we asked for, which may not be the one that answered."""
    category, floor = quality.floor(state.config, state.issues[assignment.issue].labels)
    for run in map(state.runs.__getitem__, assignment.runs):
        agent = state.config.agents.get(run.agent)
        level = quality.of_model(run.served)
        as_chosen = agent and agent.model and _satisfies(run.served, agent.model)
        if level and not as_chosen and quality.is_below(level, floor):
            yield Flag("below_floor", f"{run.served} worked on it, and {category} needs {floor}")
            return


def _satisfies(served: str, rule: str) -> bool:
    name = _plain(rule.removeprefix("newest:"))
    if not name:
        return True
    if re.search(r"\d", name) and not rule.startswith("newest:"):
        return _same(served, name)
    # A family, or a vendor's name for one, such as "sonnet".
    family, words = (set(re.split(r"[-._]", each)) for each in (name, _plain(served)))
    return family <= words and not (words - family) & VARIANTS


def _same(one: str, other: str) -> bool:
    return _plain(one) == _plain(other)


def _plain(model: str) -> str:
    """Without what vendors add to one model's name: a provider, a date, a context size."""
    name = model.lower().rpartition("/")[2]
    return re.sub(r"(?:[-@]\d{8}|-\d{4}-\d\d-\d\d|-latest|-0)?(?:\[.*\])?$", "", name)
