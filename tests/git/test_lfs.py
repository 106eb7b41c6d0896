import shutil

import pytest

from acc.errors import Refusal
from acc.git import lfs
from acc.git.export import Source
from acc.git.submodules import Submodules

pytestmark = pytest.mark.anyio

FILES = {".gitattributes": "*.bin filter=lfs -text\n", "in/data.bin": "large"}


@pytest.fixture
def tip(owner):
    owner.git("lfs", "install", "--skip-repo")
    return owner.commit(FILES)


@pytest.fixture
def fill(repository, worktrees, path):
    async def fill(sha):
        await worktrees.detach(path, sha)
        store = await lfs.store(repository.git, repository.common_dir)
        await lfs.fill(await worktrees.wary_git(path), store)
        return (path / "in/data.bin").read_text()

    return fill


async def test_a_store_in_another_place_is_used(
    owner, repository, worktrees, tip, fill, path, base
):
    (owner.path / ".git/lfs").rename(base / "store")
    owner.git("config", "lfs.storage", base / "store")
    assert await fill(tip) == "large"
    assert await worktrees.uncommitted(path) == []
    await Source(repository, tip).export(base / "out")
    assert (base / "out/in/data.bin").read_text() == "large"


async def test_only_fetch_downloads(owner, repository, tip, fill, base):
    remote = base.parent / "remote"
    owner.git("init", "-q", "--bare", remote)
    owner.git("remote", "add", "origin", remote.as_uri())
    owner.git("lfs", "push", "origin", "main")
    shutil.rmtree(owner.path / ".git/lfs")
    assert (await fill(tip)).startswith("version ")
    arguments = (repository.git, repository.common_dir, tip, await lfs.objects(repository.git, tip))
    await lfs.fetch(*arguments)
    assert await fill(tip) == "large"
    for folder in (owner.path / ".git/lfs", remote):
        shutil.rmtree(folder)
    with pytest.raises(Refusal, match="could not be downloaded"):
        await lfs.fetch(*arguments)


async def test_a_link_in_the_store_is_not_followed(owner, tip, fill, home):
    [stored] = (owner.path / ".git/lfs/objects").glob("*/*/*")
    (home / "key").write_text("LARGE")
    stored.unlink()
    stored.symlink_to(home / "key")
    assert (await fill(tip)).startswith("version ")


async def test_a_submodules_large_files(owner, repository, worktrees, tip, path):
    owner.init(owner.path / "library").commit(FILES)
    await worktrees.detach(path, sha := owner.commit())
    await Submodules(repository).check_out(sha, path, worktrees.git_dir(path))
    assert (path / "library/in/data.bin").read_text() == "large"
    assert owner.at(path).git("status", "--porcelain") == ""
