"""The rules that keep a night going, on a clock that the tests put forward."""

import pytest

from tests.support.project import until

HOUR = 3600
OWN_FILE = 'work(f"src/{agent.issue}.txt")'
LIMITED = f"""
if os.environ["ACC_RUN"] == "R1":
    agent.write("src/half.txt", "half")
    agent.hit_limit(time.time() + 3 * {HOUR})
    sys.exit(1)
agent.say(str(agent.resumed))
{OWN_FILE}
"""
LOGGED_OUT = f"""
wait_for("go")
if os.environ["ACC_RUN"] == "R1":
    agent.emit(type="assistant", error="authentication_failed", message=dict(content=""))
    agent.emit(type="result", is_error=True, terminal_reason="api_error")
    sys.exit(1)
{OWN_FILE}
"""
API = {"api": {"base_url": "http://127.0.0.1:1", "prices": {"input": 1, "output": 5}}}


@pytest.fixture
def project(project):
    project.config["policies"]["peer_review"] = False
    return project.fake_clock()


def runs(project, key="ACC-1"):
    return [(run["agent"], run["failure"] or run["status"]) for run in project.issue(key)["runs"]]


def waits(project, text, key="ACC-1"):
    return until(lambda: text in (project.issue(key)["waits_for"] or ""), project._story)


def alerts(project):
    return [item["title"] for item in project.get("/inbox") if item["kind"] == "alert"]


def skip_until(project, seconds, condition):
    """For timers that start a moment after the event that the test can see."""
    until(lambda: condition() or project.skip(seconds), project._story)


def test_a_limit_pauses_the_login_until_its_reset_and_the_conversation_resumes(project):
    project.agent("dev", LIMITED).agent("twin", OWN_FILE).agent("apart", OWN_FILE, login="other")
    project.up().start()
    waits(project, "the usage limit to reset at")
    project.start("Same login", "twin")
    project.start("Other login", "apart")
    project.reaches("in_review", "ACC-3")
    project.crash()
    project.up().skip(2 * HOUR)
    waits(project, "the usage limit", "ACC-2")
    assert "5h: 100% used" in project.text("status")
    assert alerts(project) == []

    project.skip(HOUR + 1)

    project.reaches("in_review", "ACC-2")
    assert project.said(project.reaches("in_review")["runs"][1]["id"])[0] == "True"
    assert "Quota" not in project.text("status")


def test_a_fallback_carries_on_in_the_same_worktree_and_takes_what_is_queued(project):
    project.agent("dev", "wait_for('go')" + LIMITED, fallback="spare")
    project.agent("spare", f"agent.say(agent.prompt); {OWN_FILE}", login="other").up().start()
    project.start("Queued")
    project.open_gate("go")

    branch = project.reaches("in_review")["branch"]

    assert runs(project) == [("dev", "usage_limit"), ("spare", "succeeded")]
    assert "src/half.txt" in project.hears("R2")
    assert project.git("show", f"{branch}:src/half.txt") == "half"
    assert project.reaches("in_review", "ACC-2")["agent"] == "spare"


def test_a_limit_never_leads_to_an_agent_that_bills(project):
    project.config["providers"] = API
    project.agent("paid", OWN_FILE, provider="api").agent("dev", LIMITED, fallback="paid")
    project.save_config()
    assert "a limit must never start a bill" in project.refused("up", "--detach")
    project.agent("dev", LIMITED).up().start()
    waits(project, "the usage limit")

    project.acc("issue", "add", "Another")

    assert project.acc("assign", "ACC-2")["agent"] == "dev"
    project.acc("resume", "dev")
    assert project.reaches("in_review", "ACC-2")["agent"] == "dev"


def test_a_limit_of_days_is_an_alert_that_clears_itself(project):
    project.agent("dev", LIMITED.replace("3 *", "72 *")).up().start()
    assert "A usage limit holds dev until" in project.asks("alert", None)["title"]

    project.skip(73 * HOUR)

    project.reaches("in_review")
    assert alerts(project) == []


def test_a_reserve_stops_work_short_of_the_limit(project):
    script = f"""
    if not agent.resumed:
        agent.quota(79, time.time() + {HOUR})
        agent.run("true")
        agent.quota(80, time.time() + {HOUR})
        wait_for("never")
    work()
    """
    project.agent("dev", script, reserve=20).up().start()
    waits(project, "your reserve")
    assert project.issue()["runs"][0]["commands"] == 1

    project.skip(HOUR + 60)

    project.reaches("in_review")


def test_a_transient_failure_is_retried_with_backoff_up_to_a_cap(project):
    project.config["policies"]["retry_delay"] = 100
    project.agent("dev", "agent.fail_transiently()").up().start()

    for tries, delay in enumerate([100, 400, 1600, 1800, 1800], 1):
        until(lambda tries=tries: runs(project) == [("dev", "provider_error")] * tries)
        state = project.get("/state")
        assert state["assignments"][0]["not_before"] == pytest.approx(
            state["runs"][-1]["ended"] + delay
        )
        assert alerts(project) == []
        project.skip(delay)

    assert "provider_error" in project.reaches("failed")["reason"]


