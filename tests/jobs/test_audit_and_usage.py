"""Looking back through the API: the audit trail, and usage over time."""

from tests.support.project import until

DAY = 86400


def command(project, name, **body):
    project.api("POST", f"/api/commands/{name}", json=body).raise_for_status()


def test_every_act_of_the_owner_is_told_and_can_be_found(project):
    project.agent("dev", "agent.run('curl --version'); wait_for('never')")
    project.agent("bad", "agent.finish('No.')").up()
    for title in ("One", "Two", "Three"):
        project.start(title)
    asked = project.asks("approval")["id"]
    command(project, "decide", id=asked, approve=True, reason="Fine", always=True, confirmed=True)
    command(project, "revoke", id="P1")
    command(project, "send_message", run="R1", text="Hurry")
    command(project, "reorder", issue="ACC-3")
    command(project, "edit_terms", issue="ACC-2", scope=["src/**"])
    for key in ("ACC-2", "ACC-3"):
        command(project, "hold", issue=key)
    command(project, "stop_run", run="R1")
    project.reaches("blocked")
    command(project, "pause", agent="dev")
    command(project, "retry", issue="ACC-1", message="Use ```sh``` instead")
    alert = project.asks("alert", project.start("Four", "bad"))
    command(project, "decide", id=alert["id"], approve=True)

    page = project.get("/audit?actor=human:owner&issue=&kind=")

    assert {(each["kind"], each["issue"], each["text"]) for each in page["entries"]} >= {
        ("decision", "ACC-1", f"approval {asked} approved: Fine"),
        ("settings", None, "no longer always allowed: command: curl --version"),
        ("run", "ACC-1", "message to run R1: Hurry"),
        ("assignment", "ACC-3", "the queue is now ACC-3, ACC-2"),
        ("assignment", "ACC-2", "its terms are now: not on hold; scope src/**"),
        ("assignment", "ACC-2", "its terms are now: on hold; scope src/**"),
        ("run", "ACC-1", "run R1 is told to stop"),
        ("assignment", "ACC-1", "its author is asked to carry on: Use ```sh``` instead"),
        ("alert", "ACC-4", f"alert {alert['id']} dismissed: {alert['title']}"),
    }
    assert (page["next"], page["actors"]) == (None, ["human:owner", "system:engine"])
    assert "message to run R1: Hurry" in project.text("events")
    [found] = project.get("/audit?issue=acc-1&kind=decision&actor=human:owner")["entries"]
    assert (found["type"], found["data"]["reason"]) == ("decision_closed", "Fine")


def test_pages_hold_the_whole_log_once(project):
    project.agent("dev", "work()").reviewer().up().start()
    project.merges()
    log = project.lines("events")[::-1]

    def paged(query):
        page, entries = {"next": log[0]["seq"] + 1}, []
        while page["next"]:
            page = project.get(f"/audit?limit=7&before={page['next']}&{query}")
            assert len(page["entries"]) == 7 or (page["entries"] and not page["next"])
            entries += page["entries"]
        return [(each["seq"], each["hash"], each["text"], each["data"]) for each in entries]

    whole = [(each["seq"], each["hash"], each["text"], each["data"]) for each in log]
    assert paged("everything=true") == whole
    assert paged("after=3") == [each for each in whole[:-3] if each[2]]
    for query, status in [("kind=x", 400), ("limit=0", 400), ("before=x", 400), ("issue=X", 404)]:
        assert project.api("GET", f"/api/audit?{query}").status_code == status


def test_usage_over_time_adds_up_and_has_no_gaps(project):
    project.agent("dev", "agent.use(100, 10); work()").fake_clock().up()
    assert project.get("/usage")["total"]["runs"] == 0
    project.reaches("in_review", project.start())
    project.skip(3 * DAY)
    until(lambda: len(project.get("/usage")["series"]) > 2)
    project.reaches("in_review", project.start())

    for query, by in [("", "day"), ("by=hour", "hour"), ("by=hour&since=0", "week")]:
        used = project.get(f"/usage?{query}")
        tokens = [p["agents"]["dev"]["input_tokens"] for p in used["series"] if p["agents"]]
        assert (used["by"], sum(tokens), used["total"]["input_tokens"]) == (by, 200, 200)
    assert used["models"] == {"scripted": used["total"]}
    assert {} in [period["agents"] for period in project.get("/usage")["series"]]
    assert project.api("GET", "/api/usage?by=year").status_code == 400
