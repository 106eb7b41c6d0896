import os
import shutil

import pytest

from acc.git import hooks
from acc.git.export import Source
from acc.git.submodules import Submodules

pytestmark = pytest.mark.anyio


@pytest.fixture
def tip(owner, base):
    inner, library = owner.init(base / "inner"), owner.init(base / "library")
    inner.commit({"deep": "deep"})
    library.git("submodule", "add", "../inner", "inner")
    library.commit({"version": "1"})
    library.git("tag", "v1")
    owner.git("submodule", "add", "../library", "vendor/library")
    owner.git("submodule", "update", "--init", "--recursive")
    return owner.commit()


@pytest.fixture
def check_out(repository, worktrees, path):
    async def check_out(sha):
        await worktrees.reopen(path, "main") if path.exists() else await worktrees.detach(path, sha)
        return await Submodules(repository).check_out(sha, path, worktrees.git_dir(path))

    return check_out


def forget_copies(owner):
    owner.git("submodule", "deinit", "--all", "--force")
    shutil.rmtree(owner.path / ".git/modules")


async def test_they_come_offline_from_the_owners_copies(owner, tip, check_out, path, base):
    for name in ("inner", "library"):
        shutil.rmtree(base / name)
    config = (owner.path / ".git/config").read_text()
    assert await check_out(tip) == []
    assert (path / "vendor/library/inner/deep").read_text() == "deep"
    assert owner.at(path).git("status", "--porcelain") == ""
    library = owner.at(path / "vendor/library")
    assert library.git("rev-parse", "--show-toplevel") == str(library.path)
    assert library.git("describe", "--tags") == "v1"
    library.commit({"version": "2"})
    assert owner.git("status", "--porcelain") == ""
    assert (owner.path / ".git/config").read_text() == config


async def test_work_in_them_is_kept_and_seen_without_their_config(
    owner, tip, check_out, worktrees, path, home
):
    await check_out(tip)
    assert await worktrees.uncommitted(path) == []
    library = owner.at(path / "vendor/library")
    library.git("config", "filter.mine.clean", "touch ~/ran; cat")
    library.write({".gitattributes": "* filter=mine", "version": "2", "inner/deep": "DEEP"})
    await check_out(tip)
    changed = [f"vendor/library/{name}" for name in (".gitattributes", "inner/deep", "version")]
    assert await worktrees.uncommitted(path) == changed
    assert not (home / "ran").exists()


@pytest.mark.parametrize("conflict", [True, False])
async def test_a_merged_update_is_undone_only_on_purpose(
    owner, tip, check_out, worktrees, path, base, conflict
):
    await check_out(tip)
    agent = owner.at(path)
    agent.env = await hooks.install(worktrees, base / "hooks", path, scope=["**"], protected=[])
    agent.commit({"README" if conflict else "new": "mine"})
    newer = owner.at(owner.path / "vendor/library").commit({"version": "2"})
    assert agent.attempt("merge", owner.commit({"README": "theirs"})).returncode == conflict

    agent.git("add", "-A")
    assert f"checkout {newer}" in agent.attempt("commit", "-m", "Go on").stderr
    agent.git("-C", "vendor/library", "checkout", newer)
    agent.commit()
    assert agent.git("rev-parse", "HEAD:vendor/library") == newer

    agent.git("-C", "vendor/library", "checkout", "v1")
    agent.commit()
    assert agent.git("rev-parse", "HEAD:vendor/library") != newer


async def test_a_pointer_to_a_commit_that_only_the_agent_has_is_found(
    owner, tip, check_out, repository, path
):
    await check_out(tip)
    agent, library = owner.at(path), owner.at(path / "vendor/library")
    library.git("checkout", owner.at(owner.path / "vendor/library").commit())
    known = agent.commit()
    library.commit()
    agent.init(path / "embedded").commit()
    head = agent.commit()

    assert await Submodules(repository).unknown(tip, known) == []
    assert await Submodules(repository).unknown(tip, head) == ["embedded", "vendor/library"]
    assert await Submodules(repository).unknown(head, agent.commit({"more": ""})) == []


async def test_what_the_owner_lacks_is_fetched_for_worktrees_and_checks(
    owner, tip, repository, check_out, path, base
):
    forget_copies(owner)
    assert await check_out(tip) == ["vendor/library"]
    assert await Submodules(repository).fetch(tip) == []
    assert await check_out(tip) == []
    await Source(repository, tip).export(base / "out")
    for root in (path, base / "out"):
        assert (root / "vendor/library/inner/deep").read_text() == "deep"


async def test_fetching_obeys_gits_own_limits(owner, tip, repository):
    forget_copies(owner)
    owner.git("config", "--global", "protocol.file.allow", "user")
    [trouble] = await Submodules(repository).fetch(tip)
    assert "vendor/library could not be fetched" in trouble
    owner.git("config", "submodule.vendor/library.update", "none")
    assert await Submodules(repository).fetch(tip) == []


async def test_an_agents_gitmodules_is_never_followed(owner, tip, check_out, path, base, home):
    theirs = owner.init(base / "theirs")
    sha = theirs.commit({"file": ""})
    entry = f'[submodule "x"]\npath = x\nurl = ../theirs\nupdate = !touch {home}/ran\n'
    owner.write({".gitmodules": entry})
    (owner.path / "x").mkdir()
    owner.git("update-index", "--add", "--cacheinfo", f"160000,{sha},x")
    assert await check_out(owner.commit()) == ["x"]
    assert os.listdir(path / "x") == []
    assert (path / "vendor/library/version").exists()
    assert not (home / "ran").exists()
