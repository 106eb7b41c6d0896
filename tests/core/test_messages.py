from msgspec.structs import replace

from acc.core import messages
from acc.core.approvals import Observe
from acc.core.base import Actor
from acc.core.handoff import Blocker
from acc.core.outcomes import FinishRun
from acc.core.transcript import Finished
from tests.support.story import story

__all__ = ["story"]


def at_work(story):
    story.write()
    story.write(key="ACC-2")
    story.assign("a")
    story.assign("b", "ACC-2")
    return story.run(), story.run("ACC-2")


def send(story, run, to, text):
    story.log.execute(messages.SendTeamMessage(to, text), Actor("agent", run.agent, "mcp", run.id))


def test_the_same_words_are_a_repeat_only_if_nothing_came_between(story):
    a, b = at_work(story)
    for run, to, text in [(a, "b", "Yes"), (a, "b", "Yes"), (b, "a", "And this?"), (a, "b", "Yes")]:
        send(story, run, to, text)

    assert [message.sender for message in story.state.messages] == ["a", "b", "a"]


def test_a_message_to_a_run_that_is_cut_short_is_unread_again(story):
    a, _ = at_work(story)
    story.owner(messages.WriteToTeam("a", "Mind the schema"))
    assert not messages.unread(story.state, "a")

    story.log.execute(FinishRun(a.id, "stopped"))

    assert len(messages.unread(story.state, "a")) == 1


def test_a_reply_that_comes_as_the_run_ends_clears_its_block(story):
    a, b = at_work(story)
    story.log.execute(Observe(a.id, [Finished()]))
    send(story, b, "a", "Use cents")
    work = story.work()
    waiting = replace(work.handoff, blocked=Blocker("agent", "b", "Which unit?"))

    story.log.execute(FinishRun(a.id, "succeeded", work=replace(work, handoff=waiting)))

    assert story.issue().state == "next"
    assert "read_messages" in story.state.assignments[a.assignment].feedback
