"""Questions, findings, team messages, roles and models."""

import pytest

from tests.support.project import until


def test_a_question_is_answered_into_the_live_run(project):
    project.agent("dev", """
        for _ in range(2):
            agent.call("ask_human", question="Which port?")
        agent.say(agent.hear())
        work()
    """)  # fmt: skip
    project.up().start()
    assert "Which port?" in project.asks("question")["title"]
    assert project.issue()["state"] == "blocked"

    project.answers("question", "approve", "--reason", "8080")

    assert len(project.reaches("in_review")["runs"]) == 1
    assert "8080" in project.hears("R1")
    assert sum(d["kind"] == "question" for d in project.get("/state")["decisions"]) == 1


def test_a_run_that_ends_with_questions_open_resumes_when_all_are_answered(project):
    project.agent("dev", """
        if agent.resumed:
            work()
        else:
            agent.call("ask_human", question="Which port?")
            agent.call("ask_human", question="May I drop the table?")
            agent.finish("Waiting.")
    """)  # fmt: skip
    project.up().start()
    until(lambda: project.issue()["runs"][0]["status"] == "succeeded")
    project.crash()
    project.up()

    project.answers("question", "approve", "--reason", "8080")
    assert project.issue()["state"] == "blocked"
    project.answers("question", "reject")

    project.reaches("in_review")
    [told] = project.said("R2", "user")
    assert "8080" in told
    assert "drop the table?\n```\nTheir answer is no." in told


def test_an_answer_that_comes_as_the_run_is_ending_is_not_lost(project):
    project.config["policies"] |= {"exit_grace": 600}
    project.agent("dev", """
        if agent.resumed:
            work()
        else:
            agent.call("ask_human", question="Which port?")
            agent.finish("Waiting.")
            wait_for("answered")
    """)  # fmt: skip
    project.up().start()
    until(lambda: project.issue()["runs"][0]["finished"])

    project.answers("question", "approve", "--reason", "8080")
    project.open_gate("answered")

    project.reaches("in_review")
    assert "8080" in project.said("R2", "user")[0]


def test_a_retry_never_passes_for_an_answer(project):
    project.agent(
        "dev", "work() if agent.resumed else (agent.call('ask_human', question='Drop?'), input())"
    )
    project.up().start()
    question = project.asks("question")
    project.acc("stop", "R1")

    assert question["id"] in project.refused("retry", "ACC-1")

    project.answers("question", "reject")
    project.reaches("in_review")


def test_a_finding_becomes_one_linked_issue(project):
    project.agent("dev", """
        for title, severity in [("Leak", "major"), ("Leak", "major"), ("Comma", "nit")]:
            agent.call("file_finding", title=title, severity=severity)
        work()
    """)  # fmt: skip
    project.up().start()
    project.reaches("in_review")

    until(lambda: project.issue()["follow_ups"])

    assert [(i["title"], i["follows"]) for i in project.acc("issue", "list")][1:] == [
        ("Leak", "ACC-1")
    ]


def test_a_message_reaches_a_live_teammate_at_once_and_wakes_no_idle_one(project):
    project.config["policies"]["peer_review"] = False
    project.agent("dev", """
        for _ in range(2):
            agent.call("send_message", to="all", text="I renamed the table")
        agent.say(agent.call("send_message", to="nobody", text="Hello"))
        work()
    """)  # fmt: skip
    project.agent("busy", "agent.say(agent.hear()); sys.stdin.read()")
    project.agent("idle", "agent.say(agent.call('read_messages') + agent.call('read_messages'))")
    project.up().start("First", "busy")
    project.reaches("running")
    project.start()

    assert "from your teammate dev, on ACC-2" in project.hears("R1")
    assert "The team is: dev, busy, idle" in project.hears("R2")
    project.reaches("in_review", "ACC-2")
    assert len(project.get("/state")["runs"]) == 2

    project.start("Later", "idle")
    read = project.hears("R3")
    assert (read.count("I renamed the table"), read.count("Read before")) == (2, 1)
    assert "read_messages" in project.said("R3", "user")[0]


def test_a_message_clears_a_block_on_its_sender(project):
    project.agent(
        "dev", "work() if agent.resumed else hand_off(blocked='The name? (on agent other)')"
    )
    project.agent(
        "other", "wait_for('go'); agent.call('send_message', to='dev', text='Use x'); input()"
    )
    project.up().start("First", "other")
    project.reaches("blocked", project.start())

    project.open_gate("go")

    project.reaches("in_review", "ACC-2")
    assert "Use x" in project.said("R3", "user")[0]


def test_one_run_cannot_flood_the_team(project):
    project.agent(
        "dev",
        "agent.say([agent.call('file_finding', title='N', severity='nit') for _ in range(51)][-1])",
    )
    project.up().start()

    assert "50 things" in project.hears("R1")


def test_who_may_write_code(project):
    for role in ("reviewer", "qa", "researcher"):
        project.agent(role, "", role=role)
    project.agent("boss", "", role="lead", mode="coordinator-only").agent(
        "lead", "work()", role="lead"
    )
    project.up().acc("issue", "add", "Do it")
    for name in ("reviewer", "qa", "researcher", "boss"):
        assert "writes no code" in project.refused("assign", "ACC-1", name, "--as", "implement")
    project.acc("assign", "ACC-1", "lead", "--hold")

    project.config["agents"]["lead"]["mode"] = "coordinator-only"
    project.reload()
    project.acc("start", "ACC-1")

    assert "coordinator-only" in project.asks("alert")["title"]
    assert project.issue()["runs"] == []


@pytest.mark.parametrize(
    ("rule", "served", "alerts"),
    [("big-2", "big-2-20260101", 0), ("big-2", "big-2-mini", 1), ("newest:big", "small-3", 1)],
)
def test_the_served_model_is_held_against_the_rule(project, rule, served, alerts):
    script = f"""
        class Named(Agent):
            def emit(self, **line):
                if line["type"] == "assistant":
                    line["message"]["model"] = {served!r}
                super().emit(**line | {{"model": "big-2"}})
        agent = Named()
        work()
    """
    project.agent("dev", script, starts=False, model=rule).up().start()

    assert project.reaches("in_review")["runs"][0]["served"] == served

    assert sum(item["kind"] == "alert" for item in project.acc("inbox")) == alerts
