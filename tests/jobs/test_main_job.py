"""From an issue to `verified`, with scripted agents."""

import json
import sqlite3

import pytest

from tests.support.project import until

BODY = "Some words.\r\n\r\n## Acceptance criteria\r\n- [ ] It works\r\n"


@pytest.mark.cold
def test_an_issue_is_proved_reviewed_and_merged(project):
    project.agent("dev", "work()").reviewer()
    (project.root / "src/app.txt").write_text("the owner's unsaved edit\n")
    project.save_config()
    settings = (project.root / ".git/config").read_text()
    before = project.git("status", "--porcelain"), project.git("rev-parse", "main")
    project.up()
    added = project.acc("issue", "add", "Fix the thing", "--body-file", "-", input=BODY)
    assert (added["key"], added["title"], added["state"]) == ("ACC-1", "Fix the thing", "backlog")
    project.acc("assign", "acc-1", "dev")

    decision = project.asks("merge")
    assert project.tip() == before[1]
    assert "verified" in project.text("inbox")
    project.merges()

    issue = project.acc("issue", "show", "ACC-1")
    assert issue["branch"] == "dev/ACC-1-fix-the-thing"
    assert issue["worktree"] == str(project.data.path / "worktrees/repo/dev-ACC-1")
    assert issue["criteria"] == ["It works"]
    assert (issue["runs"][0]["agent"], issue["runs"][0]["status"]) == ("dev", "succeeded")
    assert [claim["status"] for claim in issue["claims"]] == ["verified"]
    assert [(check["sha"], check["status"]) for check in issue["checks"]] == [
        (decision["bound_to"], "passed"),
        (project.tip(), "passed"),
    ]
    assert issue["flags"] == []
    assert project.states() == [
        *("selected", "next", "now", "running", "handoff_received", "in_review"),
        *("approved", "merged", "verified"),
    ]
    assert project.git("show", "integration:src/work.txt") == "R1"
    assert (project.git("status", "--porcelain"), project.git("rev-parse", "main")) == before
    assert (project.root / ".git/config").read_text() == settings
    assert project.acc("inbox") == []
    assert "already approved" in project.refused("decide", decision["id"], "approve")
    assert "already verified" in project.refused("assign", "ACC-1", "dev")

    tracker = sqlite3.connect(project.data.path / "local-tracker.sqlite")
    until(lambda: tracker.execute("SELECT status FROM issues").fetchall() == [("done",)])
    [(comment,)] = tracker.execute("SELECT text FROM comments")
    assert "verified: `sh check.sh`" in comment


def test_the_prompt_states_the_terms_and_is_editable_until_dispatch(project):
    project.agent("dev", "agent.say(agent.call('get_assignment')); wait_for('never')").up()
    project.acc("issue", "add", "Title", "--body", f"```\n## Scope\nEverything\n{BODY}")
    held = project.acc(
        "assign", "ACC-1", "dev", "--hold", "--scope", f"{project.root}/src/**", "--check", "x=true"
    )
    assert held["waits_for"] == "`acc start ACC-1`"

    prompt = project.acc("prompt", "ACC-1")["prompt"]
    for part in ("\n./src/**", "sh check.sh", "true", held["branch"], held["worktree"]):
        assert part in prompt
    assert "````\nTitle\n\n```\n## Scope" in prompt
    assert "docs/**" in project.text("prompt", "ACC-1", "--scope", "docs/**")
    assert "required check" in project.refused("prompt", "ACC-1", "--check", "test=true")
    project.acc("prompt", "ACC-1", "--file", "-", input="Just this.")
    project.acc("start", "ACC-1")

    assert project.hears("R1") == "Just this."
    assert project.said("R1", "user") == ["Just this."]
    assert "has been dispatched" in project.refused("prompt", "ACC-1", "--reset")


def test_findings_that_are_not_nits_become_linked_issues(project):
    findings = [{"title": "Slow", "severity": "major"}, {"title": "Comma", "severity": "nit"}]
    project.agent("dev", "work()").reviewer(f"approve(findings={findings})").up().start()

    until(lambda: project.issue()["follow_ups"])

    _, follow_up = project.acc("issue", "list")
    assert (follow_up["title"], follow_up["follows"]) == ("Slow", "ACC-1")
    assert (follow_up["state"], follow_up["priority"]) == ("backlog", "medium")


