from tests.support.project import until

CATCH_UP = """
tip = re.search(r"git merge (\\w+)", agent.prompt)
if tip:
    agent.run(f"git merge -q --no-edit -X ours {tip[1]}")
"""


def two_approved(project, script):
    project.agent("dev", CATCH_UP + script, concurrency=2).reviewer().up()
    project.start(), project.start()
    project.asks("merge"), project.asks("merge", "ACC-2")
    project.merges()
    project.answers("merge", key="ACC-2")


def test_a_conflict_goes_back_to_its_author(project):
    two_approved(project, "work('src/app.txt')")

    issue = project.merges("ACC-2")

    assert [run["agent"] for run in issue["runs"]] == ["dev", "rev", "dev", "rev"]
    assert "src/app.txt" in project.said(issue["runs"][2]["id"], "user")[0]


def test_changes_that_pass_alone_and_fail_together_are_caught(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.config["checks"]["required"]["test"] = "! test -e src/ACC-1 -a -e src/ACC-2"
    two_approved(project, "work(f'src/{agent.issue}')")

    issue = project.reaches("blocked", "ACC-2")

    assert [check["status"] for check in issue["checks"]] == ["passed", "failed"]
    assert project.git("diff", "--name-only", "main", "integration") == "src/ACC-1"


def test_a_merge_that_git_cannot_make_blocks_the_issue_once(project):
    """Field case 2."""
    project.agent("dev", "work()").reviewer().up().start()
    sha = project.asks("merge")["bound_to"]
    project.git("config", "commit.gpgsign", "true")
    project.git("config", "gpg.program", "false")

    project.answers("merge")

    issue = project.reaches("blocked")
    assert "gpg failed to sign" in issue["reason"]
    assert project.git("rev-parse", issue["branch"]) == sha
    project.crash()
    project.up()
    assert project.states().count("blocked") == 1
    assert project.tip() == project.git("rev-parse", "main")

    project.git("config", "commit.gpgsign", "false")
    project.acc("retry", "ACC-1")
    assert len(project.reaches("verified")["runs"]) == 2


def test_a_locked_branch_blocks_the_issue_with_gits_message(project):
    project.agent("dev", "work()").reviewer().up().start()
    lock = project.root / ".git/refs/heads/integration.lock"
    lock.touch()

    project.answers("merge")

    assert "integration.lock" in project.reaches("blocked")["reason"]
    lock.unlink()
    project.acc("retry", "ACC-1")
    project.reaches("verified")


def test_a_new_commit_voids_the_review_and_the_decision(project):
    project.agent("dev", "work()").reviewer().up().start()
    first = project.asks("merge")
    sha = project.commit({"src/late.txt": "late\n"}, cwd=project.issue()["worktree"])

    assert "the branch moved" in project.refused("decide", first["id"], "approve")

    assert project.asks("merge")["bound_to"] == sha
    assert [run["agent"] for run in project.merges()["runs"]] == ["dev", "rev", "rev"]


def test_an_expired_merge_decision_is_issued_again(project):
    project.config["policies"] |= {"decision_ttl": 1}
    project.agent("dev", "work()").reviewer().up().start()
    first = project.asks("merge")
    del project.config["policies"]["decision_ttl"]
    project.reload()

    second = until(lambda: (d := project.asks("merge"))["expires"] > first["expires"] + 3600 and d)

    assert second["bound_to"] == first["bound_to"]
    assert "already expired" in project.refused("decide", first["id"], "approve")
    project.merges()


def test_rejecting_a_merge(project):
    project.agent("dev", "work()").reviewer().up().start()
    project.answers("merge", "reject", "--reason", "Shorter, please")
    project.answers("merge", "reject")

    issue = project.reaches("blocked")

    assert "Shorter, please" in project.said("R3", "user")[0]
    assert len(issue["runs"]) == 4
    assert project.tip() == project.git("rev-parse", "main")


def test_a_checked_out_branch_is_never_moved_under_the_owner(project):
    project.agent("dev", "work()").reviewer().up().start()
    project.git("switch", "-q", "integration")
    project.answers("merge")

    assert "in use" in project.asks("alert")["title"]
    assert project.git("status", "--porcelain", "--untracked-files=no") == ""

    project.git("gc", "--quiet", "--prune=now")
    project.git("switch", "-q", "main")
    project.reaches("verified")


def test_a_canceled_issue_does_not_merge_after_a_restart(project):
    """Field case 12."""
    project.agent("dev", "work()").reviewer().up().start()
    decision = project.asks("merge")
    project.acc("issue", "move", "ACC-1", "canceled")
    project.crash()
    project.up()

    assert "already void" in project.refused("decide", decision["id"], "approve")
    assert project.tip() == project.git("rev-parse", "main")


def test_a_foreign_commit_on_the_branch_is_checked_or_put_aside(project):
    project.agent("dev", "work()").reviewer().up().start()
    project.asks("merge")
    bad = project.commit({"src/bad.txt": "BUG\n"})
    project.git("branch", "-f", "integration", bad)
    project.answers("merge")

    project.answers("adopt", key=None)
    until(lambda: "check test failed" in project.asks("adopt", None)["title"])
    assert project.issue()["state"] == "approved"
    project.answers("adopt", "reject", key=None)

    project.reaches("verified")
    assert "bad.txt" not in project.git("ls-tree", "-r", "integration")
    assert project.git("rev-parse", f"refs/acc/displaced/{bad}") == bad

    good = project.commit({"src/bad.txt": "mended\n"})
    project.git("branch", "-f", "integration", good)
    project.reload()
    project.answers("adopt", key=None)
    until(lambda: project.acc("status")["tip"] == good)


def test_work_that_another_issue_took_in_and_undid_is_not_verified(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", """
        if agent.issue == "ACC-2":
            agent.run("git merge -q dev/ACC-1-do-it && git rm -q src/ACC-1")
        work(f"src/{agent.issue}")
    """)  # fmt: skip
    project.reviewer().up().start()
    project.asks("merge")
    project.merges(project.start())

    project.answers("merge")

    assert "overlaps" in project.reaches("blocked")["reason"]


def test_a_branch_that_was_emptied_after_its_handoff_is_not_verified(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", "work()").reviewer().up().start()
    decision = project.asks("merge")
    project.git("reset", "--hard", "main", cwd=project.issue()["worktree"])

    project.refused("decide", decision["id"], "approve")

    assert "changes nothing" in project.reaches("blocked")["reason"]
