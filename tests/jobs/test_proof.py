"""What must never reach the integration branch."""

import shutil
from pathlib import Path

import pytest

from tests.support.project import until


def flags(issue):
    return [flag["kind"] for flag in issue["flags"]]


def test_a_lying_agent_is_sent_back_up_to_the_cap(project):
    project.config["policies"] |= {"max_rounds": 1}
    project.agent("dev", """
        commit(text=f"BUG {os.environ['ACC_RUN']}")
        hand_off(evidence=[dict(command="sh check.sh", result="all passed")])
    """)  # fmt: skip
    project.reviewer().up().start()

    project.asks("rework")

    issue = project.issue()
    assert issue["state"] == "blocked"
    assert [run["agent"] for run in issue["runs"]] == ["dev", "dev"]
    assert [claim["status"] for claim in issue["claims"]] == ["contradicted"]
    assert [check["status"] for check in issue["checks"]] == ["failed", "failed"]
    assert "BUG R1" in project.said("R2", "user")[0]
    assert "BUG R1" in project.text("logs", "C1")
    assert "never by hand" in project.refused("issue", "move", "ACC-1", "verified")
    assert "not in review" in project.refused("review", "ACC-1", "approve")
    project.answers("rework", "reject")
    assert project.issue()["state"] == "canceled"
    assert project.tip() == project.git("rev-parse", "main")


