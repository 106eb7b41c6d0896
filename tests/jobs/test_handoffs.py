import pytest

from tests.support.project import until

SLOPPY = (
    "All finished!\r\n```\r\n**Handoff**\r\n**Done:** From the message\r\n**Evidence:**\r\n"
    "* `sh check.sh` -> ok\r\n**Blocked:** None.\r\n```"
)
IN_COMMIT = "Work\n\nHandoff\nDone: From the commit\nEvidence:\n- `sh check.sh` → ok\nBlocked: none"
COMMIT = f"""
agent.write("src/work.txt", "x")
subprocess.run(["git", "add", "-A"])
subprocess.run(["git", "commit", "-qm", {IN_COMMIT!r}])
"""


@pytest.mark.parametrize(
    ("ending", "source", "done"),
    [
        (f"agent.call('post_handoff', done='X'); agent.finish({SLOPPY!r})", "tool", "X"),
        (f"agent.finish({SLOPPY!r})", "final_message", "From the message"),
        ("agent.finish('Bye.')", "commit", "From the commit"),
    ],
    ids=["tool", "final message", "commit"],
)
def test_where_the_handoff_comes_from(project, ending, source, done):
    project.agent("dev", COMMIT + ending).up().start()

    issue = project.reaches("in_review")

    assert (issue["handoff_source"], issue["handoff"]["done"]) == (source, done)
    assert all(claim["status"] == "claimed" for claim in issue["claims"])


def test_an_earlier_runs_commit_is_no_handoff(project):
    project.agent("dev", f"exec('commit()' if agent.resumed else {COMMIT!r}); agent.finish('Bye.')")
    project.up().start()

    project.answers("review", "reject", "--reason", "Again")

    assert "no handoff" in project.asks("alert")["title"]


def test_a_missing_handoff_raises_an_alert_with_a_skeleton(project):
    project.agent("dev", "commit(); agent.run('sh check.sh'); agent.finish('Bye.')")
    project.reviewer().up().start()

    alert = project.asks("alert")
    assert "Done: work" in alert["detail"]
    assert "`sh check.sh`" in alert["detail"]
    assert project.issue()["checks"] == []
    project.answers("alert")

    assert [flag["kind"] for flag in project.merges()["flags"]] == ["no_handoff"]


def blocked(project, line):
    project.agent("dev", f"work('src/b.txt') if agent.resumed else hand_off(blocked={line!r})")
    project.agent("other", "wait_for('go'); work()").reviewer().up()


def test_blocked_on_the_human_until_they_answer(project):
    blocked(project, "Which port? (on human)")
    project.start()

    assert "Which port?" in project.asks("question")["title"]
    assert project.issue()["state"] == "blocked"
    project.answers("question", "approve", "--reason", "8080")

    project.merges()
    assert "8080" in project.said("R2", "user")[0]


@pytest.mark.parametrize("whom", ["issue ACC-1", "agent Other"])
def test_blocked_on_an_issue_or_an_agent_until_that_clears(project, whom):
    blocked(project, f"Needs the schema (on {whom})")
    project.start("Schema", "other")
    project.start()
    project.reaches("blocked", "ACC-2")
    assert project.acc("inbox") == []

    project.open_gate("go")
    project.asks("merge")
    assert project.issue("ACC-2")["state"] == "blocked"
    project.merges()

    resumed = project.merges("ACC-2")["runs"][1]["id"]
    assert "git merge" in project.said(resumed, "user")[0]


@pytest.mark.parametrize(
    ("whom", "why"),
    [
        ("issue ACC-9", "there is no issue ACC-9"),
        ("issue ACC-1", "in turn waits"),
        ("agent nobody", "there is no agent nobody"),
        ("agent other", "has no work in hand"),
    ],
)
def test_a_block_that_cannot_clear_falls_to_the_owner(project, whom, why):
    blocked(project, f"Stuck (on {whom})")
    project.start()

    assert why in project.asks("question")["title"]


def test_canceling_the_blocker_asks_the_owner(project):
    blocked(project, "Stuck (on issue ACC-2)")
    project.acc("issue", "add", "First")
    project.acc("issue", "add", "Second")
    project.acc("assign", "ACC-1", "dev")
    project.reaches("blocked")

    project.acc("issue", "move", "ACC-2", "canceled")

    until(lambda: "ACC-2 is canceled" in project.asks("question")["title"])
