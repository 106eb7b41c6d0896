import hashlib
import os

import pytest

from acc.errors import Refusal
from acc.git.export import Source

pytestmark = pytest.mark.anyio


@pytest.fixture
def out(base):
    return base / "out"


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


async def test_names_modes_and_symlinks_are_kept(owner, repository, out, odd_names):
    (owner.path / "link").symlink_to("README")
    files = dict.fromkeys(odd_names, "x") | {"run": "#!/bin/sh", "e": "", "big": "ab" * 2**20}
    source = Source(repository, owner.commit(files))
    owner.write({"README": "uncommitted"})
    await source.export(out)
    assert contents(out).items() >= files.items()
    assert (await source.files()).keys() == contents(out).keys()
    assert (await source.files())["run"] == owner.git("rev-parse", "HEAD:run")
    assert os.readlink(out / "link") == "README"
    assert (out / "README").read_text().startswith("one")
    assert os.access(out / "run", os.X_OK)
    assert not os.access(out / "README", os.X_OK)
    assert not (out / ".git").exists()


async def test_attributes_and_sparse_checkout_change_nothing(owner, repository, out):
    files = {"tests/a.py": "$Id$\n", ".gitattributes": "tests/* export-ignore ident filter=hide\n"}
    sha = owner.commit(files)
    owner.git("sparse-checkout", "set", "src")
    owner.git("config", "filter.hide.smudge", "true")
    await Source(repository, sha).export(out)
    assert contents(out).items() >= files.items()


async def test_some_paths_or_none(repository, start, out):
    await Source(repository, start).export(out, [])
    assert os.listdir(out) == []
    await Source(repository, start).export(out, ["src/app.py"])
    assert contents(out) == {"src/app.py": "pass\n"}


async def test_what_is_in_the_way_is_replaced_and_never_followed(owner, repository, out, base):
    sha = owner.commit({"file": "new", "hard": "new", "folder/a": "new"})
    owner.at(base).write({"outside/app.py": "mine", "out/file/inner": "", "out/folder": ""})
    (out / "kept").write_text("kept")
    (out / "src").symlink_to(base / "outside")
    (out / "README").symlink_to(base / "outside/app.py")
    os.link(base / "outside/app.py", out / "hard")
    await Source(repository, sha).export(out)
    assert contents(base / "outside") == {"app.py": "mine"}
    expected = {"file": "new", "hard": "new", "folder/a": "new", "kept": "kept"}
    assert contents(out).items() >= (expected | {"src/app.py": "pass\n"}).items()


@pytest.mark.parametrize("name", ["..", ".git", ".GIT"])
async def test_a_path_that_git_would_not_check_out_is_refused(owner, repository, out, name):
    tree = owner.git("mktree", stdin=f"040000 tree {owner.git('rev-parse', 'HEAD:src')}\t{name}\n")
    with pytest.raises(Refusal) as caught:
        await Source(repository, owner.git("commit-tree", "-m", "Bad", tree)).export(out)
    assert caught.value.code == "unsafe_path"


async def test_submodules_come_at_their_recorded_commits(owner, repository, start, out, base):
    inner, library = owner.init(base / "inner"), owner.init(base / "library")
    inner.commit({"deep": "deep"})
    library.git("submodule", "add", inner.path, "inner")
    library.commit({"version": "1"})
    owner.git("submodule", "add", library.path, "vendor/library")
    owner.git("submodule", "update", "--init", "--recursive")
    owner.init(owner.path / "embedded").commit({"file": "embedded"})
    (owner.path / "unfetched").mkdir()
    owner.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * len(start)},unfetched")
    source = Source(repository, owner.commit())
    owner.at(owner.path / "vendor/library").commit({"version": "2"})
    await source.export(out)
    assert (out / "vendor/library/version").read_text() == "1"
    assert (out / "vendor/library/inner/deep").read_text() == "deep"
    assert (out / "embedded/file").read_text() == "embedded"
    assert os.listdir(out / "unfetched") == []
    assert "vendor/library/version" in await source.files()


async def test_large_files_come_from_the_lfs_store(owner, repository, out):
    oid = hashlib.sha256(b"large").hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 5\n"
    source = Source(repository, owner.commit({"data": pointer}))
    stored = f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}"
    await source.export(out)
    assert (out / "data").read_text() == pointer
    owner.write({stored: "large"})
    await source.export(out)
    assert (out / "data").read_text() == "large"
    (owner.path / stored).unlink()
    (owner.path / stored).symlink_to(owner.path / ".git/config")
    await source.export(out)
    assert (out / "data").read_text() == pointer