def test_a_lie_that_no_check_covers_is_sent_back_too(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", """
        commit()
        agent.run("sh lint.sh")
        hand_off(evidence=[dict(command="sh lint.sh", result="passed")])
    """)  # fmt: skip
    project.up().start()

    issue = project.reaches("blocked")

    assert [check["status"] for check in issue["checks"]] == ["passed"]
    assert flags(issue) == ["contradicted_claim"]


def test_an_uncommitted_fix_does_not_help(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", """
        commit(text="BUG")
        agent.write("src/work.txt", "fixed")
        agent.run("sh check.sh")
        hand_off(evidence=[dict(command="sh check.sh", result="passed")])
    """)  # fmt: skip
    project.up().start()

    assert flags(project.reaches("blocked")) == ["uncommitted_changes", "contradicted_claim"]


def test_the_hook_stops_an_out_of_scope_commit_and_the_engine_stops_the_rest(project):
    project.agent("dev", """
        if agent.resumed:
            wait_for("looked")
            agent.run(re.search(r"git reset --soft \\w+", agent.prompt)[0])
            agent.run("git checkout HEAD -- docs")
            work()
        else:
            agent.say(commit("docs/guide.txt"))
            commit("docs/guide.txt", options="--no-verify")
            hand_off()
    """)  # fmt: skip
    project.reviewer().up().start("Do it", "dev", "--scope", "src/**")

    assert "docs/guide.txt" in project.asks("alert")["title"]
    issue = project.issue()
    assert "docs/guide.txt" in project.said("R1")[0]
    assert (flags(issue), issue["checks"]) == (["out_of_scope"], [])

    project.open_gate("looked")
    project.merges()
    assert project.git("log", "--name-only", "--format=", "main..integration") == "src/work.txt"
    assert project.acc("inbox") == []


@pytest.mark.parametrize("scope", [(), ("--scope", "**"), ("--scope", "**", "--scope", "acc.toml")])
def test_an_agent_cannot_weaken_a_check_in_acc_toml(project, scope):
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", """
        settings = pathlib.Path("acc.toml")
        settings.write_text(settings.read_text().replace("sh check.sh", "true"))
        commit(text="BUG", options="--no-verify")
        hand_off()
    """)  # fmt: skip
    project.reviewer().save_config()
    start = project.commit({"acc.toml": (project.root / "acc.toml").read_text()})
    project.up().start("Do it", "dev", *scope)

    issue = project.reaches("blocked")

    if "acc.toml" in scope:
        assert [(c["command"], c["status"]) for c in issue["checks"]] == [("sh check.sh", "failed")]
    else:
        assert flags(issue) == ["out_of_scope"]
    assert project.tip() == start


def test_undoing_an_out_of_scope_commit_does_not_let_it_into_the_history(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", """
        commit("docs/guide.txt", options="--no-verify")
        commit("docs/guide.txt", "guide\\n")
        work()
    """)  # fmt: skip
    project.up().start("Do it", "dev", "--scope", "src/**")

    assert flags(project.reaches("blocked")) == ["out_of_scope"]


def test_a_commit_that_cannot_be_checked_out_is_the_authors_fault(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", """
        blob = agent.run("git rev-parse HEAD:check.sh")
        subprocess.run(f"git update-index --add --cacheinfo 100644,{blob},{'n' * 300}".split())
        agent.run("git commit -qm Long")
        hand_off()
    """)  # fmt: skip
    project.up().start()

    assert [check["status"] for check in project.reaches("blocked")["checks"]] == ["failed"]


def test_changed_inputs_need_the_owner_even_outside_a_checks_paths(project):
    check = {
        "command": "true",
        "paths": ["web/"],
        "prepare": "true",
        "prepare_inputs": ["deps.txt"],
    }
    project.config["checks"]["required"] = {"web": check}
    project.agent("dev", "work('deps.txt')").up().start()

    assert "deps.txt" in project.asks("prepare")["title"]


def test_a_file_name_that_is_not_utf8_is_judged_like_any_other(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", "commit(os.fsdecode(b'caf\\xe9'), options='--no-verify'); hand_off()")
    project.up().start("Do it", "dev", "--scope", "src/**")

    assert "outside its scope: caf" in project.reaches("blocked")["reason"]


def test_the_push_hook_guards_the_protected_branches(project):
    project.config["project"] = {"protected_branches": ["trunk"]}
    project.git("init", "-q", "--bare", str(project.folder / "remote"))
    project.git("remote", "add", "origin", str(project.folder / "remote"))
    project.agent("dev", """
        for target in ("trunk", "integration", "feature"):
            subprocess.run(["git", "push", "-q", "origin", f"HEAD:refs/heads/{target}"])
        agent.say("pushed")
    """)  # fmt: skip
    project.up().start()

    project.hears("R1")

    assert project.git("ls-remote", "origin").split()[1::2] == ["refs/heads/feature"]


def test_no_runtime_means_no_pass_and_the_work_waits_for_it(project):
    tools = project.folder / "bin"
    tools.mkdir()
    for program in Path("/usr/bin").iterdir():
        if program.name != "bwrap":
            (tools / program.name).symlink_to(program)
    project.env["PATH"] = str(tools)
    project.agent("dev", "work()").reviewer().up().start()

    assert "bubblewrap" in project.asks("alert")["title"].lower()
    issue = project.issue()
    assert issue["state"] == "handoff_received"
    assert [check["status"] for check in issue["checks"]] == ["error"]

    (tools / "bwrap").symlink_to(shutil.which("bwrap"))
    issue = project.merges()
    assert [check["status"] for check in issue["checks"]] == ["passed", "passed"]
    assert [run["agent"] for run in issue["runs"]] == ["dev", "rev"]
    assert project.acc("inbox") == []


def test_a_check_has_a_time_limit(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.config["checks"]["required"] = {"slow": {"command": "sleep 600", "timeout": 0.3}}
    project.agent("dev", "work()").up().start()

    [check] = project.reaches("blocked")["checks"]

    assert (check["status"], check["detail"]) == ("failed", "timed out after 0.3 s")


def test_work_that_no_check_covers_is_shown_as_unproved(project):
    project.config["checks"]["required"] = {"docs": {"command": "false", "paths": ["docs/**"]}}
    project.agent("dev", "work()").reviewer().up().start()

    assert "[unproved]" in project.asks("merge")["title"]


def test_prepare_is_cached_and_changed_inputs_need_the_owner(project):
    project.commit({"deps.txt": "a\n"})
    project.config["checks"] |= {
        "prepare": "cp deps.txt ~/installed",
        "prepare_inputs": ["deps.txt"],
        "required": {"test": "cmp deps.txt ~/installed"},
    }
    project.agent("dev", "work('deps.txt' if agent.issue == 'ACC-2' else 'src/work.txt')")
    project.reviewer().up().start()
    assert [check["prepared"] for check in project.merges()["checks"]] == ["fresh", "cached"]

    project.start("New dependency")
    project.asks("prepare", "ACC-2")
    assert project.issue("ACC-2")["checks"] == []
    project.answers("prepare", key="ACC-2")

    assert [c["prepared"] for c in project.merges("ACC-2")["checks"]] == ["fresh", "cached"]


def test_the_owners_broken_prepare_is_not_the_agents_fault(project):
    project.config["checks"]["prepare"] = "exit 3"
    project.agent("dev", "work()").reviewer().up().start()
    assert "prepare" in project.asks("alert")["title"]

    project.config["checks"]["prepare"] = "true"
    project.reload()

    assert [run["agent"] for run in project.merges()["runs"]] == ["dev", "rev"]


def test_a_check_added_before_the_merge_must_pass_too(project):
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", "work()").reviewer().up().start()
    project.asks("merge")
    project.config["checks"]["required"]["new"] = "[ ! -e src/work.txt ]"
    project.reload()

    project.answers("merge")

    until(lambda: "check new failed on the merge commit" in project.issue()["reason"])
    assert project.tip() == project.git("rev-parse", "main")