def test_an_outage_holds_the_queue_and_costs_it_no_tries(project):
    script = f"{OWN_FILE} if (pathlib.Path.home() / 'up').exists() else agent.fail_transiently()"
    project.config["policies"]["retry_delay"] = 100
    project.agent("dev", script).up().start()
    waits(project, "its next try")
    project.skip(100)
    until(lambda: runs(project) == [("dev", "provider_error")] * 2)
    project.start("Later")
    waits(project, "the provider to recover", "ACC-2")

    project.open_gate("up")
    project.acc("retry", "ACC-1")

    project.reaches("in_review")
    project.reaches("in_review", "ACC-2")
    assert runs(project, "ACC-2") == [("dev", "succeeded")]


def test_a_lost_login_fails_one_issue_and_holds_the_rest_under_one_alert(project):
    project.agent("dev", LOGGED_OUT).up()
    keys = [project.start() for _ in range(3)]
    project.open_gate("go")

    assert "ACC-2, ACC-3 cannot start: dev failed in R1" in project.asks("alert", None)["title"]
    project.acc("retry", "ACC-1")

    for key in keys:
        project.reaches("in_review", key)
    assert alerts(project) == []


def test_a_silent_run_is_nudged_then_stalled_and_recovers_by_itself(project):
    script = "agent.say('Hi'); agent.hear(); wait_for('go'); agent.say('Back'); wait_for('never')"
    project.agent("dev", script).up().start()
    project.hears("R1")

    skip_until(project, 300, lambda: project.issue()["state"] == "stalled")
    assert "seen nothing from you" in project.said("R1", "user")[1]
    assert alerts(project) == ["dev has gone silent in R1, and a nudge did not help"]
    project.open_gate("go")

    project.reaches("running")
    assert alerts(project) == []


def test_a_stalled_run_makes_way_for_ready_work_and_can_be_retried(project):
    script = f"if not agent.resumed and agent.issue != 'ACC-3': wait_for('never')\n{OWN_FILE}"
    project.agent("dev", script, concurrency=2).up()
    for key in (project.start(), project.start()):
        until(lambda key=key: project.issue(key)["runs"][0]["session"])
    skip_until(project, 300, lambda: len(alerts(project)) == 2)

    project.reaches("in_review", project.start())
    assert (runs(project), runs(project, "ACC-2")) == ([("dev", "stopped")], [("dev", "running")])
    assert project.issue()["state"] == "stalled"

    for key in ("ACC-1", "ACC-2"):
        project.acc("retry", key)
        project.reaches("in_review", key)
    assert alerts(project) == []


def test_waiting_for_the_owner_is_no_stall(project):
    project.config["policies"]["decision_ttl"] = 100 * HOUR
    project.agent("dev", "agent.run('git push'); wait_for('never')", concurrency=2).up().start()
    project.asks("approval")
    project.asks("approval", project.start())
    project.answers("approval", "reject", key="ACC-2")

    skip_until(project, 300, lambda: project.issue("ACC-2")["state"] == "stalled")

    assert (project.issue()["state"], runs(project)) == ("running", [("dev", "running")])


def test_an_unanswered_request_gives_up_its_slot_and_becomes_a_question(project):
    script = f"if agent.issue == 'ACC-1' and not agent.resumed: agent.run('git push')\n{OWN_FILE}"
    project.agent("dev", script).up().start()
    project.asks("approval")
    project.start("Ready")

    skip_until(project, 300, lambda: project.issue()["runs"][0]["silence"] == "waiting")

    project.reaches("in_review", "ACC-2")
    assert "git push" in project.answers("question")["detail"]
    project.reaches("in_review")


def test_a_lost_login_sends_no_work_to_an_agent_that_bills_and_a_look_does_not_free_it(project):
    project.config["providers"] = API
    project.agent("dev", LOGGED_OUT).agent("paid", OWN_FILE, provider="api").up()
    for _ in range(2):
        project.acc("issue", "add", "Do it")
    project.acc("assign", "--all")
    project.open_gate("go")
    project.asks("alert", "ACC-2")

    project.acc("issue", "add", "One more")
    assert "dev failed in R1" in project.run("preflight", "ACC-3", "dev").stdout
    assert "dev failed in R1" in project.refused("assign", "ACC-3")
    assert len(project.get("/state")["runs"]) == 1


def test_a_run_is_held_to_its_budget_though_its_agent_is_renamed(project):
    project.config |= {"providers": API, "budgets": {"per_issue": 2}}
    script = "agent.say('Hi'); wait_for('go'); agent.use(3_000_000, 0); wait_for('never')"
    project.agent("dev", script, provider="api").up().start()
    project.hears("R1")
    project.config["agents"] = {"renamed": project.config["agents"]["dev"]}
    project.reload()

    project.open_gate("go")

    assert project.reaches("next")["usage"]["billed"] == 3


