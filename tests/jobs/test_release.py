"""From a criterion that names a check to evidence from production, through the CLI."""

BODY = "## Acceptance criteria\n- [ ] Logins expire (Check: `{}`)\n"
REVIEW = """
    agent.call("submit_review", verdict="approve", summary="Good.", criteria=[])
    agent.finish("Reviewed.")
"""


def test_a_named_check_then_a_release_then_the_scorecard(project):
    project.config["checks"]["required"]["e2e"] = {
        "command": "test -f src/work.txt",
        "paths": ["web"],
    }
    project.config["release"] = {"evidence": {"mobile": ["production", "device"]}}
    project.agent("dev", "work()").reviewer(REVIEW).up()
    project.acc("issue", "add", "Expire logins", "--body", BODY.format("e2ee"), "--label", "Mobile")
    assert "Did you mean e2e?" in project.refused("assign", "ACC-1", "dev")
    assert [p["code"] for p in project.get("/issues/ACC-1/preflight")["problems"]] == [
        "unknown_check"
    ]
    project.api("PATCH", "/api/issues/ACC-1", json={"body": BODY.format("E2E")}).raise_for_status()
    assert project.issue()["acceptance"][0]["met"] is None

    project.acc("assign", "ACC-1", "dev")
    [result] = project.asks("merge")["evidence"]["acceptance"]
    assert (result["met"], result["by"]) == (True, "check")
    assert f"by check {result['source']}: e2e passed" in project.text("inbox")
    assert project.api("PATCH", "/api/issues/ACC-1", json={"body": ""}).status_code == 409
    project.answers("merge")
    issue = project.reaches("merged")
    assert (issue["needs"], project.get("/inbox")) == (["production", "device"], [])
    for command in ("status", "digest"):
        assert "needs production and device evidence" in project.text(command)

    for commit, code in [
        ("main", "not_held"),
        (issue["sha"], "not_held"),
        *((name, "unknown_commit") for name in ("nowhere", "--all", "^main", "a\0b")),
    ]:
        asked = {"issues": ["ACC-1"], "state": "deployed", "commit": commit}
        reply = project.api("POST", "/api/commands/release", json=asked)
        assert reply.json()["error"]["code"] == code, commit
    assert project.acc("release", "--all", "deployed", "--commit", "HEAD") == []
    project.acc("release", "acc-1", "rc", "--commit", "integration")
    project.git("merge", "--squash", "integration")
    project.git("commit", "-m", "Squashed")
    [issue] = project.acc("release", "--all", "deployed", "--commit", "HEAD")
    assert issue["state"] == "deployed"
    assert [r["commit"] for r in issue["releases"]] == [
        project.tip(),
        project.git("rev-parse", "HEAD"),
    ]

    evidence = ("release", "ACC-1", "verified", "--source", "Saw it", "--kind")
    assert "needs device evidence" in project.text(*evidence, "production")
    assert project.text(*evidence, "device") == "ACC-1 is verified.\n"
    assert "device evidence" in project.text("issue", "show", "ACC-1")

    [(name, card)] = project.get("/scorecards")["agents"].items()
    assert (name, card["merged"], card["claims"], card["first_pass_rate"]) == ("dev", 1, 1, 1)
    assert "100% (1 of 1)" in project.text("scorecards", "--since", "1d")
