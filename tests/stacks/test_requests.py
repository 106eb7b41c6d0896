"""An agent's request for a Docker action, with the test playing the engine."""

import pytest

from acc.core import decisions, dispatch, outcomes
from acc.core.base import Actor
from acc.core.stack_requests import RequestDocker, SettleStack
from acc.core.stacks import OrderStack, PlaceStack, StackOrder, StackPlaces, StackSettled
from acc.errors import Refusal
from tests.support.story import story

__all__ = ["story"]


@pytest.fixture
def agent(story):
    story.write()
    story.assign()
    run = story.run()
    story.log.execute(PlaceStack("ACC-1", StackPlaces(("web",))))
    return Actor("agent", run.agent, "mcp", run.id)


def ask(story, agent, code="tree"):
    story.log.execute(RequestDocker("up", code, "digest", "detail"), agent)
    [decision] = story.state.decisions.live()
    return decision.id


def test_only_the_owners_yes_to_the_latest_request_orders_it(story, agent):
    with pytest.raises(Refusal):
        story.log.execute(OrderStack("ACC-1", StackOrder("up")), agent)
    first = ask(story, agent)
    assert ask(story, agent) == first
    second = ask(story, agent, "newer tree")

    with pytest.raises(Refusal, match="already void"):
        story.owner(decisions.Decide(first, True))
    assert story.state.stacks["ACC-1"].order is None
    story.owner(decisions.Decide(second, True))

    assert story.state.stacks["ACC-1"].order == StackOrder("up", "newer tree", "digest")


def test_an_agent_that_waits_is_resumed_only_with_the_result(story, agent):
    id = ask(story, agent)
    story.log.execute(outcomes.FinishRun(agent.run, "succeeded", work=story.work("skeleton", ())))
    story.owner(decisions.Decide(id, True))
    story.log.execute(dispatch.Dispatch())
    assert story.state.runs.live() == []

    failure = StackSettled("ACC-1", "failed", problem="No such image.")
    story.log.execute(SettleStack(story.state.stacks["ACC-1"].ordered_at, failure))

    assert "No such image." in story.state.assignments[story.run().assignment].feedback