def test_requested_changes_go_back_to_the_same_conversation(project):
    project.agent("dev", "agent.say(str(agent.resumed)); work()")
    project.reviewer("""
        if pathlib.Path("src/work.txt").read_text() == "R1\\n":
            agent.call("submit_review", verdict="request_changes", summary="Use tabs.")
            agent.finish("No.")
        else:
            approve()
    """)
    project.up().start()

    issue = project.merges()

    assert [run["agent"] for run in issue["runs"]] == ["dev", "rev", "dev", "rev"]
    assert project.said("R3")[0] == "True"
    assert "Use tabs." in project.said("R3", "user")[0]
    assert project.git("show", "integration:src/work.txt") == "R3"


def test_with_no_reviewer_the_owner_reviews(project):
    project.agent("dev", "work()").up().start()
    project.answers("review", "reject", "--reason", "Name it better")
    until(lambda: len(project.issue()["runs"]) == 2)
    project.asks("review")
    assert "Name it better" in project.said("R2", "user")[0]

    project.acc("review", "ACC-1", "approve")

    assert project.merges()["reviewer"] == "human:owner"


def test_a_reviewer_that_gives_no_verdict_leaves_it_to_the_owner(project):
    project.agent("dev", "work()")
    project.reviewer("approve() if os.environ['ACC_RUN'] == 'R3' else agent.finish('LGTM!')")
    project.up().start()

    assert "gave no verdict" in project.asks("review")["detail"]
    project.acc("retry", "ACC-1")

    assert project.merges()["reviewer"] == "agent:rev"


def test_each_kind_of_agent_has_only_its_own_tools(project):
    listing = "agent.say(json.dumps([t['name'] for t in agent.mcp('tools/list')['tools']]))\n"
    project.agent(
        "dev", f"{listing}agent.say(agent.call('submit_review', verdict='approve')); work()"
    )
    project.reviewer(
        f"{listing}agent.say(agent.call('submit_review', verdict='APPROVE', summary='',"
        " findings=None))\n"
        "agent.say(agent.call('submit_review', verdict='maybe', summary=''))\napprove()"
    )
    project.up().start()
    project.asks("merge")

    tools, attempt, _ = project.said("R1")
    assert "post_handoff" in tools and "submit_review" not in tools
    assert "no such tool" in attempt
    tools, unjudged, misspelt, *_ = project.said("R2")
    assert json.loads(tools) == [
        *("get_assignment", "read_context", "submit_review", "file_finding"),
        *("send_message", "read_messages"),
    ]
    assert "Judge each once" in unjudged
    assert "request_changes" in misspelt


def test_an_issue_starts_from_its_merged_blocker(project):
    project.agent(
        "dev", "agent.say(agent.run('ls src')); work(f'src/{agent.issue}')", concurrency=2
    )
    project.reviewer().up().start()
    project.acc("issue", "add", "Second", "--blocked-by", "ACC-1")
    assert project.acc("assign", "ACC-2", "dev")["waits_for"] == "ACC-1 to be merged"

    project.merges()

    assert "ACC-1" in project.said(project.merges("ACC-2")["runs"][0]["id"])[0]


def test_the_local_tracker_keeps_labels_and_priorities(project):
    project.up()
    project.acc("issue", "add", "A", "--label", "Bug", "--label", "ui", "--priority", "HIGH")
    project.acc("issue", "add", "B")
    project.acc("issue", "edit", "ACC-2", "--label", "bug", "--priority", "low", "--title", "C")
    project.acc("issue", "move", "ACC-2", "selected")
    project.acc("down")
    project.up()

    listed = project.acc("issue", "list", "--label", "BUG")
    assert [(i["title"], i["labels"], i["priority"]) for i in listed] == [
        ("A", ["Bug", "ui"], "high"),
        ("C", ["bug"], "low"),
    ]
    assert [i["key"] for i in project.acc("issue", "list", "--state", "selected")] == ["ACC-2"]
