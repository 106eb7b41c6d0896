"""Syncs, reverts, pull requests and landing, beyond what the working day shows."""

import pytest

from acc.cli import forge
from tests.jobs.test_day import DEV, shown
from tests.support.project import until
from tests.support.remote import Teammate


@pytest.fixture
def project(project):
    project.config["policies"]["auto_merge"] = True
    return project.agent("dev", DEV).reviewer()


def merged(project, *titles):
    return [project.reaches("verified", project.start(title))["key"] for title in titles]


def test_a_sync_that_breaks_the_checks_moves_nothing_and_becomes_an_issue(project):
    teammate = Teammate(project)
    project.agent("dev", "agent.say(agent.prompt); wait_for('never')").up()
    before = project.tip()
    teammate.pushes({"src/app.txt": "BUG\n"})

    assert "check test failed" in project.text("sync")

    assert project.tip() == before
    assert "src/app.txt:BUG" in project.hears("R1")
    assert "ACC-1 is to resolve the last sync" in project.refused_at_last("sync")


def test_a_resolution_must_hold_the_upstream_commit(project):
    teammate = Teammate(project)
    project.config["policies"]["max_rounds"] = 0
    project.agent("dev", "work()").up()
    teammate.pushes({"src/app.txt": "BUG\n"})

    project.acc("sync")

    assert "lacks the upstream commit" in project.reaches("blocked")["reason"]


def test_the_schedule_syncs_and_a_crash_or_the_kill_switch_loses_none(project):
    teammate = Teammate(project)
    project.config["upstream"] = {"sync_every": 600}
    project.fake_clock().up().acc("kill-all")
    teammate.pushes({"docs/a.txt": "a\n"})
    assert "The kill switch is engaged" in project.refused_at_last("sync")
    project.crash()
    project.up().acc("kill-all", "--release")
    until(lambda: project.tip() == teammate.git("rev-parse", "HEAD"))

    teammate.pushes({"docs/b.txt": "b\n"})

    until(lambda: project.tip() == teammate.git("rev-parse", "HEAD") or project.skip(600))
    assert project.acc("inbox") == []


def test_an_unreachable_remote_is_named_and_no_fetch_goes_on(project):
    Teammate(project).remote.rename(project.folder / "gone")
    project.up()

    assert "origin/main could not be fetched" in project.refused_at_last("sync")
    assert "has all of origin/main" in project.text("sync", "--no-fetch")


def test_a_squash_of_the_integration_branch_itself_is_recognised(project):
    teammate = Teammate(project)
    project.up()
    merged(project, "Put two in src/app.txt", "Put three in src/app.txt")
    project.git("push", "-q", "origin", "integration:topic")
    merged(project, "Put four in src/app.txt")
    teammate.squashes("topic")

    assert project.acc("sync")["update"]["stage"] == "merged"

    assert shown(project, "src/app.txt") == "four"
    assert teammate.sees(project.acc("pr", "--yes")["branch"])[0] == [
        "ACC-3: Put four in src/app.txt"
    ]


def test_a_revert_of_shipped_work_survives_the_sync_and_is_shipped_in_turn(project):
    teammate = Teammate(project)
    project.up()
    merged(project, "Put two in src/app.txt")
    branch = project.acc("pr", "--yes")["branch"]
    project.acc("revert", "ACC-1", "--reason", "No")
    teammate.squashes(branch)

    project.acc("sync")

    assert shown(project, "src/app.txt") == "one"
    subjects, _ = teammate.sees(project.acc("pr", "--yes")["branch"])
    assert subjects == ["Revert ACC-1: Put two in src/app.txt"]


def test_a_revert_names_what_depends_on_it_and_a_conflict_moves_nothing(project):
    project.up()
    merged(project, "Put two in src/app.txt", "Put three in src/app.txt")
    project.acc("issue", "add", "Later", "--blocked-by", "ACC-1")
    before, revert = project.tip(), ("revert", "ACC-1", "--reason", "No")

    assert "ACC-3, ACC-2. Add --yes" in project.refused(*revert)
    assert "it conflicts in src/app.txt" in project.refused_at_last(*revert, "--yes")
    assert (project.tip(), project.issue()["state"]) == (before, "verified")
    assert "no merge to revert" in project.refused("revert", "ACC-3", "--reason", "No")

    project.acc("revert", "ACC-2", "--reason", "First this")
    assert "These depend on it: ACC-3" in project.text(*revert, "--yes")
    assert (shown(project, "src/app.txt"), project.acc("inbox")) == ("one", [])