def test_the_days_budget_is_for_any_24_hours(project):
    project.config |= {"providers": API, "budgets": {"per_day": 5}}
    script = f"agent.use(dict(R1=10_000, R2=6_000_000)[os.environ['ACC_RUN']], 0); {OWN_FILE}"
    project.agent("dev", script, provider="api").up().start()
    project.reaches("in_review")
    project.skip(23 * HOUR)
    project.start()
    project.start()
    project.asks("cost", None)

    project.skip(2 * HOUR)

    until(lambda: project.get("/status")["day"]["spent"] == 6)
    waits(project, "the day's budget", "ACC-3")


def test_failures_of_two_kinds_in_turn_still_reach_the_cap(project):
    script = (
        "agent.fail_transiently() if int(os.environ['ACC_RUN'][1:]) % 2 else agent.hit_limit(None)"
    )
    project.config["policies"] |= {"retry_delay": 0.001}
    project.agent("dev", script).up().start()

    assert len(project.reaches("failed")["runs"]) == 11


def test_an_agent_left_idle_by_an_unassigned_blocker_raises_an_alert(project):
    project.agent("dev", OWN_FILE).up()
    project.acc("issue", "add", "Forgotten")
    project.acc("issue", "add", "Queued", "--blocked-by", "ACC-1")
    project.acc("assign", "ACC-2", "dev")

    skip_until(project, 60, lambda: alerts(project))
    assert alerts(project) == ["dev is idle, and ACC-2 waits for ACC-1, which nobody is on"]

    project.acc("assign", "ACC-1")
    until(lambda: not alerts(project))


def test_without_refill_the_next_issue_waits_for_the_owner(project):
    project.config["policies"]["rules"] = {"refill": False}
    project.agent("dev", f"wait_for('go'); {OWN_FILE}").reviewer().up().start()
    project.start("Second")
    project.open_gate("go")
    project.asks("merge")

    skip_until(project, 60, lambda: alerts(project))
    assert alerts(project) == ["dev is idle, and ACC-2 is ready"]

    project.acc("start", "ACC-2")
    project.asks("merge", "ACC-2")


@pytest.mark.parametrize(
    ("rule", "script", "state"),
    [
        ("retry", "agent.fail_transiently()", "failed"),
        ("limits", "agent.hit_limit(time.time() + 60)", "failed"),
        ("handoff", "commit(); agent.finish('Bye')", "in_review"),
        ("scope", "commit('acc.toml', options='--no-verify'); hand_off()", "blocked"),
    ],
)
def test_a_rule_can_be_turned_off(project, rule, script, state):
    project.config["policies"] |= {"rules": {rule: False}, "max_rounds": 0}
    project.agent("dev", script).up().start()

    assert len(project.reaches(state)["runs"]) == 1
    assert len(alerts(project)) == (state == "failed")


def test_a_run_is_stopped_at_its_issues_budget_until_the_owner_allows_more(project):
    script = """
    agent.use(1_000_000, 100_000)
    if not agent.resumed:
        agent.use(1_000_000, 0)
        wait_for("never")
    work()
    """
    project.config |= {"providers": API, "budgets": {"per_issue": 2}}
    project.agent("dev", script, provider="api").up().start()

    assert project.asks("cost")["title"] == "ACC-1 has cost $2.50 of $2.00. Allow $2.00 more?"
    project.answers("cost", "reject")
    assert "Over budget" in project.reaches("blocked")["reason"]
    project.acc("retry", "ACC-1")
    project.answers("cost")

    assert [run["billed"] for run in project.reaches("in_review")["runs"]] == [2.5, 1.5]
    used = project.acc("usage")
    assert used["agents"]["dev"] == used["issues"]["ACC-1"] == project.issue()["usage"]
    assert (used["total"]["input_tokens"], used["total"]["billed"]) == (3_000_000, 4)


def test_the_days_budget_holds_agents_that_bill_and_no_others(project):
    script = """
    commit(f"src/{agent.issue}.txt")
    agent.use(1000, 0)
    agent.call("post_handoff", done="Did it")
    agent.finish("Done.", cost_usd=3)
    """
    project.config |= {"providers": {"api": {"base_url": "http://127.0.0.1:1"}}}
    project.config["budgets"] = {"per_day": 5}
    project.agent("dev", script, provider="api").agent("free", script).up()
    for _ in range(3):
        project.start()

    assert (
        "hours' work has cost $6.00 of $5.00"
        in project.answers("cost", "reject", key=None)["title"]
    )
    waits(project, "the day's budget, which", "ACC-3")
    assert project.reaches("in_review", project.start("Free", "free"))["usage"]["billed"] == 0
    assert "Billed in the last 24 hours: $6.00 of $5.00" in project.text("status")
    project.skip(25 * HOUR)

    project.reaches("in_review", "ACC-3")
    assert project.acc("status")["day"]["spent"] == 3
