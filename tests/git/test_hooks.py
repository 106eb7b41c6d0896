import os

import pytest

from acc.git import hooks

pytestmark = pytest.mark.anyio

RECORDER = '#!/bin/sh\n{ echo "${0##*/} $*"; cat; } >> ~/log\n'


@pytest.fixture
def install(owner, worktrees, path, start, base):
    async def install(scope=("src/**",), **options):
        await worktrees.create(path, "claude/ACC-1-x", start)
        folder, protected = base / "data/hooks/1", ["main", "release/*"]
        env = await hooks.install(
            worktrees, folder, path, scope=scope, protected=protected, **options
        )
        return owner.at(path, env)

    return install


@pytest.fixture
async def agent(install):
    return await install()


@pytest.fixture
def remote(owner, base):
    owner.git("clone", "--bare", ".", base / "remote")
    owner.git("remote", "add", "origin", base / "remote")
    return owner.at(base / "remote")


async def test_a_commit_outside_the_scope_is_rejected(agent, odd_names):
    head = agent.commit({f"src/{name}": "" for name in odd_names})
    agent.git("mv", "README", "src/README")
    result = agent.attempt("commit", "-m", "Move")
    assert "outside this assignment's scope (src/**):\n  README\n" in result.stderr
    assert agent.git("rev-parse", "HEAD") == head


@pytest.mark.parametrize("selection", ["--all", "README"])
async def test_a_temporary_index_is_judged_too(agent, selection):
    agent.write({"README": "edited"})
    assert "  README" in agent.attempt("commit", "-m", "Edit", selection).stderr


async def test_a_violation_can_be_put_back(agent, start):
    agent.write({"README": "edited", "stray": ""})
    agent.git("add", "-A")
    agent.git("commit", "--no-verify", "-m", "Stray")
    agent.git("restore", "--source", start, "--staged", "--worktree", ".")
    agent.commit()
    assert agent.git("diff", start) == ""


async def test_a_merge_may_bring_other_files_but_not_smuggle_edits(owner, agent):
    owner.commit({"src/app.py": "theirs", "README": "theirs"})
    agent.commit({"src/app.py": "ours"})
    assert agent.attempt("merge", "main").returncode == 1
    agent.write({"src/app.py": "both", "README": "smuggled"})
    assert "  README" in agent.attempt("commit", "-am", "Merge").stderr
    agent.commit({"README": "theirs"})
    assert agent.git("rev-parse", "HEAD^2") == owner.git("rev-parse", "main")


async def test_installing_again_takes_the_new_scope(agent, install):
    widened = await install(scope=["**"])
    assert widened.env == agent.env
    widened.commit({"README": "edited"})
    widened.write({"acc.toml": ""})
    widened.git("add", "acc.toml")
    assert "  acc.toml" in widened.attempt("commit", "-m", "Weaken").stderr


async def test_other_checkouts_are_not_affected(owner, agent, path):
    for other in (owner, owner.init(path / "fixture")):
        assert other.at(other.path, agent.env).attempt("config", "core.hooksPath").stdout == ""


@pytest.mark.parametrize("refspec", ["HEAD:main", ":main", "HEAD:refs/heads/release/1.0"])
async def test_protected_branches_cannot_be_pushed(agent, remote, refspec):
    agent.commit()
    before = remote.git("show-ref")
    assert "protected branch" in agent.attempt("push", "origin", "HEAD", refspec).stderr
    assert remote.git("show-ref") == before


async def test_the_owners_hooks_get_their_arguments_and_input(owner, agent, remote, home):
    owner.write({f".git/hooks/{name}": RECORDER for name in ("pre-push", "post-rewrite")})
    old = agent.commit()
    agent.git("commit", "--amend", "--allow-empty", "-m", "Amended")
    new = agent.git("rev-parse", "HEAD")
    agent.git("push", "origin", "HEAD:refs/heads/topic")
    assert (home / "log").read_text() == (
        f"post-rewrite amend\n{old} {new}\n"
        f"pre-push origin {remote.path}\nHEAD {new} refs/heads/topic {'0' * len(new)}\n"
    )


@pytest.mark.parametrize("name", ["pre-commit", "commit-msg", "pre-push"])
async def test_the_owners_hooks_can_refuse(owner, agent, remote, name):
    owner.write({f".git/hooks/{name}": "#!/bin/sh\necho not today >&2; exit 3\n"})
    command = (
        ("push", "origin", "HEAD") if name == "pre-push" else ("commit", "--allow-empty", "-mx")
    )
    result = agent.attempt(*command)
    assert result.returncode != 0
    assert "not today" in result.stderr


async def test_husky_hooks_that_only_the_owners_checkout_has_run_too(owner, install, home):
    owner.git("config", "core.hooksPath", ".husky/_")
    owner.write({".husky/_/.gitignore": "*", ".husky/_/pre-commit": RECORDER})
    agent = await install()
    agent.commit({"src/new": ""})
    assert (home / "log").read_text() == "pre-commit \n"


async def test_husky_set_up_later_runs_beside_ours(owner, install, home):
    owner.git("config", "core.hooksPath", ".husky/_")
    config = (owner.path / ".git/config").read_text()
    agent = await install()
    agent.commit({"src/before": ""})
    agent.write({".husky/_/.gitignore": "*", ".husky/_/pre-commit": RECORDER})
    agent.git("config", "core.hooksPath", ".husky/_")
    agent.commit({"src/after": ""})
    assert (home / "log").read_text() == "pre-commit \n"
    agent.write({"README": "edited"})
    assert "  README" in agent.attempt("commit", "-am", "Edit").stderr
    assert (owner.path / ".git/config").read_text() == config


@pytest.mark.parametrize("file", [".config/git/ignore", "my ignores"])
async def test_placeholders_are_ignored_beside_the_owners_excludes(owner, install, home, file):
    owner.at(home).write({file: "*.swp"})
    if file == "my ignores":
        owner.git("config", "--global", "core.excludesFile", "~/my ignores")
    agent = await install(ignore=["/.bashrc", "/.claude/"])
    os.mkfifo(agent.path / ".bashrc")
    agent.write({"a.swp": "", ".claude/settings.json": "", "src/new": ""})
    agent.git("add", "-A")
    assert agent.git("status", "--porcelain") == "A  src/new"


async def test_commits_are_the_owners_or_else_ours(install, home):
    agent = await install()
    assert agent.git("log", "-1", "--format=%an", agent.commit()) == "Owner"
    (home / ".gitconfig").unlink()
    agent = await install()
    assert agent.git("log", "-1", "--format=%an", agent.commit()) == "One Connect"
    assert agent.git("config", "gc.auto") == "0"
    assert agent.git("config", "maintenance.auto") == "false"
