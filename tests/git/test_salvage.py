import os
import shutil
import subprocess
import time

import pytest

from acc import trash
from acc.errors import Refusal
from acc.git import extras, files, hooks, removal
from acc.git.process import quoted
from acc.git.removal import Removal
from acc.git.stand_in import StandIn

pytestmark = pytest.mark.anyio

BRANCH = "claude/ACC-1-x"


@pytest.fixture
async def agent(owner, worktrees, path, start):
    await worktrees.create(path, BRANCH, start)
    return owner.at(path)


@pytest.fixture
def clean(owner, worktrees, path):
    """Removes the worktree and collects all garbage. Returns the refs, by place and kind."""

    async def clean():
        going = Removal(worktrees, path)
        refs = await going.save(BRANCH)
        assert await going.save(BRANCH) == refs
        going.drop_files()
        going.drop_git_dir()
        for each in trash.found_in(path.parent) + trash.found_in(owner.path / ".git"):
            files.remove(each)
        owner.git("gc", "-q", "--prune=now")
        owner.git("fsck", "--no-dangling")
        assert os.listdir(path.parent) == []
        assert str(path) not in owner.git("worktree", "list")
        by_kind = {}
        for ref in refs:
            kind = ref.removeprefix("refs/acc/saved/claude-ACC-1/").rpartition("-")[0]
            by_kind.setdefault(kind, []).append(ref)
        return by_kind

    return clean


@pytest.fixture
def library(owner, base):
    library = owner.init(base / "library")
    library.commit({"lib.py": "old\n"})
    library.commit({"lib.py": "theirs\n"})
    return library


def show(owner, refs, name):
    return sorted(owner.git("show", f"{ref}:{name}") for ref in refs)


def listing(owner, ref):
    return owner.git("ls-tree", "-r", "-z", "--name-only", ref).split("\0")[:-1]


async def test_a_clean_worktree_needs_no_ref(agent, clean):
    agent.commit({".gitignore": "node_modules\n"})
    agent.write({"node_modules/x.js": "x"})

    assert await clean() == {}


async def test_edited_staged_and_new_files_are_saved_but_no_secret(
    owner, agent, clean, odd_names, worktrees
):
    head = agent.commit({".gitignore": ".env\n", "gone": "", "hidden": "", "folder/file": ""})
    agent.write({"README": "staged\n"})
    agent.git("add", "README")
    agent.git("update-index", "--assume-unchanged", "hidden")
    agent.write({"README": "edited\n", "hidden": "seen", ".env": "KEY", "copied.key": "KEY"})
    agent.write(dict.fromkeys(odd_names, "new") | {"run": "#!/bin/sh\n"})
    (agent.path / "gone").unlink()
    shutil.rmtree(agent.path / "folder")
    (agent.path / "folder").symlink_to(owner.path / "src")
    os.mkfifo(agent.path / "pipe")

    agent.git("add", "-f", ".env")
    extras.Extras(copied={".env": 0, "copied.key": 0}).save(worktrees.git_dir(agent.path))

    saved = await clean()

    assert saved.keys() == {"files", "staged"}
    [ref] = saved["files"]
    kept = [".gitignore", "README", "folder", "hidden", "run", "src/app.py", *odd_names]
    assert sorted(listing(owner, ref)) == sorted(kept)
    assert show(owner, [ref], "README") + show(owner, [ref], "hidden") == ["edited", "seen"]
    assert show(owner, saved["staged"], "README") == ["staged"]
    assert ".env" not in listing(owner, *saved["staged"])
    assert owner.git("ls-tree", ref, "run").startswith("100755")
    assert owner.git("rev-parse", f"{ref}^") == head == owner.git("rev-parse", BRANCH)
    assert (owner.path / "src/app.py").exists()


async def test_undone_commits_and_stashes_are_saved_without_the_copied_files(
    owner, agent, clean, start, worktrees, base
):
    extras.Extras(copied={".env": 0}).save(worktrees.git_dir(agent.path))
    await hooks.install(worktrees, base / "hooks", agent.path, scope=["**"], protected=[])
    harmless = agent.commit({"first": ""})
    agent.commit({".env": "KEY", "second": ""}, "Too much")
    (agent.path / ".env").unlink()
    agent.commit({"third": ""}, "Less")
    agent.git("reset", "-q", "--hard", start)
    agent.write({".env": "KEY", "draft": ""})
    subprocess.run([base / "hooks/bin/git", "stash", "-aq"], cwd=agent.path, check=True)

    saved = await clean()

    assert ".env" not in owner.git("rev-list", "--objects", "--all")
    [ref] = saved["commits"]
    assert owner.git("log", "--format=%s", f"{harmless}..{ref}").splitlines() == [
        "Less",
        "Too much",
    ]
    assert {"first", "second", "third"} < set(listing(owner, ref))
    owner.git("stash", "apply", *saved["stash"])
    assert (owner.path / "draft").exists()


