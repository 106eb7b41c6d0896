import pytest

from acc.git import merge, signing
from acc.git.process import GitError
from acc.git.repository import Repository
from acc.git.worktrees import Worktrees

pytestmark = pytest.mark.anyio


@pytest.fixture
def build(worktrees, base):
    def build(onto, head, message="Merge", worktrees=worktrees):
        return merge.build(worktrees, base / "scratch", onto=onto, head=head, message=message)

    return build


@pytest.fixture
def sides(owner, start):
    return (
        owner.commit_on(start, {"README": "1\ntwo\nthree\nfour\nfive\n"}),
        owner.commit_on(start, {"README": "one\ntwo\nthree\nfour\n5\n", "new": ""}),
    )


async def conflicts(building):
    with pytest.raises(merge.Conflict) as caught:
        await building
    return caught.value.paths


async def test_a_merge_has_both_sides_and_moves_nothing(owner, build, sides):
    owner.git("config", "--global", "merge.ff", "only")
    owner.git("config", "--global", "pull.twohead", "ours")
    refs = owner.git("show-ref", "--head")
    message = "--amend $(touch x) é\n\n# not a comment"
    sha = await build(*sides, message)
    assert owner.git("log", "-1", "--format=%P%n%an%n%B", sha).split("\n", 2) == [
        " ".join(sides),
        "Owner",
        message,
    ]
    assert owner.git("show", f"{sha}:README") == "1\ntwo\nthree\nfour\n5"
    assert owner.git("ls-tree", "-r", "--name-only", sha).split() == ["README", "new", "src/app.py"]
    assert owner.git("show-ref", "--head") == refs
    assert owner.git("status", "--porcelain") == ""


async def test_it_never_fast_forwards_and_needs_no_identity(owner, build, start, home):
    head = owner.commit({"new": ""})
    (home / ".gitconfig").unlink()
    sha = await build(start, head)
    assert owner.git("log", "-1", "--format=%P %an", sha) == f"{start} {head} One Connect"
    assert owner.git("diff", head, sha) == ""


async def test_conflicts_are_named(owner, build, start, odd_names):
    onto = owner.commit_on(start, dict.fromkeys([*odd_names, "README"], "a") | {"binary": "\0a"})
    owner.git("checkout", start)
    owner.git("rm", "README")
    head = owner.commit(dict.fromkeys(odd_names, "b") | {"binary": "\0b"})
    assert await conflicts(build(onto, head)) == sorted([*odd_names, "README", "binary"])


@pytest.mark.parametrize("driver", ["union", "ours"])
async def test_no_merge_driver_hides_a_conflict(owner, build, driver):
    owner.git("config", "--global", "merge.ours.driver", "true")
    owner.git("config", "--global", "merge.default", driver)
    rule = f"* merge={driver}\n"
    start = owner.commit({".gitattributes": rule, ".git/info/attributes": rule})
    onto, head = (owner.commit_on(start, {"README": text}) for text in ("a\n", "b\n"))
    assert await conflicts(build(onto, head)) == ["README"]


async def test_no_recorded_resolution_hides_a_conflict(owner, build, start):
    owner.git("config", "--global", "rerere.enabled", "true")
    owner.git("config", "--global", "rerere.autoUpdate", "true")
    onto, head = (owner.commit_on(start, {"README": text}) for text in ("a\n", "b\n"))
    owner.attempt("merge", onto)
    owner.commit({"README": "resolved\n"})
    assert await conflicts(build(onto, head)) == ["README"]


async def test_other_failures_are_not_conflicts(owner, build, start):
    with pytest.raises(GitError, match="unrelated histories"):
        await build(start, owner.git("commit-tree", "-m", "Root", "HEAD^{tree}"))
    with pytest.raises(GitError, match="1111"):
        await build(start, "1" * len(start))


async def test_what_an_earlier_merge_left_does_not_matter(owner, build, sides, base):
    left = {".git/index.lock": "", ".git/MERGE_HEAD": sides[0], ".git/config": "[", "new": "x"}
    owner.at(base / "scratch").write(left)
    assert owner.git("show", f"{await build(*sides)}:new") == ""


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none"])
async def test_shallow_and_partial_clones(owner, build, base, option):
    owner.commit()
    start = owner.commit()
    onto = owner.commit_on(start, {"README": "1\ntwo\nthree\nfour\nfive\n"})
    head = owner.commit_on(start, {"README": "one\ntwo\nthree\nfour\n5\n"})
    owner.git("branch", "onto", onto)
    owner.git("branch", "topic", head)
    owner.git("config", "uploadpack.allowFilter", "true")
    clone = base / "clone"
    owner.git("clone", option, "--no-single-branch", "-n", owner.path.as_uri(), clone)
    sha = await build(onto, head, worktrees=Worktrees(Repository(clone, clone / ".git")))
    assert owner.at(clone).git("show", f"{sha}:README") == "1\ntwo\nthree\nfour\n5"


@pytest.fixture
def signer(owner, home):
    def use(script):
        owner.at(home).write({"signer": f"#!/bin/sh\n{script}\n"})
        owner.git("config", "gpg.program", home / "signer")
        owner.git("config", "commit.gpgSign", "yes")

    return use


async def test_the_commit_is_signed_if_the_owner_signs(owner, build, sides, signer):
    signer(
        "cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n"
        "printf -- '-----BEGIN PGP SIGNATURE-----\\nmine\\n-----END PGP SIGNATURE-----\\n'"
    )
    assert "gpgsig" in owner.git("cat-file", "commit", await build(*sides))


@pytest.mark.parametrize("script", ["sleep 600", "exit 2"])
async def test_a_signer_that_waits_or_fails_is_named(build, sides, signer, script, monkeypatch):
    monkeypatch.setattr(signing, "LIMIT", 0.2)
    signer(script)
    with pytest.raises(GitError, match="Signing the merge commit failed"):
        await build(*sides)