def test_a_pull_request_is_checked_on_upstream_and_never_replaces_a_teammates_commit(project):
    teammate = Teammate(project)
    project.up()
    merged(project, "Put two in src/app.txt")
    first = project.acc("pr", "--yes")
    assert project.acc("pr", "--yes")["head"] == first["head"]
    teammate.pushes({"check.sh": "! grep two src/app.txt\n"})
    assert "On top of origin/main, check test failed" in project.refused_at_last("pr", "--yes")
    teammate.pushes({"check.sh": "true\n"})
    teammate.git("fetch", "-q")
    teammate.git("switch", "-q", first["branch"])
    teammate.pushes({"src/fix.txt": "theirs\n"})

    assert "has commits that we did not push" in project.refused_at_last("pr", "--yes")


def test_with_no_remote_the_work_lands_on_the_owners_branch_once(project):
    project.up()
    merged(project, "Put two in src/app.txt", "Put b in src/b.txt")
    assert "`acc land`" in project.refused_at_last("pr", "--yes")
    project.commit({"docs/mine.txt": "mine\n"})

    project.acc("land", "ACC-2")
    assert (project.root / "src/app.txt").read_text() == "one\n"
    project.acc("land")

    assert project.git("log", "-3", "--format=%s").splitlines() == [
        "ACC-1: Put two in src/app.txt",
        "ACC-2: Put b in src/b.txt",
        "By hand",
    ]
    assert "No merged issue is left" in project.refused_at_last("land")
    project.acc("sync")
    merged(project, "Put three in src/app.txt")
    project.acc("land")
    assert project.git("rev-parse", "main") == project.tip()
    until(lambda: project.get("/status")["upstream"]["unshipped"] == [])
    assert project.acc("inbox") == []


def resolved(project, script):
    (project.home / "resolution").write_text(script)
    project.reaches("verified", project.acc("sync")["update"]["issue"])


def offered(project, teammate, *keys):
    return teammate.sees(project.acc("pr", *keys, "--yes")["branch"])


def test_a_second_try_that_is_shipped_leaves_no_revert_to_ship(project):
    teammate = Teammate(project)
    project.up()
    merged(project, "Put b in src/b.txt", "Put a in src/a.txt")
    both = project.acc("pr", "--yes")["branch"]
    assert f"{both} still offers it" in project.text("revert", "ACC-1", "--reason", "No")
    assert (
        offered(project, teammate)
        == teammate.sees(both)
        == (
            ["ACC-2: Put a in src/a.txt"],
            ["src/a.txt"],
        )
    )
    project.acc("assign", "ACC-1")
    project.reaches("verified")
    teammate.squashes(project.acc("pr", "ACC-1", "--yes")["branch"])

    project.acc("sync")

    assert offered(project, teammate)[1] == ["src/a.txt"]
    assert shown(project, "src/b.txt") == "b"


def test_resolving_a_sync_does_not_bring_back_what_was_reverted(project):
    teammate = Teammate(project)
    project.up()
    merged(project, "Put bad in src/bad.txt", "Put mine in src/app.txt")
    teammate.squashes(project.acc("pr", "ACC-1", "--yes")["branch"])
    project.acc("revert", "ACC-1", "--reason", "No")
    teammate.pushes({"src/app.txt": "theirs\n"})

    resolved(project, "commit('src/app.txt', 'both')")

    assert project.git("ls-tree", "--name-only", "integration:src") == "app.txt"
    assert offered(project, teammate)[1] == ["src/app.txt", "src/bad.txt"]


