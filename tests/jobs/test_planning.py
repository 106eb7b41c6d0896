from tests.support.planning import staff
from tests.support.project import until
from tests.support.trackers import FakeLinear


def test_a_goal_becomes_a_plan_three_dependent_issues_and_three_merges(project):
    staff(project).up()
    before = project.tip()
    assert "Did you mean lead?" in project.refused("plan", "Add passkeys", "--agent", "leed")

    shown = project.text("plan", "Add passkeys", "--auto-merge", "--wait")

    prompt, refusal = project.said("R1")[:2]
    assert "dev: engineer" in prompt
    assert "wait for each other: ui → ui" in refusal
    assert "after api, store; scope src/ui*" in shown
    assert (len(project.get("/issues")), project.tip()) == (1, before)
    toml = project.text("plan", "ACC-1", "--toml")
    wrong = toml.replace('"dev"', '"rev"')
    assert "rev has the role" in project.refused("plan", "ACC-1", "--file", "-", input=wrong)
    project.acc("plan", "acc-1", "--file", "-", input=toml.replace("Store pass", "Keep pass"))
    project.answers("plan")
    project.crash()
    project.up().reaches("verified")

    _, *made = [project.issue(each["key"]) for each in project.get("/issues")]
    assert [(i["title"], i["blocked_by"], i["scope"], i["state"]) for i in made] == [
        ("Keep passkeys", [], ["src/store*"], "verified"),
        ("Verify a passkey", ["ACC-2"], ["**"], "verified"),
        ("Add the sign-in button", ["ACC-3", "ACC-2"], ["src/ui*"], "verified"),
    ]
    assert project.said(made[2]["runs"][0]["id"])[0] == "api app.txt store"
    assert project.git("rev-list", "--count", "--merges", "integration") == "3"
    assert "ACC-2 (store)" in project.text("plan", "ACC-1")
    assert "plan: From the store up" in project.text("digest")
    assert project.acc("inbox") == []


def test_a_note_and_findings_need_no_commit(project):
    sage = "agent.call('post_handoff', done='The cache', note='See `cache.py`.'); agent.finish('')"
    tess = """
    agent.say(" ".join(tool["name"] for tool in agent.mcp("tools/list")["tools"]))
    agent.call("file_finding", title="It leaks", severity="major")
    agent.finish("One fault.")
    """
    project.agent("sage", sage, role="researcher").agent("tess", tess, role="qa")
    project.agent("dev", "agent.say(agent.prompt); wait_for('never')").up()
    project.start("Why is it slow?", "sage")
    project.acc("issue", "add", "Make it quick", "--blocked-by", "ACC-1")
    project.acc("assign", "ACC-2", "dev")

    assert project.answers("report")["detail"] == "See `cache.py`."

    assert "See `cache.py`." in project.hears("R2")
    assert "See `cache.py`." in project.text("issue", "show", "ACC-1")
    until(lambda: "cache.py" in project.text("context", "search", "cache"))
    assert "has no receipt" in project.refused("receipt", "ACC-1")
    project.start("Test it", "tess")
    assert "One fault." in project.asks("report", "ACC-3")["title"]
    assert not {"run_checks", "propose_plan", "submit_review"} & {*project.hears("R3").split()}
    assert until(lambda: project.issue("ACC-3")["follow_ups"]) == ["ACC-4"]
    assert "sage" not in project.git("branch")


def test_a_plan_for_an_issue_in_a_tracker_is_filed_there_once(project):
    with FakeLinear() as fake:
        fake.add("Add passkeys")
        fake.serves(project, live=True)
        staff(project).up().acc("tracker", "pull")
        project.acc("plan", "ENG-1")
        project.asks("plan", "ENG-1")
        project.acc("pause")
        fake.inject("dropped", lambda request: "Verify a passkey" in str(request.body))

        project.answers("plan", key="ENG-1")

        until(lambda: [i["state"] for i in project.get("/issues")] == ["approved", *["next"] * 3])
        assert len(fake.issues()) == 4
        assert sorted(project.issue("ENG-4")["blocked_by"]) == ["ENG-2", "ENG-3"]
        project.acc("down")
