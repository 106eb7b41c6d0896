"""Now and Next, picking an agent, pre-flight, dependencies and standing permission."""

from tests.support.project import until

OWN_FILE = 'work(f"src/{agent.issue}.txt")'
GATED = f"agent.say(agent.prompt); wait_for('go'); {OWN_FILE}"


def add(project, count=1, **draft):
    made = (
        project.api("POST", "/api/issues", json={"title": "Do it", **draft}) for _ in range(count)
    )
    return [reply.raise_for_status().json()["key"] for reply in made]


def queue(project, name="dev"):
    [agent] = (each for each in project.get("/status")["agents"] if each["name"] == name)
    return [each["issue"] for each in agent["next"]]


def authors(project, key="ACC-1"):
    return [run["agent"] for run in project.issue(key)["runs"]]


def test_the_queue_runs_in_the_order_that_the_owner_gives_it(project):
    project.agent("dev", OWN_FILE).up()
    project.acc("pause", "dev")
    add(project, 3)
    add(project, priority="urgent")
    project.acc("assign", "--all", "dev")
    assert queue(project) == ["ACC-4", "ACC-1", "ACC-2", "ACC-3"]

    project.acc("reorder", "acc-3")
    project.acc("reorder", "ACC-4", "last")
    assert project.text("reorder", "ACC-1", "3") == "Next for dev: ACC-3, ACC-2, ACC-1, ACC-4\n"
    project.acc("cancel", "ACC-2")
    assert "in no queue" in project.refused("reorder", "ACC-2")
    project.crash()
    project.up()
    assert "waiting for `acc resume dev`" in project.text("status")
    project.acc("resume")

    project.reaches("in_review", "ACC-4")
    assert [run["issue"] for run in project.get("/state")["runs"]] == ["ACC-3", "ACC-1", "ACC-4"]
    project.acc("retry", "ACC-2")
    project.reaches("in_review", "ACC-2")


def test_a_paused_issue_gives_up_its_slot_and_resumes_its_conversation(project):
    script = "if agent.issue == 'ACC-1' and not agent.resumed: agent.say('Hi'); wait_for('go')\n"
    project.agent("dev", script + OWN_FILE).up()
    project.acc("assign", *add(project, 2), "dev")
    project.hears("R1")

    project.acc("pause", "ACC-1")
    project.reaches("in_review", "ACC-2")
    assert project.issue()["waits_for"] == "`acc start ACC-1`"
    project.acc("resume", "ACC-1")

    assert [run["status"] for run in project.reaches("in_review")["runs"]] == [
        "stopped",
        "succeeded",
    ]


def test_a_reassigned_issue_keeps_its_worktree_and_terms_and_comes_with_a_summary(project):
    first = "agent.write('src/half.txt', 'half'); agent.say('Next: the parser'); wait_for('go')"
    project.agent("dev", first).agent("other", "agent.say(agent.prompt); work()").up()
    project.start("Do it", "dev", "--scope", "src/**")
    project.hears("R1")
    project.acc("say", "R1", "Mind the tabs")

    project.acc("reassign", "ACC-1", "other")

    prompt = project.hears("R2")
    for part in ("src/**", "src/half.txt", "Next: the parser", "Mind the tabs"):
        assert part in prompt
    # Both wrote part of it, so neither may review it.
    project.answers("review")
    project.merges()
    assert project.git("show", "integration:src/half.txt") == "half"


