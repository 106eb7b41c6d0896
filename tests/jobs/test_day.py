"""A working day, beside a teammate who pushes, conflicts and squash-merges."""

from pathlib import Path

from tests.support.remote import TOKEN, Teammate

# A title such as "Put two in src/app.txt" is the whole of its brief.
DEV = r"""
if merges := re.findall(r"git merge [0-9a-f]{40}", agent.prompt):
    agent.run(" && ".join(merges))
    orders = pathlib.Path.home() / "resolution"
    exec(orders.read_text() if orders.exists() else r'commit("src/app.txt", "ours and theirs\n")')
elif agent.resumed:
    commit("src/app.txt", "ours\n")
else:
    text, path = re.search(r"Put (\S+) in (\S+)", agent.prompt).groups()
    commit(path, text + "\n")
agent.say(agent.prompt)
hand_off()
"""


def do(project, text):
    return project.acc("do", text)["decision"]["id"]


def shown(project, path, ref="integration"):
    return project.git("show", f"{ref}:{path}")


def test_a_day(project, github):
    teammate = Teammate(project)
    github.serves(project)
    project.agent("dev", DEV).reviewer().save_config()

    # A quick task starts the engine. It is sent back once, and then edited by hand.
    first = do(project, "Put mine in src/app.txt")
    assert "-one\n+mine" in project.text("diff", "ACC-1")
    project.acc("decide", first, "reject", "--reason", "Say ours")
    project.asks("merge")
    worktree = Path(project.acc("take", "ACC-1")["worktree"])
    assert project.acc("inbox") == []
    (worktree / "src/note.txt").write_text("by hand\n")
    assert "src/note.txt" in project.text("diff", "ACC-1", "--stat")
    project.acc("submit", "ACC-1", "-m", "Add a note")
    edited = project.asks("merge")
    assert edited["evidence"]["handoff_source"] == "owner"
    assert project.git("log", "-1", "--format=%cn: %s", edited["bound_to"]) == "Owner: Add a note"
    second = do(project, "Put @everyone in docs/guide.txt")
    third = do(project, "Put wrong in src/extra.txt")
    project.acc("decide", edited["id"], second, third, "approve")
    project.reaches("verified", "ACC-3")

    # Main moves, first harmlessly and then into a conflict.
    teammate.pushes({"docs/news.txt": "news\n"})
    assert project.acc("sync")["update"]["stage"] == "merged"
    teammate.pushes({"src/app.txt": "theirs\n", "acc.toml": "# theirs\n"})
    assert "run `acc sync` first" in project.refused_at_last("pr", "ACC-1", "--yes")
    assert "1 commit behind origin/main" in project.text("status")
    assert "ACC-4 is to resolve" in project.text("sync")
    assert project.merges("ACC-4")["flags"] == []
    assert project.acc("status")["upstream"]["behind"] == 0

    # A pull request has just its issues, with the resolution, and needs the owner's word.
    assert "Add --yes" in project.refused_at_last("pr", "ACC-1")
    assert teammate.git("ls-remote", "--heads", "origin").count("\n") == 0
    branch = project.acc("pr", "ACC-1", "--yes")["branch"]
    assert teammate.sees(branch) == (
        ["ACC-1: Put mine in src/app.txt"],
        ["src/app.txt", "src/note.txt"],
    )
    [pull] = github.pulls
    for evidence in ("Check test passed", "Written by dev, the owner", "Approved by rev"):
        assert evidence in pull["body"]
    pull["body"] += "\nA note of my own"
    assert project.acc("pr", "ACC-1", "ACC-2", "--yes")["url"] == pull["html_url"]
    assert github.pulls == [pull]
    assert "`Put @everyone in docs/guide.txt`" in pull["body"]
    assert pull["body"].endswith("A note of my own")

    # It is squash-merged and edited further, while our own work builds on it too.
    project.acc("decide", do(project, "Put later in docs/guide.txt"), "approve")
    project.reaches("verified", "ACC-5")
    teammate.squashes(branch)
    teammate.pushes({"src/note.txt": "reworded\n"})
    assert project.acc("sync")["update"]["stage"] == "merged"
    assert [shown(project, p) for p in ("docs/guide.txt", "src/note.txt", "src/app.txt")] == [
        "later",
        "reworded",
        "ours and theirs",
    ]
    assert project.acc("status")["upstream"]["unshipped"] == ["ACC-3", "ACC-5"]

    # One issue turns out wrong, and the next pull request has neither it nor what was squashed.
    project.acc("revert", "ACC-3", "--reason", "Not like that")
    assert project.issue("ACC-3")["reason"] == "Reverted: Not like that"
    branch = project.acc("pr", "--yes")["branch"]
    assert teammate.sees(branch) == (["ACC-5: Put later in docs/guide.txt"], ["docs/guide.txt"])
    project.acc("assign", "ACC-3")
    again = project.merges("ACC-3")
    assert "Not like that" in project.said(again["runs"][-2]["id"])[0]
    assert shown(project, "src/extra.txt") == "wrong"

    assert project.acc("inbox") == []
    assert not project.acc("rebuild")["differed"]
    assert not any(TOKEN.encode() in data for data in project.written().values())
    passed = {c["sha"] for c in project.get("/state")["checks"] if c["status"] == "passed"}
    assert set(project.git("reflog", "--format=%H", "integration").split()[:-1]) <= passed