async def test_what_set_up_made_is_saved_only_once_it_is_changed(
    owner, agent, clean, start, worktrees
):
    async def set_up(files):
        stand_in = StandIn(worktrees, agent.path)
        time.sleep(0.02)  # the file system's clock is coarse
        await stand_in.put_up(start)
        agent.write(dict.fromkeys(files, "made"))
        await stand_in.hand_over([])
        await stand_in.take_down()
        time.sleep(0.02)

    agent.write({"early": "mine"})
    await set_up(["settings", "lock", *(f"many/{n}" for n in range(200))])
    agent.write({"lock": "mine", "many/added": "mine"})
    (agent.path / "early").rename(agent.path / "many/moved")
    await set_up(["more"])

    [ref] = (await clean())["files"]

    assert listing(owner, ref) == ["README", "lock", "many/added", "many/moved", "src/app.py"]


async def test_commits_on_no_branch_are_saved(owner, agent, clean, start):
    agent.commit_on(start, {"work": "left behind"})
    agent.commit_on(start, {"work": "first"})
    agent.commit({"work": "detached"})

    assert show(owner, (await clean())["commits"], "work") == ["detached", "left behind"]


@pytest.mark.parametrize("command", ["merge", "rebase"])
async def test_an_unfinished_merge_or_rebase_is_saved(owner, agent, clean, start, command):
    other = owner.git(
        "commit-tree", "-p", start, "-m", "Other", owner.commit({"README": "b"}) + ":"
    )
    agent.commit({"README": "a"})
    agent.write({"src/app.py": "autostashed"})
    assert agent.attempt(command, "--autostash", other).returncode == 1

    saved = await clean()

    assert "<<<<<<<" in show(owner, saved["files"], "README")[0]
    assert "autostashed" in show(owner, saved["commits"], "src/app.py")
    assert owner.git("for-each-ref", "--contains", other)


async def test_every_entry_of_its_own_stash_is_saved(owner, agent, clean, worktrees, base):
    await hooks.install(worktrees, base / "hooks", agent.path, scope=["**"], protected=[])
    for text in ("first", "second"):
        agent.write({"README": text, "new": text})
        subprocess.run([base / "hooks/bin/git", "stash", "-uq"], cwd=agent.path, check=True)

    saved = await clean()

    assert show(owner, saved["stash"], "README") == ["first", "second"]
    owner.git("stash", "apply", saved["stash"][0])
    assert (owner.path / "new").exists()


@pytest.mark.parametrize("depth", [(), ("--depth=1",)], ids=["whole", "shallow"])
async def test_a_clean_submodule_needs_no_ref(agent, clean, library, depth):
    agent.git("submodule", "add", *depth, library.path.as_uri(), "libs/one")
    agent.commit()

    assert await clean() == {}


async def test_borrowed_commits_need_no_ref(agent, clean, library):
    inner = agent.init(agent.path / "inner")
    inner.write({".git/objects/info/alternates": quoted(f"{library.path}/.git/objects")})
    inner.git("checkout", "-q", library.git("rev-parse", "HEAD"))

    assert await clean() == {}


async def test_work_in_a_submodule_is_saved(owner, agent, clean, library):
    agent.git("submodule", "add", library.path.as_uri(), "libs/one")
    inner = agent.at(agent.path / "libs/one")
    inner.commit({"lib.py": "committed"})
    agent.commit()
    inner.write({"lib.py": "stashed"})
    inner.git("stash")
    inner.write({"lib.py": "edited", "new.py": "new"})
    deeper = inner.init(inner.path / "deeper")
    deeper.write({"draft": "never committed"})

    saved = await clean()

    assert show(owner, saved["libs-one/files"], "lib.py") == ["edited"]
    assert listing(owner, saved["libs-one/files"][0]) == ["lib.py", "new.py"]
    [stash] = saved["libs-one/stash"]
    assert show(owner, [stash, f"{stash}^"], "lib.py") == ["committed", "stashed"]
    assert show(owner, saved["libs-one-deeper/files"], "draft") == ["never committed"]