def test_a_resolution_outlives_the_squash_of_an_older_pull_request_and_is_shipped(project):
    teammate = Teammate(project)
    project.up()
    merged(project, "Put old_api in src/use.txt")
    branch = project.acc("pr", "--yes")["branch"]
    teammate.pushes({"check.sh": "! grep -r old_api src\n"})
    resolved(project, "commit('src/use.txt', 'new_api')")
    teammate.squashes(branch)

    project.acc("sync")

    assert shown(project, "src/use.txt") == "new_api"
    branch = project.acc("pr", "--yes")["branch"]
    assert teammate.sees(branch)[1] == ["src/use.txt"]
    teammate.squashes(branch)
    project.acc("sync")
    assert "No merged issue is left" in project.refused_at_last("pr", "--yes")


def test_a_pull_request_follows_a_rename_and_holds_no_other_issue(project):
    lines = "".join(f"{number}\n" for number in range(9))
    project.commit({"src/app.txt": lines})
    teammate = Teammate(project)
    script = DEV.replace('text + "\\n")', f'text + "\\n" + {lines[2:]!r})')
    project.agent("dev", script).up()
    merged(project, "Put mine in src/app.txt", "Put other in docs/other.txt")
    teammate.git("mv", "src/app.txt", "src/main.txt")
    teammate.pushes({"src/main.txt": f"theirs\n{lines[2:]}"})
    resolved(project, f"commit('src/main.txt', 'both\\n' + {lines[2:]!r})")

    assert offered(project, teammate, "ACC-1")[1] == ["src/main.txt"]
    assert offered(project, teammate, "ACC-2")[1] == ["docs/other.txt"]


def test_what_a_forced_push_dropped_is_not_pushed_again(project):
    teammate = Teammate(project)
    project.up()
    merged(project, "Put mine in src/app.txt")
    teammate.pushes({"src/app.txt": "theirs\n", "docs/private.txt": "private\n"})
    resolved(project, "commit('src/app.txt', 'both')")
    teammate.git("push", "-q", "--force", "origin", "HEAD~:main")

    assert offered(project, teammate)[1] == ["src/app.txt"]
    assert "origin/main was rewritten" in project.asks("alert", None)["title"]


def test_a_pull_request_that_was_edited_and_then_merged_is_recognised(project):
    teammate = Teammate(project)
    project.up()
    merged(project, "Put draft in src/new.txt")
    branch = project.acc("pr", "--yes")["branch"]
    teammate.git("fetch", "-q")
    teammate.git("switch", "-q", branch)
    teammate.pushes({"src/new.txt": "polished\n"})
    teammate.git("switch", "-q", "main")
    teammate.git("merge", "-q", "--no-ff", "-m", "Merged", branch)
    teammate.git("push", "-q")

    assert project.acc("sync")["update"]["stage"] == "merged"

    assert shown(project, "src/new.txt") == "polished"
    assert "No merged issue is left" in project.refused_at_last("pr", "--yes")


@pytest.mark.parametrize(
    ("url", "repo"),
    [
        ("git@github.com:team/app.git", "team/app"),
        ("https://user:word@GitHub.com/team/app.js/", "team/app.js"),
        ("ssh://git@ssh.github.com:443/team/app.git", "team/app"),
        ("https://github.com.example.invalid/team/app", None),
        ("/srv/team/app.git", None),
    ],
)
def test_a_token_is_meant_for_github_only_if_the_remote_is_there(monkeypatch, url, repo):
    monkeypatch.setenv("MADE_UP", "token")

    found = forge.find(url, {"api_url": "", "repo": "", "token_env": "MADE_UP"})

    assert (found and found.repo) == repo


def test_work_that_began_before_its_blocker_was_reverted_does_not_merge_by_itself(project):
    project.agent("dev", f"if agent.issue == 'ACC-2': wait_for('go')\n{DEV}").up()
    merged(project, "Put two in src/app.txt")
    project.acc("issue", "add", "Put b in src/b.txt", "--blocked-by", "ACC-1")
    project.acc("assign", "ACC-2")
    project.acc("revert", "ACC-1", "--reason", "No", "--yes")

    project.open_gate("go")

    assert "ACC-1, which blocks it, is not merged" in project.asks("merge", "ACC-2")["detail"]
