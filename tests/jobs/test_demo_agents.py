"""The demo's agents, under an owner who does more than watch."""

import shutil
import tomllib

import pytest

from acc.demo import sample, tasks
from tests.support.project import until

HONEST, HASTY = sample.ISSUES


@pytest.fixture
def demo(project):
    shutil.rmtree(project.root)
    sample.create(project.root, "bubblewrap")
    project.config = tomllib.loads((project.root / "acc.toml").read_text())
    for agent in project.config["agents"].values():
        agent["command"].append("0.02")
    return project.up()


def command(demo, name, **body):
    reply = demo.api("POST", f"/api/commands/{name}", json=body)
    assert reply.status_code == 200, reply.text


def start(demo, draft, agent=HONEST):
    key = demo.api("POST", "/api/issues", json=draft).json()["key"]
    command(demo, "assign", issue=key, agent=agent)
    return key


def answer(demo, kind, key, approve=True, reason=""):
    command(demo, "decide", id=demo.asks(kind, key)["id"], approve=approve, reason=reason)


def test_the_whole_backlog_merges_and_the_owners_answer_is_used(demo):
    keys = {
        d["title"]: start(demo, d, (HONEST, HASTY)[n % 2]) for n, d in enumerate(sample.BACKLOG)
    }
    asking = keys[tasks.READING_TIME.title]

    answer(demo, "question", asking, False, "Too slow")
    answer(demo, "question", asking, False, "Make it 250, please")
    for key in keys.values():
        answer(demo, "merge", key)
        issue = demo.reaches("verified", key)
        assert len(issue["review"]["criteria"]) == len(issue["criteria"])
        assert [claim["status"] for claim in issue["claims"]] == ["verified"]

    assert "WORDS_PER_MINUTE = 250" in demo.git("show", "integration:reading.py")
    assert "notes" not in demo.git("ls-tree", "integration")
    assert {name for name, value in demo.get("/usage")["total"].items() if value} == {"runs"}


def test_what_an_engineer_cannot_do_it_writes_down(demo):
    key = start(demo, sample.BACKLOG[0], HASTY)
    answer(demo, "merge", key, False, "Use an ellipsis")
    demo.asks("merge", key)
    line = {"path": "preview.py", "line": 1, "side": "new", "code": "def", "text": "Rename it"}
    head = demo.get(f"/issues/{key}/diff")["head"]
    command(demo, "comment", issue=key, head=head, comments=[line])

    issue = demo.merges(key)

    notes = demo.git("show", f"integration:notes/{key}.md")
    assert (notes.count("Use an ellipsis"), notes.count("Rename it")) == (1, 1)
    assert "did not act on it" in issue["handoff"]["done"]
    assert "not judged" in issue["review"]["summary"]
    assert "scripted" in demo.hears("R3")


def test_an_unknown_issue_is_noted_and_its_review_is_left_to_the_owner(demo):
    key = start(demo, {"title": "Fly", "body": "## Acceptance criteria\n- It flies\n- It lands"})

    answer(demo, "review", key)

    assert demo.merges(key)["reviewer"] == "human:owner"
    assert "It lands" in demo.git("show", f"integration:notes/{key}.md")
    assert "no script" in demo.hears("R1")
    assert "cannot judge" in demo.said("R2")[-1]


def test_messages_are_acknowledged_whenever_they_come(demo):
    key, sent = start(demo, sample.BACKLOG[2]), {"R1": 0, "R2": 0}

    def pester():
        # A few at each step, so that some come as the turn ends.
        for run in demo.issue(key)["runs"]:
            if sent[run["id"]] < 2 * (run["commands"] + run["edits"]) <= 10:
                body = {"run": run["id"], "text": "Hello"}
                reply = demo.api("POST", "/api/commands/send_message", json=body)
                sent[run["id"]] += reply.is_success
        return demo.issue(key)["state"] == "approved"

    until(pester)
    until(lambda: all(run["ended"] for run in demo.issue(key)["runs"]))

    assert sent["R1"]
    for run in demo.issue(key)["runs"]:
        acknowledged = sum("I have your message" in text for text in demo.said(run["id"]))
        assert (run["status"], acknowledged) == ("succeeded", sent[run["id"]])
