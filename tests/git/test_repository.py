import pytest

from acc.errors import Refusal, Unavailable
from acc.git.process import GitError
from acc.git.repository import Commit, Repository

pytestmark = pytest.mark.anyio


async def test_head_is_that_of_the_owners_checkout(owner, repository, start, base):
    assert await repository.head() == start
    empty = owner.init(base / "empty").path
    assert await Repository(empty, empty / ".git").head() is None
    owner.git("worktree", "add", "--detach", base / "linked")
    later = owner.at(base / "linked").commit()
    assert await Repository(base / "linked", repository.common_dir).head() == later


async def test_only_a_branch_has_a_tip(owner, repository, start):
    owner.git("tag", "refs/heads/tagged")
    owner.git("branch", "folder/inner")
    assert await repository.branch_tip("main") == start
    for name in ("tagged", "folder", "ma*", "main~0"):
        assert await repository.branch_tip(name) is None


async def test_a_branch_moves_only_from_where_it_is_expected(owner, repository, start):
    second, third = owner.commit(), owner.commit()
    await repository.move_branch("integration", start, None)
    for stale in (None, third):
        with pytest.raises(GitError):
            await repository.move_branch("integration", second, stale)
    assert owner.git("rev-parse", "integration") == start
    for _ in range(2):
        await repository.move_branch("integration", second, start)
    assert owner.git("rev-parse", "integration") == second


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("activity", [(), ("rebase", "--exec=false", "HEAD~"), ("bisect", "start")])
async def test_a_branch_in_use_stays(owner, repository, start, base, linked, activity):
    tip = owner.commit({"a": "a"})
    if linked:
        owner.git("worktree", "add", "--detach", base / "linked")
    place = owner.at(base / "linked") if linked else owner
    place.git("checkout", "-b", "integration")
    if activity:
        place.attempt(*activity)
        place.git("checkout", "--detach")
    with pytest.raises(Unavailable) as caught:
        await repository.move_branch("integration", start, tip)
    assert caught.value.code == "branch_checked_out"
    assert owner.git("rev-parse", "integration") == tip


async def test_a_symbolic_ref_does_not_lead_us_to_move_another_branch(owner, repository, start):
    tip = owner.commit()
    owner.git("symbolic-ref", "refs/heads/integration", "refs/heads/main")
    owner.git("symbolic-ref", "refs/acc/kept", "refs/heads/main")
    await repository.move_branch("integration", start, tip)
    await repository.keep("kept", start)
    assert owner.git("rev-parse", "main", "integration", "acc/kept").split() == [tip, start, start]


async def test_a_kept_commit_survives_collection(owner, repository):
    loose = owner.git("commit-tree", "-m", "Loose", "HEAD^{tree}")
    assert await repository.keep("ACC-1/head", loose) == "refs/acc/ACC-1/head"
    owner.git("gc", "--prune=now")
    assert owner.git("cat-file", "-t", loose) == "commit"


async def test_merge_base(owner, repository, start):
    left, right = owner.commit_on(start, {"a": ""}), owner.commit_on(start, {"b": ""})
    assert await repository.merge_base(left, right) == start
    with pytest.raises(Refusal) as caught:
        await repository.merge_base(left, owner.git("commit-tree", "-m", "Root", "HEAD^{tree}"))
    assert caught.value.code == "unrelated_histories"


async def test_every_kind_of_change_is_listed(owner, repository, start, odd_names):
    owner.git("config", "diff.ignoreSubmodules", "all")
    owner.git("mv", "README", "src/README")
    (owner.path / "src/app.py").chmod(0o755)
    (owner.path / "module").mkdir()
    owner.git("update-index", "--add", "--cacheinfo", f"160000,{start},module")
    head = owner.commit(dict.fromkeys(odd_names, ""))
    assert set(await repository.changed_paths(start, head)) == {
        *("README", "src/README", "src/app.py", "module"),
        *odd_names,
    }


async def test_commits_are_newest_first_with_whole_messages(owner, repository, start):
    first, second = owner.commit(message="Añadir\n\nBody\n\nMore"), owner.commit(message="Next")
    owner.git("config", "i18n.logOutputEncoding", "latin1")
    assert await repository.commits(second, excluding=[start]) == [
        Commit(second, "Next"),
        Commit(first, "Añadir\n\nBody\n\nMore"),
    ]
    assert await repository.commits(first, excluding=[start, second]) == []


async def test_replacements_and_grafts_do_not_rewrite_history(owner, repository, start):
    middle, head = owner.commit({"hidden": ""}), owner.commit()
    owner.git("replace", head, start)
    owner.write({".git/info/grafts": f"{middle}\n"})
    assert await repository.changed_paths(start, head) == ["hidden"]
    assert [c.sha for c in await repository.commits(head, excluding=[])] == [head, middle, start]
