import pytest

from acc.git import trials
from acc.git.repository import Repository
from acc.git.worktrees import Worktrees
from tests.support.project import until

# It runs what the owner says, and hands off when told to.
OBEDIENT = """
agent.say("ready")
while (order := agent.hear().splitlines()[-1]) != "done":
    agent.run(order)
hand_off()
"""
LINES = "".join(f"line {number}\n" for number in range(20))
FIRST, OTHER_FIRST, LAST = (f"sed -i '{n}s/$/{x}/' old/a" for n, x in ("1x", "1y", "$z"))


class Bench:
    def __init__(self, project, monkeypatch):
        self.project = project
        for name in ("HOME", "GIT_CONFIG_NOSYSTEM"):
            monkeypatch.setenv(name, project.env[name])
        self.tip = self.start = project.commit({"old/a": LINES, "old/b": "b\n"})
        repository = Repository(project.root, project.root / ".git")
        self.trials = trials.Trials(Worktrees(repository), project.folder / "scratch")
        self.merges = 0
        real = trials.merged_tree

        async def counted(*arguments):
            self.merges += 1
            return await real(*arguments)

        monkeypatch.setattr(trials, "merged_tree", counted)

    def commit(self, script, on=None):
        self.project.git("checkout", "-q", "--detach", on or self.start)
        self.project.git("-c", f"alias.change=!{script} && git add -A", "change")
        self.project.git("commit", "-qm", script)
        return self.project.git("rev-parse", "HEAD")

    async def clash(self, *heads):
        branches = [await self.trials.branch(head, self.tip) for head in heads]
        return await self.trials.clash(*branches)


@pytest.fixture
def anyio_backend():
    return "asyncio", {"use_uvloop": True}


@pytest.fixture
def bench(project, monkeypatch):
    return Bench(project, monkeypatch)


def tell(project, run, text):
    body = {"run": run, "text": text}
    project.api("POST", "/api/commands/send_message", json=body).raise_for_status()


def writes(project, run, **files):
    edits = "".join(f"echo {text} > src/{name} && " for name, text in files.items())
    tell(project, run, f"{edits}git add -A && git commit -qm work")


def warnings(project):
    return {item["id"]: item["title"] for item in project.get("/inbox") if item["kind"] == "alert"}


def warns(project, *titles):
    until(lambda: list(warnings(project).values()) == list(titles), lambda: warnings(project))
    return list(warnings(project))


def at_work(project, count):
    project.agent("dev", OBEDIENT, concurrency=count).up()
    for number in range(1, count + 1):
        project.start()
        project.hears(f"R{number}")


def test_a_pair_has_one_alert_for_as_long_as_it_would_conflict(project):
    at_work(project, 2)
    writes(project, "R1", a="one", b="one")
    writes(project, "R2", a="two")
    first = warns(project, "ACC-1 and ACC-2 would conflict in src/a")
    assert "back to its author by itself" in project.asks("alert", "ACC-2")["remedy"]

    writes(project, "R2", b="two")
    assert warns(project, "ACC-1 and ACC-2 would conflict in src/a, src/b") == first

    writes(project, "R2", a="one", b="one")
    warns(project)

    writes(project, "R1", a="three")
    warns(project, "ACC-1 and ACC-2 would conflict in src/a")
    tell(project, "R1", "done")
    project.answers("review")
    project.merges()
    warns(project)


def test_a_dismissal_holds_and_a_restart_catches_up(project):
    at_work(project, 3)
    writes(project, "R1", a="one", b="one")
    writes(project, "R2", a="two")
    [id] = warns(project, "ACC-1 and ACC-2 would conflict in src/a")
    project.acc("decide", id, "approve")
    second, third = (project.issue(key)["worktree"] for key in ("ACC-2", "ACC-3"))

    project.crash()
    project.commit({"src/unrelated": "two\n"}, cwd=second)
    project.commit({"src/b": "three\n"}, cwd=third)
    project.up()

    # The dismissed pair is compared first.
    warns(project, "ACC-1 and ACC-3 would conflict in src/b")
    writes(project, "R2", b="three")
    warns(
        project,
        "ACC-1 and ACC-3 would conflict in src/b",
        "ACC-1 and ACC-2 would conflict in src/a, src/b",
    )
    project.acc("issue", "move", "ACC-1", "canceled")
    warns(project)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("one", "other", "files", "merges"),
    [
        (FIRST, "echo x > old/b", [], 0),
        (FIRST, LAST, [], 1),
        (FIRST, OTHER_FIRST, ["old/a"], 1),
        (FIRST, "rm old/a", ["old/a"], 1),
        (FIRST, "mv old/a moved", [], 1),
        ("mv old/a one", "mv old/a two", ["old/a", "one", "two"], 1),
        ("echo x > new", "mkdir new && echo y > new/file", ["new"], 1),
        ("mkdir new && echo y > new/file", "echo x > new", ["new"], 1),
        ("mv old new", "echo c > old/c", ["new/c"], 1),
    ],
)
async def test_only_paths_that_could_collide_cost_one_merge(bench, one, other, files, merges):
    heads = bench.commit(one), bench.commit(other)
    objects = bench.project.git("count-objects")

    for _ in range(3):
        assert await bench.clash(*heads) == files
        bench.trials.end_round()

    assert bench.merges == merges
    assert bench.project.git("count-objects") == objects
    assert not (bench.project.folder / "scratch").exists()


@pytest.mark.anyio
async def test_a_newer_branch_is_not_blamed_for_merged_work(bench):
    older = bench.commit(f"{FIRST} && echo one > old/b")
    bench.tip = bench.commit(OTHER_FIRST)
    innocent = bench.commit(LAST, on=bench.tip)
    guilty = bench.commit("echo two > old/b", on=innocent)

    assert await bench.clash(older, innocent) == await bench.clash(innocent, older) == []
    assert await bench.clash(older, guilty) == await bench.clash(guilty, older) == ["old/b"]


@pytest.mark.anyio
async def test_a_conflict_is_found_across_a_merged_rename(bench):
    older = bench.commit(FIRST)
    bench.tip = bench.commit("mv old/a renamed")
    newer = bench.commit("sed -i '1s/$/y/' renamed", on=bench.tip)

    assert await bench.clash(older, newer) == ["renamed"]


@pytest.mark.anyio
async def test_a_merge_driver_has_no_say(bench):
    marker = bench.project.folder / "ran"
    bench.project.git("config", "--global", "merge.mine.driver", f"touch {marker}")
    bench.tip = bench.start = bench.commit("echo '* merge=mine' > .gitattributes")

    assert await bench.clash(bench.commit(FIRST), bench.commit(OTHER_FIRST)) == ["old/a"]
    assert not marker.exists()


@pytest.mark.anyio
async def test_a_branch_with_no_shared_history_is_passed_over(bench):
    orphan = bench.project.git("commit-tree", "HEAD^{tree}", "-m", "Alone")
    assert await bench.trials.branch(orphan, bench.tip) is None