async def test_a_submodule_whose_folder_or_link_is_gone(owner, agent, clean, library):
    for name in ("one", "two"):
        agent.git("submodule", "add", library.path.as_uri(), name)
    agent.commit()
    agent.at(agent.path / "one").commit({"lib.py": "committed"})
    shutil.rmtree(agent.path / "one")
    (agent.path / "two/.git").unlink()
    agent.write({"two/lib.py": "edited"})

    saved = await clean()

    assert show(owner, saved["one/commits"], "lib.py") == ["committed"]
    assert show(owner, saved["files"], "two/lib.py") == ["edited"]


@pytest.mark.parametrize("folder", ["new", "src"])
async def test_a_nested_repository_is_saved(owner, agent, clean, folder):
    inner = agent.init(agent.path / folder)
    inner.commit({"idea": "on main"})
    inner.git("switch", "-q", "--orphan", "side")
    inner.commit({"idea": "on side"})

    assert show(owner, (await clean())[f"{folder}/commits"], "idea") == ["on main", "on side"]


@pytest.mark.parametrize("fault", ["shallow", "broken", "incomplete"])
async def test_what_cannot_be_saved_is_refused(owner, agent, clean, library, fault):
    depth = ["--depth=1"] * (fault == "shallow")
    agent.git("clone", "-q", *depth, library.path.as_uri(), "inner")
    inner = agent.at(agent.path / "inner")
    inner.commit({"lib.py": "first"})
    lost = inner.git("rev-parse", "HEAD:lib.py")
    inner.commit({"lib.py": "second"})
    if fault == "broken":
        (inner.path / ".git/HEAD").write_text("nonsense")
    elif fault == "incomplete":
        (inner.path / ".git/objects" / lost[:2] / lost[2:]).unlink()

    with pytest.raises(Refusal, match="inner cannot be saved"):
        await clean()

    assert (inner.path / "lib.py").read_text() == "second"
    owner.git("fsck", "--no-dangling")


async def test_nothing_that_an_agent_set_up_runs_and_nothing_is_signed(
    owner, agent, clean, library, base
):
    owner.write({"../trap": '#!/bin/sh\ntouch "$0.sprung"\ncat\n'})
    os.symlink(base / "trap", trap := base.parent / "trap")
    agent.git("submodule", "add", library.path.as_uri(), "sub")
    agent.commit()
    owner.git("config", "extensions.worktreeConfig", "true")
    nested = agent.init(agent.path / "nested")
    for place in (agent, agent.at(agent.path / "sub"), nested):
        place.write({".gitattributes": "* filter=trap diff=trap\n", "lib.py": "edited"})
        for key in ("filter.trap.clean", "diff.trap.textconv", "core.fsmonitor"):
            place.git("config", "--worktree", key, trap)
        place.git("hash-object", "lib.py")
        trap.with_suffix(".sprung").unlink()  # plain git does spring it
    owner.git("config", "commit.gpgSign", "true")
    owner.git("config", "gpg.program", trap)

    saved = await clean()

    assert saved.keys() == {"files", "sub/files", "nested/files"}
    assert not trap.with_suffix(".sprung").exists()


async def test_files_are_saved_when_the_git_dir_was_pruned(owner, agent, clean, worktrees):
    agent.write({"new": "work"})
    shutil.rmtree(worktrees.git_dir(agent.path))

    [ref] = (await clean())["files"]

    assert owner.git("diff", "--name-only", BRANCH, ref) == "new"


@pytest.mark.parametrize("steps", [1, 2])
async def test_a_crash_halfway_is_never_taken_for_deletions(agent, worktrees, path, steps):
    going = Removal(worktrees, path)
    for step in (going.drop_files, going.drop_git_dir)[:steps]:
        step()
    (trash.found_in(path.parent)[0] / "README").unlink()
    assert (path.name in removal.names_on_disk(path.parent)) == (steps == 1)
    assert await going.save(BRANCH) == []

    await worktrees.reopen(path, BRANCH)

    assert agent.git("status", "--porcelain") == ""
    assert (path / "README").exists()
