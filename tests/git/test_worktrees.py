import asyncio
import itertools
import os
import shutil

import pytest

from acc.errors import Refusal, Unavailable
from acc.git.process import GitError
from acc.git.repository import Repository
from acc.git.threads import POOL
from acc.git.worktrees import Worktrees

pytestmark = pytest.mark.anyio

BRANCH = "claude/ACC-1-x"


class Crash(BaseException):
    pass


def assert_ready(agent, branch, sha):
    assert agent.git("symbolic-ref", "HEAD") == f"refs/heads/{branch}"
    assert agent.git("rev-parse", "HEAD") == sha
    assert agent.git("status", "--porcelain") == ""
    assert (agent.path / "src/app.py").exists()


@pytest.fixture
async def agent(owner, worktrees, path, start):
    assert await worktrees.create(path, BRANCH, start) == BRANCH
    return owner.at(path)


async def test_git_takes_it_for_one_of_its_own(owner, agent, worktrees, path, start):
    assert_ready(agent, BRANCH, start)
    assert agent.git("rev-parse", "--absolute-git-dir") == str(worktrees.git_dir(path))
    assert owner.attempt("checkout", BRANCH).returncode != 0
    head = agent.commit({"new": ""})
    for command in (["worktree", "prune"], ["gc"], ["fsck"]):
        owner.git(*command)
    assert_ready(agent, BRANCH, head)
    owner.git("worktree", "remove", path)
    assert not worktrees.git_dir(path).exists()


async def test_the_owner_is_untouched_and_their_hooks_silent(owner, worktrees, path, start, home):
    script = "#!/bin/sh\ntouch ~/fired\n"
    events = ("post-checkout", "post-index-change", "reference-transaction")
    owner.write({f".git/hooks/{event}": script for event in events})
    owner.git("config", "core.fsmonitor", owner.path / ".git/hooks/post-checkout")
    owner.git("config", "hook.mine.command", "touch ~/fired #")
    for event in events:
        owner.git("config", "--add", "hook.mine.event", event)
    files = [owner.path / ".git" / name for name in ("config", "index", "HEAD")]
    before = [file.read_bytes() for file in files]
    await worktrees.create(path, BRANCH, start)
    assert await worktrees.uncommitted(path) == []
    assert [file.read_bytes() for file in files] == before
    assert not (home / "fired").exists()


async def test_a_bare_repository_with_a_linked_checkout(owner, path, start, base):
    owner.git("clone", "--bare", ".", base / "bare")
    owner.at(base / "bare").git("worktree", "add", base / "linked", "main")
    await Worktrees(Repository(base / "linked", base / "bare")).create(path, BRANCH, start)
    assert_ready(owner.at(path), BRANCH, start)


async def test_sixteen_at_once(owner, worktrees, base, start):
    paths = [base / str(number) / "same name" for number in range(16)]
    branches = await asyncio.gather(*(worktrees.create(p, BRANCH, start) for p in paths * 2))
    assert branches[:16] == branches[16:]
    assert owner.branches() == sorted([*branches[:16], "main"])
    for path, branch in zip(paths, branches[:16], strict=True):
        assert_ready(owner.at(path), branch, start)


async def test_a_finished_worktree_is_adopted_with_its_work(owner, agent, repository, path, start):
    head = agent.commit({"done": ""})
    agent.write({"draft": "mine"})
    assert await Worktrees(repository).create(path, "codex/ACC-1-x", start) == BRANCH
    assert agent.git("rev-parse", "HEAD") == head
    assert (path / "draft").read_text() == "mine"
    assert owner.branches() == [BRANCH, "main"]


async def test_a_crash_at_any_step_is_mended(owner, repository, base, start, monkeypatch):
    def crashing(function, countdown):
        def step(*args, **kwargs):
            if next(countdown) <= 0:
                raise Crash
            return function(*args, **kwargs)

        return step

    for steps in itertools.count():
        path, branch, countdown = base / f"w{steps}", f"a/{steps}", itertools.count(steps, -1)
        with monkeypatch.context() as patch:
            for holder, name in ((POOL, "submit"), (os, "replace"), (os, "mkdir")):
                patch.setattr(holder, name, crashing(getattr(holder, name), countdown))
            try:
                await Worktrees(repository).create(path, branch, start)
                break
            except Crash:
                pass
        owner.git("worktree", "list")
        assert await Worktrees(repository).create(path, branch, start) == branch
        assert_ready(owner.at(path), branch, start)
    assert steps > 15
    assert len(owner.branches()) == steps + 2


async def test_a_checkout_that_was_cancelled_is_mended(owner, worktrees, path, home):
    start = owner.commit({".gitattributes": "*.py filter=slow\n"})
    owner.git("config", "filter.slow.smudge", "echo > ~/reached; sleep 600")
    creation = asyncio.create_task(worktrees.create(path, BRANCH, start))
    while not (home / "reached").exists():
        assert not creation.done()
        await asyncio.sleep(0.01)
    creation.cancel()
    with pytest.raises(asyncio.CancelledError):
        await creation
    (worktrees.git_dir(path) / "index.lock").touch()  # as SIGKILL would leave it
    owner.git("config", "--unset", "filter.slow.smudge")
    assert await worktrees.create(path, BRANCH, start) == BRANCH
    assert_ready(owner.at(path), BRANCH, start)


