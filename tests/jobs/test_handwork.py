"""Quick tasks, diffs, edits by hand, and several answers at once."""

import os
import pty
import subprocess
from pathlib import Path

from tests.support.project import PATIENCE


def on_a_terminal(project, *arguments, typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    ran = subprocess.run(
        [*project.program, *arguments],
        cwd=project.root,
        env=project.env,
        stdin=theirs,
        stdout=theirs,
        stderr=subprocess.PIPE,
        timeout=PATIENCE,
    )
    os.close(ours)
    os.close(theirs)
    return ran


def test_on_a_terminal_do_puts_each_decision_to_the_owner(project):
    script = "agent.call('ask_human', question='Which?'); agent.say(agent.hear()); work()"
    project.agent("dev", script).reviewer().save_config()

    ran = on_a_terminal(project, "do", "Do it\n\nWith care", typed="approve\nThe blue\napprove\n")

    assert ran.returncode == 0, ran.stderr
    assert "The blue" in project.hears("R1")
    assert (project.issue()["state"], project.issue()["body"]) == ("verified", "With care")


def test_do_ends_with_the_failure_and_keeps_a_long_task_whole(project):
    assert "acc init" in project.refused("do", "Anything")
    project.agent("dev", "agent.finish('No.')").save_config()
    task = "Do it" + ", and more" * 30

    assert "no_commits" in project.refused_at_last("do", task)

    assert project.issue()["criteria"] == [task]


def test_taking_stops_the_run_and_the_owners_edits_are_bound_by_no_scope(project):
    script = "commit(); agent.write('src/half.txt', 'half'); agent.say('Hi'); wait_for('never')"
    project.agent("dev", script).reviewer().up().start("Do it", "dev", "--scope", "src/**")
    project.hears("R1")
    assert "acc take ACC-1" in project.refused("submit", "ACC-1")

    taken = project.acc("take", "ACC-1")
    assert (taken["state"], taken["runs"][0]["status"]) == ("blocked", "stopped")
    project.crash()
    project.up()
    Path(taken["worktree"], "docs/guide.txt").write_text("by hand\n")
    project.acc("submit", "ACC-1")
    project.asks("merge")
    assert "no new edits" in project.refused("submit", "ACC-1")

    assert project.merges()["flags"] == []
    assert project.git("diff", "--name-only", "main", "integration").split() == [
        "docs/guide.txt",
        "src/half.txt",
        "src/work.txt",
    ]
    assert project.git("status", "--porcelain", cwd=taken["worktree"]) == ""


def test_edits_that_fail_the_checks_go_to_the_agent_which_is_told_of_them(project):
    project.agent("dev", "agent.say(agent.prompt); work('src/app.txt')").up().start()
    project.asks("review")
    Path(project.acc("take", "ACC-1")["worktree"], "src/app.txt").write_text("BUG\n")

    project.acc("submit", "ACC-1")

    assert "The owner may have edited" in project.hears("R2")
    project.asks("review")


def test_a_diff_applies_as_a_patch_and_shows_no_secret(project):
    secret = "ghp_" + "a1B2" * 9
    script = f"""
    commit("src/key.txt", {secret!r}) if agent.issue == "ACC-2" else commit("src/é.txt", "a\\r\\n")
    hand_off()
    """
    project.agent("dev", script).up().start()
    project.asks("review", project.start())
    project.acc("issue", "add", "Not begun")

    project.git("apply", "--check", write(project, project.acc("diff", "ACC-1")["text"]))
    assert "+[redacted]" in project.text("diff", "ACC-2")
    assert [flag["kind"] for flag in project.issue("ACC-2")["flags"]] == ["possible_secret"]
    assert "No work on ACC-3 has begun" in project.refused("diff", "ACC-3")


def write(project, text):
    (project.folder / "patch").write_text(text, newline="")
    return project.folder / "patch"


def test_all_merges_without_a_flag_can_be_approved_at_once(project):
    script = "commit(f'src/{agent.issue}.txt')\nif agent.issue == 'ACC-2': agent.write('x', 'x')"
    project.agent("dev", f"{script}\nhand_off()").reviewer().up()
    for key in [project.start() for _ in range(3)]:
        project.asks("merge", key)

    assert {each["issue"] for each in project.acc("decide", "--merges", "approve")} == {
        "ACC-1",
        "ACC-3",
    }

    ran = project.run("decide", "D9", project.asks("merge", "ACC-2")["id"], "approve")
    assert (ran.returncode, "no decision 'D9'" in ran.stderr) == (1, True)
    project.reaches("verified", "ACC-2")
