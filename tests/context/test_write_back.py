import os
import shutil

import pytest
from markdown_it import MarkdownIt

from acc.context import notebook
from acc.core import decisions, issues, outcomes, questions, reviews, runs
from acc.core.base import Actor
from acc.core.handoff import Claim, Handoff
from acc.core.links import Link
from acc.errors import Refusal
from acc.reading import notes

HANDOFF = "Handoffs/ACC-1 Do it.md"


def status(team):
    return notes.parse(team.written()[HANDOFF]).properties["status"]


def add(team, key, title, link=None, **more):
    draft = issues.Draft(title, **more)
    team.story.owner(issues.ImportIssue(key, draft, (title,), key, link=link))
    team.assign(key)


def hand_off(team, run, lessons):
    actor = Actor("agent", run.agent, "mcp", run.id)
    team.story.log.execute(runs.PostHandoff(Handoff("Done"), lessons), actor)
    team.written()
    team.story.log.execute(outcomes.FinishRun(run.id, "succeeded", work=team.story.work()))


def test_a_handoffs_note_follows_it_to_its_merge_and_its_revert(team):
    story = team.story
    team.assign()
    hand_off(team, story.run(), "The fixtures are slow.")
    assert status(team) == "not merged yet"
    story.prove(claims=(Claim("pytest -q", "3 passed", "verified", ""),))
    story.review()
    story.merge()
    assert status(team) == "merged"
    story.revert()

    assert status(team) == "reverted"
    text = team.written()[HANDOFF]
    for said in ("Check test at head", "verified: pytest -q", "by the agent r", "It broke", "(a)"):
        assert said in text
    others = ["Decisions/ACC-1 Reverted Do it.md", "Lessons/ACC-1 Lessons from Do it.md"]
    note = team.read("ACC-1")
    assert sorted(link.path for link in note.links) == note.backlinks
    assert note.backlinks == [f"One Connect/{each}" for each in others]


def test_the_owners_answers_and_reasons_become_notes(team):
    story = team.story
    team.assign()
    run = story.run()
    story.log.execute(questions.AskHuman("Which port?"), Actor("agent", "a", "mcp", run.id))
    story.owner(decisions.Decide("D1", True, "Use 8080."))
    hand_off(team, run, "")
    story.prove()
    story.owner(reviews.OwnerReview("ACC-1", False, "Name it better."))
    story.approved()
    story.decide(approve=False, reason="Not on a Friday.")

    found = [text for path, text in team.written().items() if path != HANDOFF]
    assert len(found) == 3
    for words in ("> Which port?\n\n## The owner's answer\n\nUse 8080.", "Name it", "a Friday"):
        assert sum(words in text for text in found) == 1


def test_the_next_issue_is_told_of_its_blockers_notes_and_of_similar_ones(team):
    team.note({"Coupons.md": "Coupons never stack.", "Lunch.md": "It is at noon, in the hall."})
    team.story.merged()
    add(team, "ACC-2", "Add a coupon to the cart", blocked_by=("ACC-1",))

    assert team.prompt("ACC-2").endswith(f"```\nOne Connect/{HANDOFF}\nCoupons.md\n```")
    team.story.hand_off("ACC-2")
    team.written()
    assert [link.path for link in team.read("ACC-2").links] == [f"One Connect/{HANDOFF}"]


@pytest.mark.parametrize("act", ["edit", "delete", "delete all", "link"])
def test_what_a_person_did_to_a_note_stands(team, tmp_path, act):
    team.assign()
    team.story.approved()
    path = team.vault / "One Connect" / HANDOFF
    team.save({"mine.md": team.written()[HANDOFF]}, tmp_path)
    path.unlink()
    if act == "edit":
        path.write_text("Mine.")
    elif act == "link":
        path.symlink_to(tmp_path / "mine.md")
    elif act == "delete all":
        shutil.rmtree(team.vault / "One Connect")
    before = team.written()
    team.restart()
    team.story.merge()

    assert team.written() == before


def test_a_persons_file_keeps_its_name(team):
    team.note({f"One Connect/{HANDOFF}": "Mine."})
    team.story.merged()

    found = team.written()
    assert found.pop(HANDOFF) == "Mine." and list(found) == ["Handoffs/ACC-1 Do it 2.md"]


@pytest.mark.parametrize("is_update", [False, True])
@pytest.mark.parametrize("step", range(4))
def test_a_crash_at_any_step_loses_and_doubles_nothing(team, monkeypatch, step, is_update):
    class Crash(Exception):
        pass

    def fsync(descriptor, real=os.fsync, calls=iter(range(99))):  # noqa: B008
        if next(calls) == step:
            raise Crash
        real(descriptor)

    def record(*arguments, real=notebook._Notebook._record):
        real(*arguments)
        fsync(None, lambda _: None)

    team.assign()
    team.story.approved()
    if is_update:
        team.written()
    team.story.merge()
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(os, "fsync", fsync)
        patch.setattr(notebook._Notebook, "_record", record)
        team.written()
    team.restart()

    assert list(team.written()) == [HANDOFF] and status(team) == "merged"
    team.story.revert()
    assert status(team) == "reverted"


def test_what_came_before_an_upgrade_is_not_written(team):
    team.story.merged()
    (team.data / "notes-cursor").unlink()
    team.restart()
    team.story.merged("ACC-2")
    team.restart()

    assert list(team.written()) == ["Handoffs/ACC-2 Do it.md"]


def test_notes_wait_for_a_folder_that_is_really_ours(team, tmp_path):
    (team.vault / "One Connect").symlink_to(team.root)
    team.story.merged()
    with pytest.raises(Refusal, match="cannot be written"):
        team.written()
    assert not list(team.root.iterdir())

    (team.vault / "One Connect").unlink()
    assert status(team) == "merged"
    team.configure(write_notes=False)
    team.story.merged("ACC-2")
    assert list(team.written()) == [HANDOFF]


def test_an_outsiders_issue_says_so_and_nothing_in_it_is_live(team):
    words = "../![](http://x.invalid/a.png) <img src=x> <% run %> ![[Diary]]"
    add(team, "ACC-1", words, Link(source="s", id="1", url="", status="todo", outsider="mallory"))
    team.story.log.redactor.learn(["correct-horse-battery"])
    hand_off(team, team.story.run(), f"{words} correct-horse-battery")

    found = team.written()
    assert len(found) == 2
    for text in found.values():
        assert "mallory, who is not on the team" in text and "an agent's (a)" in text
        assert "<%" not in text and "correct-horse" not in text
        assert "<img" not in MarkdownIt().render(text) and "Diary" not in notes.parse(text).links


def test_projects_that_share_a_vault_get_a_folder_each(team):
    team.configure(notes="")
    add(team, "ACC-1", "Do it")
    hand_off(team, team.story.run(), "Done")

    assert f"repo/{HANDOFF}" in team.written()