def test_an_agent_is_picked_by_role_floor_quota_and_load(project):
    reports = "agent.quota(95, time.time() + 9000); " + GATED
    project.agent("scarce", reports, quality="high", login="a").agent("small", GATED, model="haiku")
    project.agent("big", GATED, quality="high").agent("boss", GATED, role="lead", quality="high")
    project.agent("off", GATED, enabled=False).agent("paid", GATED, provider="api").reviewer()
    project.config["providers"] = {"api": {"base_url": "http://127.0.0.1:1"}}
    project.config["quality"] = {"security": {"floor": "high", "labels": ["auth"]}}
    project.up().start("First", "scarce")
    until(lambda: "5h: 95% used, resets" in project.text("status"))

    [secure] = add(project, labels=["Auth"])
    said = project.text("assign", secure)
    others = [each["agent"] for each in project.acc("assign", *add(project, 3))]

    assert "Picked big: engineer; high quality, where security needs high; idle" in said
    assert others == ["small", "small", "big"]


def test_picked_work_goes_to_whoever_is_free_first_and_named_work_does_not(project):
    project.config["policies"]["peer_review"] = False
    project.agent("slow", GATED).agent("quick", f"wait_for('start'); {OWN_FILE}").up()
    project.acc("assign", *add(project, 2), "slow")
    picked = project.acc("assign", *add(project, 4))
    assert "slow" in [each["agent"] for each in picked]

    project.open_gate("start")

    for each in picked:
        assert project.reaches("in_review", each["key"])["branch"].startswith("quick/")
    assert queue(project, "slow") == ["ACC-2"]


def test_preflight_names_every_failure_at_once_and_tells_waiting_from_failing(project):
    project.agent("dev", GATED).agent("bad", "", role="reviewer", model="haiku", enabled=False)
    project.agent("gone", "").config["agents"]["gone"]["command"] = ["/no/such/tool"]
    project.config["quality"] = {"security": {"floor": "medium"}}
    project.up().start()
    [key] = add(project, labels=["security"], blocked_by=["ACC-1"])

    refusal = project.refused("assign", key, "bad")
    for part in ("bad is disabled", "writes no code", "security issues need medium", "enabled ="):
        assert part in refusal
    assert "needs a program" in project.refused("assign", key, "gone")
    assert project.run("preflight", key, "bad").returncode == 1

    project.git("checkout", "-q", "integration")
    report = project.acc("preflight", key)
    assert (report["agent"], report["problems"]) == ("dev", [])
    assert report["waits_for"] == ["ACC-1 to be merged", "a free slot"]
    assert [note["code"] for note in report["notes"]] == ["branch_checked_out"]
    assert project.issue(key)["state"] == "backlog"


def test_a_batch_goes_on_past_a_refusal_and_an_agents_name_may_look_like_a_key(project):
    project.agent("dev-1", GATED).up()
    add(project, 2)

    ran = project.run("assign", "ACC-1", "ACC-9", "ACC-2", "dev-1")

    assert (ran.returncode, ran.stderr.count("\n")) == (1, 1)
    assert "ACC-9: There is no issue" in ran.stderr
    assert queue(project, "dev-1") == ["ACC-2"]


def test_work_behind_a_merge_decision_says_so_and_standing_permission_frees_it(project):
    project.agent("dev", f"agent.say(str(os.listdir('src'))); {OWN_FILE}").reviewer().up()
    add(project)
    add(project, blocked_by=["ACC-1"])
    add(project, blocked_by=["ACC-2"])
    cycle = project.refused("issue", "edit", "ACC-1", "--blocked-by", "ACC-3")
    assert "ACC-1 → ACC-3 → ACC-2 → ACC-1" in cycle

    said = project.text("assign", "--all")
    assert "ACC-2, ACC-3 will wait on your merge Decision for ACC-1, ACC-2." in said
    assert "acc auto-merge ACC-1 ACC-2" in said
    project.asks("merge")
    project.acc("auto-merge", "ACC-1", "ACC-2")

    project.asks("merge", "ACC-3")
    assert "ACC-2.txt" in project.said(project.issue("ACC-3")["runs"][0]["id"])[0]
    assert "merges by your permission for ACC-2" in project.text("events", "ACC-2")