@pytest.mark.parametrize(
    ("theirs", "ours"), [(BRANCH, f"{BRANCH}-2"), ("claude", "claude-2/ACC-1-x")]
)
async def test_somebody_elses_branch_is_left_alone(owner, worktrees, path, start, theirs, ours):
    owner.git("branch", theirs)
    for _ in range(2):
        assert await worktrees.create(path, BRANCH, start) == ours
    owner.at(path).commit()
    assert owner.git("rev-parse", theirs) == start


async def test_a_name_that_we_only_meant_to_take_is_not_ours(owner, worktrees, path, start):
    worktrees.git_dir(path).mkdir(parents=True)
    (worktrees.git_dir(path) / "acc-branch").write_text(f"{start} {BRANCH}")
    owner.git("branch", BRANCH)
    assert await worktrees.create(path, BRANCH, start) == f"{BRANCH}-2"


async def test_a_failure_leaves_nothing_behind(owner, worktrees, path):
    start = owner.commit({".gitattributes": "*.py filter=gone\n"})
    owner.git("config", "filter.gone.smudge", "no-such-filter")
    owner.git("config", "filter.gone.required", "true")
    with pytest.raises(GitError, match="no-such-filter"):
        await worktrees.create(path, BRANCH, start)
    assert owner.branches() == ["main"]
    assert not path.exists()
    assert not worktrees.git_dir(path).exists()


async def test_other_files_at_the_path_are_never_overwritten(owner, worktrees, path, start):
    owner.at(path).write({"README": "mine"})
    for place in (path, path / "README"):
        with pytest.raises(Refusal, match="holds other work"):
            await worktrees.create(place, BRANCH, start)
        with pytest.raises(Refusal, match="holds other work"):
            await worktrees.detach(place, start)
    assert (path / "README").read_text() == "mine"
    assert owner.branches() == ["main"]


@pytest.mark.parametrize("damage", [None, "link", "git dir"])
async def test_reopening_keeps_uncommitted_work(agent, worktrees, path, damage):
    agent.write({"README": "edited", "new": ""})
    if damage == "link":
        agent.write({".git": "gitdir: /nowhere"})
    if damage == "git dir":
        shutil.rmtree(worktrees.git_dir(path))
    await worktrees.reopen(path, BRANCH)
    assert agent.git("status", "--porcelain").split() == ["M", "README", "??", "new"]
    assert agent.git("branch", "--show-current") == BRANCH


@pytest.mark.parametrize("pruned", [False, True])
async def test_reopening_remakes_a_deleted_folder(owner, agent, worktrees, path, pruned):
    head = agent.commit({"done": ""})
    shutil.rmtree(path)
    if pruned:
        owner.git("worktree", "prune")
    assert await worktrees.uncommitted(path) == []
    await worktrees.reopen(path, BRANCH)
    assert_ready(agent, BRANCH, head)


async def test_reopening_needs_the_branch_to_be_there_and_free(owner, agent, worktrees, path):
    owner.git("worktree", "remove", path)
    owner.git("checkout", BRANCH)
    with pytest.raises(Unavailable):
        await worktrees.reopen(path, BRANCH)
    owner.git("checkout", "main")
    owner.git("branch", "-D", BRANCH)
    with pytest.raises(Refusal, match="both gone"):
        await worktrees.reopen(path, BRANCH)


async def test_a_reviewer_gets_exactly_the_commit(owner, worktrees, path, start):
    later = owner.commit({".gitignore": "ignored\n"})
    await worktrees.detach(path, start)
    reviewer = owner.at(path)
    reviewer.git("checkout", "-b", "notes")
    reviewer.git("update-index", "--skip-worktree", "README")
    reviewer.write({"README": "edited", "ignored/file": "", "new": ""})
    (path / "ignored").chmod(0o500)
    await worktrees.detach(path, later)
    assert sorted(os.listdir(path)) == [".git", ".gitignore", "README", "src"]
    assert (path / "README").read_text().startswith("one")
    assert reviewer.git("rev-parse", "HEAD", "notes").split() == [later, start]
    assert reviewer.git("branch", "--show-current") == ""


async def test_an_authors_worktree_is_never_wiped_for_review(agent, worktrees, path, start):
    with pytest.raises(Refusal, match="holds other work"):
        await worktrees.detach(path, start)


async def test_uncommitted_paths(owner, agent, worktrees, path, odd_names):
    agent.git("mv", "README", "moved")
    agent.write(dict.fromkeys([*odd_names, "src/app.py", "new/deep/file"], "x"))
    owner.git("config", "status.showUntrackedFiles", "no")
    agent.write({".git": f"gitdir: {owner.path}/.git"})
    expected = [*odd_names, "README", "moved", "src/app.py", "new/deep/file"]
    assert await worktrees.uncommitted(path) == sorted(expected)


async def test_looking_runs_no_filter_that_the_agent_set_up(owner, agent, worktrees, path, home):
    files = {".gitattributes": "* filter=mine\n", "file": "a"}
    nested = agent.init(path / "nested")
    nested.commit(files)
    agent.commit(files)
    owner.git("config", "extensions.worktreeConfig", "true")
    for place in (nested, agent):
        place.git("config", "--worktree", "filter.mine.clean", "touch ~/ran; cat")
        place.write({"file": "b"})
    assert await worktrees.uncommitted(path) == ["file"]
    assert not (home / "ran").exists()


async def test_a_sandboxs_empty_config_placeholder_is_harmless(agent, worktrees, path):
    (worktrees.git_dir(path) / "config.worktree").touch()
    assert await worktrees.uncommitted(path) == []