def test_a_branch_older_than_its_blocker_is_told_to_catch_up(project):
    script = f"agent.say(agent.prompt); {OWN_FILE}"
    project.agent("dev", script).reviewer().up().start()
    project.asks("merge")
    project.start("The groundwork")
    project.acc("issue", "edit", "ACC-1", "--blocked-by", "ACC-2")
    project.answers("merge", "reject", "--reason", "Build on ACC-2")

    project.merges("ACC-2")

    assert f"Run `git merge {project.tip()}` first" in project.hears("R5")


def test_the_policy_merges_only_labelled_work_that_has_no_flag(project):
    script = """
    commit(f"src/{agent.issue}.txt")
    if agent.issue == "ACC-2":
        pathlib.Path("src/left.txt").write_text("left")
    hand_off()
    """
    project.config["policies"]["auto_merge"] = ["docs", "!security"]
    project.agent("dev", script).reviewer().up()
    for labels in (["Docs"], ["docs"], [], ["docs", "security"], ["docs"]):
        add(project, labels=labels)
    project.acc("auto-merge", "ACC-5", "--revoke")

    project.acc("assign", "--all")

    project.reaches("verified")
    assert "since it is flagged" in project.asks("merge", "ACC-2")["detail"]
    for key in ("ACC-3", "ACC-4", "ACC-5"):
        project.asks("merge", key)


def test_unproved_work_never_merges_by_itself(project):
    project.config["checks"]["required"] = {}
    project.config["policies"]["auto_merge"] = True
    project.agent("dev", "commit(); hand_off()").reviewer().up().start()

    assert "[unproved]" in project.asks("merge")["title"]


def test_engineers_on_one_login_review_each_other_in_fresh_conversations(project):
    script = f"""
    agent.say(str(agent.resumed))
    approve() if agent.prompt.startswith("Review") else {OWN_FILE}
    """
    project.agent("one", script).agent("two", script).up()
    project.start("First", "one")
    project.start("Second", "two")

    for key, pair in (("ACC-1", ["one", "two"]), ("ACC-2", ["two", "one"])):
        runs = project.merges(key)["runs"]
        assert [run["agent"] for run in runs] == pair
        assert project.said(runs[1]["id"])[0] == "False"


def test_a_reviewer_with_no_verdict_is_passed_over_for_another(project):
    project.agent("dev", "work()").agent("mute", "agent.finish('Hm.')", role="reviewer")
    project.reviewer().up().start()

    project.asks("merge")

    assert authors(project) == ["dev", "mute", "rev"]


def test_permission_does_not_outlast_an_exception_a_cancel_or_a_higher_floor(project):
    project.config["policies"]["auto_merge"] = ["!secret"]
    project.config["quality"] = {"security": {"floor": "high"}}
    project.agent("dev", OWN_FILE, concurrency=4).reviewer("wait_for('go'); approve()").up()
    add(project, labels=["secret"])
    add(project, 3)
    project.acc("auto-merge", "ACC-2", "--revoke")

    assert project.text("assign", "--all", "--auto-merge").count("You have excepted it") == 2
    project.acc("cancel", "ACC-3")
    project.acc("retry", "ACC-3")
    assert [project.issue(f"ACC-{n}")["auto_merge"] for n in (1, 2, 3)] == ["", "", ""]
    project.reaches("in_review", "ACC-4")
    project.acc("issue", "edit", "ACC-4", "--label", "security")

    project.acc("review", "ACC-4", "approve")
    assert "dev is below the floor" in project.asks("merge", "ACC-4")["detail"]


def test_an_issue_whose_work_the_owner_has_deleted_can_be_assigned_afresh(project):
    project.agent("dev", "work()").up().start()
    issue = project.reaches("in_review")
    project.acc("cancel", "ACC-1")
    project.git("worktree", "remove", "--force", issue["worktree"])
    project.git("branch", "-D", issue["branch"])

    project.acc("retry", "ACC-1")

    assert project.reaches("in_review")["sha"] != issue["sha"]
